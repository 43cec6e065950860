import numpy as np
import pandas as pd
import pytest

from gibbsmix.core.errors import InputError
from gibbsmix.tables.shares.wholes import find_wholes
from tests import baskets

COUNTS = baskets.counts(200)[0]
SHARES, PARTS = baskets.shares(COUNTS), list(COUNTS)


def others(rows=200):
    rng = np.random.default_rng(1)
    flags = pd.get_dummies(rng.integers(3, size=rows), prefix="region", dtype=int)
    return flags.assign(age=rng.integers(18, 80, rows), rate=rng.random(rows), name="x")


@pytest.mark.parametrize(
    "written",
    [
        SHARES,
        SHARES.round(2),
        (100 * SHARES).round().astype(int),
        (100 * SHARES).map("{:.1f}%".format),
        SHARES.replace(0, np.nan),
        SHARES.mask(SHARES.index.to_series() % 5 == 0, 0.0, axis=0),
        SHARES.head(11),
    ],
    ids=["exact", "rounded", "percent", "text", "blanks", "some buy nothing", "few rows"],
)
def test_parts_are_found_however_they_are_written(written):
    assert find_wholes(written, {}, raw=False) == [PARTS]
    if len(written) > 100:
        table = written.join(others()).sample(frac=1, axis=1, random_state=0)
        (found,) = find_wholes(table, {}, raw=False)
        assert set(found) == set(PARTS)


@pytest.mark.parametrize("digits", [2, 12])
@pytest.mark.parametrize("asked", [False, True])
def test_two_wholes_are_kept_apart(digits, asked):
    channels = np.random.default_rng(0).dirichlet([2, 1, 1], 200)
    table = SHARES.join(pd.DataFrame(channels, columns=["web", "shop", "phone"])).round(digits)
    found = find_wholes(table, dict.fromkeys(table if asked else [], "share"), raw=False)
    assert sorted(found) == [PARTS, ["web", "shop", "phone"]]


def test_flags_complements_and_chance_make_no_whole():
    rng = np.random.default_rng(0)
    table = others().eval("rest = 1 - rate")
    ratings = pd.DataFrame(rng.integers(1, 6, (200, 60))).add_prefix("q")
    # Many alike columns sum to about one, and to no more than about.
    small = pd.DataFrame(rng.uniform(0, 0.02, (200, 150))).add_prefix("x")
    for each in (table, ratings, small, COUNTS):
        assert find_wholes(each, {}, raw=False) == []


def test_a_stated_kind_or_the_raw_model_is_respected():
    assert find_wholes(SHARES, dict.fromkeys(PARTS, "bounded"), raw=False) == []
    assert find_wholes(SHARES, dict.fromkeys(PARTS, "model"), raw=False) == [PARTS]
    assert find_wholes(SHARES, {}, raw=True) == []
    with pytest.raises(InputError, match="raw model takes no shares"):
        find_wholes(COUNTS, dict.fromkeys(PARTS, "share"), raw=True)
    with pytest.raises(InputError, match="'n_baby' cannot be the only part"):
        find_wholes(COUNTS, {"n_baby": "share"}, raw=False)
