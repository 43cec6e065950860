"""A form of six questions beside a multinomial logit's best six, on respondents that neither saw.

The form's method was chosen on `psych::bfi`, `heplots::TIPI`, four tables of customers, and the
last of these surveys. The first two were set aside.
"""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import gibbsmix as gm
from benchmarks.measuring import print_table
from benchmarks.public import from_r

SURVEYS = {
    "General Social Survey, spending": ("stevedata", "gss_spending", slice("natspac", "natenrgy")),
    "Stack Overflow developers": ("modeldata", "stackoverflow", slice("Country", "Web_developer")),
    "ANES 2012, abortion": ("stevedata", "anes_prochoice", slice("health", "knowspeaker")),
}
QUESTIONS, SPLITS = 6, 3


def _inputs(column, most_levels):
    """Levels as indicators, or a standardised number with its gaps at the mean."""
    if not pd.api.types.is_numeric_dtype(column) or column.nunique() <= most_levels:
        return pd.get_dummies(column).to_numpy(float)
    return ((column - column.mean()) / column.std()).fillna(0).to_numpy()[:, None]


def _best_logit(frame, labels, fitted, most_levels):
    """Its labels for every row. Columns are added by likelihood, and then each is exchanged."""
    inputs = {name: _inputs(column, most_levels) for name, column in frame.items()}

    def logit(names):
        x = np.hstack([inputs[name] for name in names])
        model = LogisticRegression(max_iter=1000).fit(x[fitted], labels[fitted])
        own = model.classes_ == labels[fitted, None]
        return model.predict_log_proba(x[fitted])[own].sum(), model.predict(x)

    chosen = []
    for _ in range(2 * QUESTIONS):
        chosen = chosen[1 - QUESTIONS :]
        others = [name for name in inputs if name not in chosen]
        chosen.append(max(others, key=lambda name: logit([*chosen, name])[0]))
    return logit(chosen)[1]


def _measure(frame, seed):
    fitted = np.random.default_rng(seed).permutation(len(frame)) < len(frame) // 2
    short = {"chains": 2, "warmup": 150, "draws": 32, "thin": 2, "progress": False}
    segments = gm.fit(frame[fitted], seed=seed, **short).segments(5)
    labels, form = segments.predict(frame)["segment"].to_numpy(), segments.short_form(QUESTIONS)
    modelled = frame[[*segments.encoding.numeric, *segments.encoding.categorical]]
    logits = (_best_logit(modelled, labels, fitted, most_levels) for most_levels in (0, 11))
    answers = form.predict(frame[form.columns])["segment"], *logits
    return modelled.shape[1], form.agreement, *(np.mean((x == labels)[~fitted]) for x in answers)


def report():
    def rows():
        for name, (package, item, columns) in SURVEYS.items():
            frame = from_r(package, item).loc[:, columns]
            each = np.array([_measure(frame, seed) for seed in range(SPLITS)])
            worst = np.abs(each[:, 1] - each[:, 2]).max()
            yield name, int(each[0, 0]), *(100 * each.mean(axis=0)[1:]), 100 * worst

    header = "survey", "columns", "stated %", "held out %", "logit on numbers %", "on levels %"
    header += ("largest error of stated",)
    print_table(
        f"Five segments from {QUESTIONS} questions: means of {SPLITS} halves", header, rows()
    )
