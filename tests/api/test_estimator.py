"""The estimator keeps scikit-learn's conventions, and gives the answers of `gm.fit`."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

import gibbsmix as gm
from tests.fits import assert_same_draws, customers, groups, output_of, short_fit, start_python

pytestmark = pytest.mark.filterwarnings("ignore::gibbsmix.ConvergenceWarning")

X, TRUTH = groups()


def short(**options):
    return gm.BayesianMixture(
        **{"chains": 2, "draws": 40, "warmup": 40, "random_state": 1} | options
    )


@parametrize_with_checks([short(draws=8, warmup=8, random_state=None)])
def test_the_checks_of_scikit_learn_pass(estimator, check):
    check(estimator)


def test_column_names_are_checked_as_in_scikit_learn():
    check_dataframe_column_names_consistency("BayesianMixture", short())


def test_labels_are_the_segments_of_the_same_fit_from_zero():
    table = customers()
    model, fit = short().fit(table), short_fit(table)
    assert_same_draws(model.fit_, fit)
    np.testing.assert_array_equal(model.labels_ + 1, fit.segments().labels)
    np.testing.assert_array_equal(model.predict(table), model.labels_)
    np.testing.assert_allclose(model.predict_proba(table), fit.segments().probabilities)
    assert short(n_segments=2).fit(table).predict_proba(table).shape == (len(table), 2)


def test_it_finds_the_groups_in_a_pipeline_and_after_clone_and_pickle():
    pipeline = make_pipeline(StandardScaler(), short(prior=gm.PitmanYor(0.1, 1)))
    labels = pipeline.fit_predict(X)
    assert adjusted_rand_score(TRUTH, labels) == 1
    for twin in (clone(pipeline).fit(X), pickle.loads(pickle.dumps(pipeline))):
        np.testing.assert_array_equal(twin.score_samples(X), pipeline.score_samples(X))


def test_a_grid_search_prefers_a_mixture_to_one_gaussian():
    priors = [gm.FiniteMixture(1), gm.DirichletProcess(1)]
    search = GridSearchCV(short(), {"prior": priors}, cv=2, error_score="raise").fit(X)
    assert search.best_params_["prior"] is priors[1]


def test_scores_are_log_densities_in_the_units_of_the_data():
    model = short().fit(100 * X[:, :1])
    grid = np.linspace(-3000, 5000, 2001)
    density = np.exp(model.score_samples(grid[:, None]))
    assert np.trapezoid(density, grid) == pytest.approx(1, abs=0.01)
    np.testing.assert_allclose(density, model.fit_.density(grid)["mean"], rtol=1e-6)
    assert model.score_samples([[np.nan]]) == pytest.approx(0, abs=1e-6)


def test_scores_of_counts_are_log_probabilities():
    model = short().fit(customers()[["orders"]])
    scores = model.score_samples(pd.DataFrame({"orders": np.arange(200)}))
    assert np.exp(scores).sum() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("data", [np.c_[np.ones(len(X)), X], pd.DataFrame(X), customers()])
def test_sampled_rows_have_the_fitted_form_and_carry_their_own_labels(data):
    model = short().fit(data)
    rows, labels = model.sample(60)
    assert type(rows) is type(data)
    assert rows.shape == (60, data.shape[1])
    assert set(labels) == {0, 1, 2}
    np.testing.assert_array_equal(model.predict(rows), labels)


def test_the_package_works_without_scikit_learn_and_says_what_the_estimator_needs():
    code = """
import sys
sys.modules["sklearn"] = None
from gibbsmix import *
import gibbsmix
try:
    gibbsmix.BayesianMixture
except ImportError as error:
    print(fit.__name__, error)
"""
    assert output_of(start_python(code))[0].startswith("fit gm.BayesianMixture needs scikit-learn")
