"""Names and the crosstab of batteries, for segments that are given and not fitted."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gibbsmix.profiles.description import describe
from gibbsmix.tables.table import prepare

LABELS = np.repeat(np.arange(4), 80)
AGREE = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"]
OFTEN = ["nie", "selten", "manchmal", "oft", "immer"]


def answers():
    """Two segments differ in level, and two want the first or the last three things."""
    means = np.array([[4.1] * 6, [1.9] * 6, [4.3] * 3 + [1.7] * 3, [1.7] * 3 + [4.3] * 3])
    points = means[LABELS] + np.random.default_rng(0).normal(0, 0.7, (len(LABELS), 6))
    return pd.DataFrame(points.round().clip(1, 5).astype(int)).add_prefix("Q")


@pytest.mark.parametrize(
    ("scale", "high", "low", "item"),
    [
        (None, "answers 4 or 5 to most", "answers 1 or 2 to most", "high Q"),
        (AGREE, "agrees with most", "disagrees with most", ": Agree"),
        (OFTEN, "answers “oft” or “immer” to most", "answers “selten” or “nie” to most", ": oft"),
    ],
)
def test_a_segment_that_differs_in_level_is_named_for_that_in_the_scales_words(
    scale, high, low, item
):
    frame = answers()
    worded = frame.map(lambda point: scale[point - 1]) if scale else frame
    found = describe(prepare(worded, columns=scale and {"Q*": scale}), LABELS, 4, None)
    assert found.names[:2] == [high, low]
    assert all(item in name and "most" not in name for name in found.names[2:])
    np.testing.assert_allclose(found.figures["level"], frame.mean(axis=1).groupby(LABELS).mean())


@pytest.mark.parametrize(("rate", "name"), [(0.8, "yes to most"), (0.4, "yes to more")])
def test_most_is_said_only_of_over_half_of_the_ticks(rate, name):
    ticks = (
        np.random.default_rng(0).random((len(LABELS), 8)) < np.where(LABELS, 0.05, rate)[:, None]
    )
    table = prepare(pd.DataFrame(np.where(ticks, "yes", "no")).add_prefix("m"), columns=["m*"])
    assert describe(table, np.sign(LABELS), 2, None).names == [name, "no to nearly all"]


def test_ticks_beside_other_columns_are_named_with_their_range():
    rng, labels = np.random.default_rng(0), np.arange(900) % 3
    ticks = rng.random((900, 8)) < np.array([0.2, 0.5, 0.8])[labels, None]
    frame = pd.DataFrame(np.where(ticks, "yes", "no")).add_prefix("m")
    table = prepare(frame.assign(age=rng.normal(40, 9, 900)), columns=["m*", "age"])
    names = describe(table, labels, 3, None).names
    assert names == [f"{x} from m0 to m7" for x in ("no to most", "yes to some", "yes to most")]


def test_a_name_quotes_the_question_without_the_lead_in_of_its_battery():
    table = prepare(answers())
    things = ["Price", "Speed", "Range", "Advice", "Parking", "A long wait " * 9]
    questions = {f"Q{i}": f"How much does this matter? - {x}" for i, x in enumerate(things)}
    survey = replace(table.encoding.survey, questions=questions)
    table = replace(table, encoding=replace(table.encoding, survey=survey))
    name = describe(table, LABELS, 4, None).names[2]
    assert any(f"“{thing}”" in name for thing in things)
    assert "matter" not in name
    assert len(name) < 100
