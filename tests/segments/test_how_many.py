"""Numbers of segments side by side."""

import numpy as np
import pytest

import gibbsmix as gm
from gibbsmix.report import splits
from gibbsmix.segments import how_many
from tests.fits import groups, short_fit


@pytest.mark.parametrize("weighted", [False, True])
def test_each_row_is_what_segments_of_that_number_say(fitted, weighted):
    _, truth, fit = fitted
    rng = np.random.default_rng(0)
    outcome, weights = truth + rng.normal(size=600), 1 + rng.random(600) if weighted else None
    table, four = (
        fit.compare_segments([4, 2], outcome, weights=weights),
        fit.segments(4, weights=weights),
    )
    assert list(table.index) == [2, 4]
    assert list(table.columns) == ["explained", "replicability", "smallest", "outcome"]
    own = (
        four.replicability,
        four.profiles["share"].min(),
        four.summarize(outcome).attrs["explained"],
    )
    np.testing.assert_allclose(table.loc[4].iloc[1:], own)
    quick = how_many.sketched(fit.natural, [2, 4], four.customers.request).figures()
    np.testing.assert_allclose(quick, table[quick.columns], atol=0.005)


def test_explained_is_the_mean_share_of_variance_and_impossible_numbers_are_left_out():
    x, truth = groups(30, 2)
    fit = short_fit(x, raw=True)
    table = fit.compare_segments([3, 7])
    within = np.mean([x[truth == group].var(axis=0) for group in range(3)], axis=0)
    assert list(table.index) == [3]
    assert table["explained"][3] == pytest.approx(np.mean(1 - within / x.var(axis=0)), abs=0.005)
    for numbers, cause in ([7], "too few"), (3, "some numbers"), ([2.5], "whole number"):
        with pytest.raises(gm.InputError, match=cause):
            fit.compare_segments(numbers)


def test_ribbons_join_the_segments_that_share_customers_and_none_is_a_few(fitted):
    above = np.repeat([0, 1], 300)
    below = np.repeat([2, 0, 1, 0], [200, 100, 296, 4])
    table = fitted[2].posterior.table
    series = how_many.Series(table, np.arange(600), np.ones(600), {2: above, 3: below})
    first, second = splits.bars(series, below + 1)
    assert [piece.share for piece in second.pieces] == pytest.approx([104 / 600, 296 / 600, 1 / 3])

    def holder(bar, left, width):
        fits = [-1e-9 <= left - one.left <= one.width - width + 1e-9 for one in bar.pieces]
        return fits.index(True)

    joined = {
        (holder(first, x.top, x.width), holder(second, x.bottom, x.width)) for x in second.ribbons
    }
    assert joined == {(0, 2), (0, 0), (1, 1)}
