"""A level's mix of segments is shrunk as far as the levels are alike, and its interval covers."""

import numpy as np
import pandas as pd
import pytest

import gibbsmix as gm
from gibbsmix.core.privacy import Gate
from gibbsmix.outcomes.mix import segment_mix
from tests.fits import customers, short_fit


def simulate(rng, levels, concentration):
    truth = rng.dirichlet(concentration * np.array([0.45, 0.3, 0.15, 0.1]), levels)
    sizes = np.ceil(5 + rng.lognormal(3, 1.5, levels)).astype(int)
    labels = np.concatenate([rng.choice(4, n, p=p) for n, p in zip(sizes, truth, strict=True)])
    by = pd.Series(pd.Categorical(np.repeat(np.arange(levels), sizes).astype(str)), name="store")
    mix = segment_mix(by, pd.Series(labels), Gate())
    return mix.assign(truth=[truth[int(level), segment] for level, segment in mix.index])


@pytest.mark.parametrize(("levels", "concentration"), [(5, 10), (30, 3), (30, 30), (60, 100)])
def test_intervals_cover_at_their_stated_rate(levels, concentration):
    rng = np.random.default_rng(0)
    mixes = [simulate(rng, levels, concentration) for _ in range(600 // levels)]
    covered = [mix["truth"].between(mix["lower"], mix["upper"]).mean() for mix in mixes]
    error = np.std(covered, ddof=1) / np.sqrt(len(covered))
    assert np.mean(covered) == pytest.approx(0.95, abs=3 * error)


def test_shrunken_shares_are_nearer_the_truth_than_raw_ones():
    mix = simulate(np.random.default_rng(0), 60, 30)
    raw = mix["customers"] / mix["customers"].groupby("store").transform("sum")
    assert ((mix["share"] - mix["truth"]) ** 2).sum() < 0.7 * ((raw - mix["truth"]) ** 2).sum()
    np.testing.assert_allclose(mix["share"].groupby("store").sum(), 1)


def test_a_level_of_few_people_is_not_named_and_a_column_of_names_is_refused():
    table = customers(120)
    segments = short_fit(table).segments(3)
    towns = pd.Series(["Hamlet"] * 4 + ["Croft"] * 3 + [None] * 6 + ["Leeds"] * 107)
    sizes = segments.mix(towns)["customers"].groupby(level=0, sort=False).sum()
    assert sizes.to_dict() == {"Leeds": 107, "(other)": 7, "(missing)": 6}
    assert segments.mix("channel").index.names == ["channel", "segment"]
    with pytest.raises(gm.InputError, match="0 values that 5 or more customers share"):
        segments.mix(table["customer_id"])


def test_weighted_shares_are_the_populations_and_their_intervals_cover():
    rng, levels = np.random.default_rng(0), 200
    sampled = rng.dirichlet([6, 3, 1], levels)
    labels = np.concatenate([rng.choice(3, 300, p=p) for p in sampled])
    by = pd.Series(pd.Categorical(np.repeat(np.arange(levels), 300).astype(str)), name="store")
    heavy = np.array([1, 1, 6])
    weights = heavy[labels] * rng.lognormal(0, 0.3, len(labels))
    mix = segment_mix(by, pd.Series(labels), Gate(weights=weights))
    shares = sampled * heavy / (sampled @ heavy)[:, None]
    truth = pd.Series([shares[int(level), segment] for level, segment in mix.index], mix.index)
    assert truth.between(mix["lower"], mix["upper"]).mean() > 0.95 - 3 * np.sqrt(0.05 / levels)
