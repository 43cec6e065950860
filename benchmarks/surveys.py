"""Planted needs under strong yea-saying, beside k-means and StepMix. All are told the number.

Usage: python -m benchmarks.surveys. It needs `stepmix`.
"""

import warnings

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import gibbsmix as gm
from benchmarks.measuring import SHORT, print_table

DESIGNS = (3, 12, 700), (4, 18, 1000), (5, 22, 1200)
"""Needs, questions and respondents. The method was chosen on other designs."""


def planted_needs(rng, needs, questions, rows):
    """Answers from 1 to 5. A need adds 0.9 to some, where yea-saying has an sd of 1.1."""
    truth = rng.integers(0, needs, rows)
    liked = 0.9 * (np.arange(questions) % needs == truth[:, None])
    felt = liked + 1.1 * rng.normal(size=(rows, 1)) + 0.8 * rng.normal(size=liked.shape)
    return pd.DataFrame(1 + np.digitize(felt, [-1.6, -0.5, 0.6, 1.7])).add_prefix("q"), truth


def k_means(answers, needs):
    centred = answers.sub(answers.mean(axis=1), axis=0)
    return KMeans(needs, n_init=10, random_state=1).fit_predict(centred)


def _indices(needs, questions, rows, seed):
    from stepmix.stepmix import StepMix

    answers, truth = planted_needs(np.random.default_rng(seed), needs, questions, rows)
    fit = gm.fit(answers, seed=seed, progress=False, **SHORT)
    found = [fit.segments(needs, level=level).labels for level in ("one", "none", "full")]
    found.append(k_means(answers, needs))
    centred = answers.sub(answers.mean(axis=1), axis=0)
    for measurement, x in ("categorical", answers - 1), ("gaussian_diag", centred):
        model = StepMix(needs, measurement=measurement, n_init=3, random_state=1, progress_bar=0)
        found.append(model.fit(x).predict(x))
    return [adjusted_rand_score(truth, labels) for labels in found]


def _row(*design):
    indices = np.mean([_indices(*design, seed) for seed in (931, 932)], axis=0)
    return *design, *(f"{index:.3f}" for index in indices)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    header = ["needs", "questions", "rows", "segments", "`none`", "`full`"]
    header += ["k-means, centred", "StepMix", "StepMix, centred"]
    print_table("Adjusted Rand index", header, (_row(*design) for design in DESIGNS))
