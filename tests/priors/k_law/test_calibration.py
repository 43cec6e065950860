from dataclasses import astuple

import pytest

import gibbsmix as gm

DE_BLASI = [
    (gm.DirichletProcess(19.233), 24.9997, 3.2619, 25),
    (gm.NGG(0.25, 48.4185), 25.0004, 3.5434, 25),
    (gm.PitmanYor(0.25, 12.2157), 24.9996, 3.7934, 25),
    (gm.NGG(0.7353, 1), 25.0020, 7.4878, 26),
    (gm.PitmanYor(0.73001, 1), 25.0004, 8.0488, 27),
]


@pytest.mark.parametrize(("prior", "mean", "sd", "mode"), DE_BLASI)
def test_the_published_priors_have_their_mean_sd_and_mode(prior, mean, sd, mode):
    assert list(prior.k_summary(50)[:3]) == pytest.approx([mean, sd, mode], abs=5e-5)


@pytest.mark.parametrize("prior", [row[0] for row in DE_BLASI])
def test_a_mean_and_discount_give_the_published_parameters(prior):
    found = type(prior).calibrate(50, mean=25, discount=getattr(prior, "discount", None))
    assert astuple(found) == pytest.approx(astuple(prior), rel=1e-3)


@pytest.mark.parametrize(("prior", "mean", "sd", "mode"), DE_BLASI)
def test_a_mean_and_sd_give_the_published_parameters(prior, mean, sd, mode):
    found = type(prior).calibrate(50, mean=mean, sd=sd)
    assert astuple(found) == pytest.approx(astuple(prior), rel=1e-3)


@pytest.mark.parametrize(
    ("family", "discount"),
    [(gm.DirichletProcess, None), (gm.PitmanYor, 0.3), (gm.NGG, 0.1), (gm.FiniteMixture, -0.5)],
)
def test_many_rows_get_the_mean_asked_for(family, discount):
    prior = family.calibrate(100_000, mean=12, discount=discount)
    assert prior.k_summary(100_000)["mean"] == pytest.approx(12, rel=1e-6)


@pytest.mark.parametrize(
    ("family", "options", "message"),
    [
        (gm.DirichletProcess, {"mean": 50}, "above 1 and below 50"),
        (gm.DirichletProcess, {"mean": 25, "sd": 5}, "from 3.262 to 3.262"),
        (gm.PitmanYor, {"mean": 25, "sd": 1}, "from 3.262 to 2"),
        (gm.NGG, {"mean": 25, "sd": 20}, "from 3.262 to"),
        (gm.NGG, {"mean": 5, "discount": 0.5}, "below 0.38"),
        (gm.FiniteMixture, {"mean": 5, "sd": 9}, "an sd of 1."),
        (gm.PitmanYor, {"mean": 5}, "discount or the sd"),
        (gm.PitmanYor, {"mean": 5, "discount": -0.5}, "at least 0"),
        (gm.PitmanYor, {"mean": 5, "discount": 0.1, "sd": 3}, "not both"),
    ],
)
def test_an_impossible_request_says_what_can_be_met(family, options, message):
    with pytest.raises(gm.InputError, match=message):
        family.calibrate(50, **options)
