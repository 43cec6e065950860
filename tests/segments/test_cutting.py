"""The loss that tiers minimise, and how they score."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from gibbsmix.core.partitions import adjusted_rand
from gibbsmix.core.privacy import Gate
from gibbsmix.segments.cutting import Cloud, Layout
from gibbsmix.segments.pool import importance
from tests.fits import short_fit


def skewed(rng, rows):
    """Three columns that share one skewed trait."""
    return 2 * rng.gamma(2, size=(rows, 1)) + rng.normal(size=(rows, 3))


def cut_labels(x, relevance):
    layout = Layout(np.arange(x.shape[1]), x.shape[1], importance(relevance))
    cloud = Cloud(x, layout, np.ones(len(x)), Gate())
    cut = cloud.cut(4)
    return ((x - cloud.centre) @ cut.slopes.T + cut.intercepts).argmax(axis=1), cut.loss


def test_the_cut_is_a_minimum_of_the_stated_loss():
    x = skewed(np.random.default_rng(0), 300) / 4
    labels, loss = cut_labels(x, np.ones(3))
    covariance = np.cov(x.T, bias=True)
    metric = covariance / np.linalg.eigvalsh(covariance)[-1]

    def distances(centres):
        gaps = x[:, None] - centres.reshape(4, 3)
        return np.einsum("ika,ab,ikb->ik", gaps, metric, gaps)

    start = pd.DataFrame(x).groupby(labels).mean().to_numpy().ravel()
    best = minimize(lambda c: ((distances(c) ** -2.0).sum(axis=1) ** -0.5).sum(), start)
    assert loss == pytest.approx(best.fun, rel=1e-3)
    assert np.mean(distances(best.x).argmin(axis=1) == labels) > 0.98


def test_many_idle_columns_do_not_move_the_cut():
    rng = np.random.default_rng(0)
    x = skewed(rng, 300) / 3
    wide, alone = np.hstack([x, rng.normal(size=(300, 200))]), cut_labels(x, np.ones(3))[0]
    assert adjusted_rand(alone, cut_labels(wide, (np.arange(203) < 3) * 1.0)[0]) > 0.8
    assert adjusted_rand(alone, cut_labels(wide, np.ones(203))[0]) < 0.4


def test_a_category_that_no_column_bears_out_does_not_make_the_tiers():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((400, 2)), columns=["x", "y"])
    frame["sex"] = rng.choice(["f", "m"], 400)
    profiles = short_fit(frame, columns=list(frame)).segments(4).profiles
    assert profiles["sex=f"].between(0.3, 0.7).all()


def test_rows_with_few_distinct_values_are_cut_between_them():
    counts = pd.DataFrame({"orders": np.repeat([0.0, 1, 2], [280, 90, 30])})
    segments = short_fit(counts, columns={"orders": "count"}).segments(3)
    assert segments.profiles["customers"].tolist() == [280, 90, 30]


@pytest.fixture(scope="module")
def samples():
    """Five tiers from each of six samples of one population, and new rows."""
    rng = np.random.default_rng(0)
    return [short_fit(skewed(rng, 600), raw=True).segments(5) for _ in range(6)], skewed(rng, 2000)


def test_replicability_and_probabilities_hold_for_other_samples(samples):
    found, new = samples
    chances = [one.predict_proba(new).to_numpy() for one in found]
    # The tiers lie along the one trait, so their order there matches them between samples.
    ranks = [one.profiles["x0 median"].rank().to_numpy(int) for one in found]
    labels = [rank[p.argmax(axis=1)] for rank, p in zip(ranks, chances, strict=True)]
    measured = np.mean([adjusted_rand(labels[a], labels[b]) for a in range(6) for b in range(a)])
    assert np.mean([one.replicability for one in found]) == pytest.approx(measured, abs=0.1)
    usual = pd.DataFrame(labels).mode().iloc[0].to_numpy()
    sure, stays = np.max(chances, axis=2), np.array(labels) == usual
    assert stays[sure > 0.95].mean() > 0.95
    assert stays[sure < 0.7].mean() < 0.75


def test_a_missing_cell_is_told_by_the_others_and_a_blank_row_gets_the_shares():
    frame = pd.DataFrame(skewed(np.random.default_rng(0), 1000), columns=list("xyz"))
    segments = short_fit(frame).segments(4)
    chances = segments.predict_proba(frame.assign(z=np.nan))
    right = (chances.idxmax(axis=1) == segments.labels).mean()
    assert 0.75 < right < 0.95
    assert chances.max(axis=1).mean() == pytest.approx(right, abs=0.08)
    blank = segments.predict_proba(frame[:1] * np.nan).iloc[0]
    np.testing.assert_allclose(blank, segments.profiles["share"], atol=0.1)
