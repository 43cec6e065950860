"""Compiled code indexes as Python does, but that only a constant counts from the end."""

import numba
import numpy as np
import pytest

from gibbsmix.core.indexing import Compiler

LAST = -1


def shuffled(x, places):
    for i in range(len(places)):
        x[places[i], LAST] += x[i, i] + x[i][LAST] + x[i, 1:].sum() + (1.0, 2.0)[i % 2]
        x[i, 0] = x[places, 0].max()
    return x


def test_every_kind_of_index_gives_what_python_gives():
    x, places = np.arange(12.0).reshape(3, 4), np.array([2, 0, 1], np.int32)
    compiled = numba.njit(pipeline_class=Compiler)(shuffled)
    np.testing.assert_array_equal(compiled(x.copy(), places), shuffled(x.copy(), places))


def test_a_variable_does_not_count_from_the_end_and_bounds_checks_say_so(monkeypatch):
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", None)
    pick = numba.njit(pipeline_class=Compiler, boundscheck=True)(lambda x, i: x[i])
    assert pick(np.arange(3), 2) == 2
    with pytest.raises(IndexError):
        pick(np.arange(3), -1)
