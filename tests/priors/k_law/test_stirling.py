import numpy as np
import pytest

from gibbsmix.priors.k_law.interpolation import tabulate
from gibbsmix.priors.k_law.stirling import log_stirling


@pytest.mark.parametrize("discount", [0, 1e-9, 0.01, 0.5, 0.95, 0.999, -1e-3, -1, -30])
def test_numbers_for_many_rows_match_the_triangle(discount):
    rows, row = 700, np.zeros(1)
    for n in range(1, rows):
        stay = row + np.log(n - discount * np.arange(1, n + 1))
        row = np.logaddexp(np.append(stay, -np.inf), np.append(-np.inf, row))
    found = tabulate(lambda k: log_stirling(rows, k, np.full(len(k), float(discount))), rows)
    np.testing.assert_allclose(found, row, rtol=0, atol=1e-8)
