import numpy as np
import pandas as pd
import pyreadstat
import pytest

import gibbsmix as gm
from gibbsmix.tables.table import prepare

RANDOM = np.random.default_rng(0)
CODES = pd.DataFrame(
    {
        "resp_id": np.arange(200.0),
        "q1": RANDOM.choice([1.0, 2, 3, 4, 8], 200),
        "q2": RANDOM.choice([1.0, 2, 3, 4, 5, 9], 200),
        "region": RANDOM.choice([1.0, 2, 3, 4], 200),
        "age": np.append(RANDOM.integers(18, 90, 190), [99.0] * 10),
    }
)
OFTEN = ["Ei koskaan", "Harvoin", "Usein", "Aina"]
QUESTIONS = {"q1": "How often do you shop?", "q2": "Price matters to me", "age": "Your age"}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("spss") / "survey.sav"
    pyreadstat.write_sav(
        CODES,
        str(path),
        column_labels=QUESTIONS,
        variable_value_labels={
            "q1": dict(enumerate(OFTEN, 1)) | {8: "En osaa sanoa"},
            "q2": {1: "Not at all", 5: "Very much", 9: "Don't know"},
            "region": dict(enumerate(["North", "East", "South", "West"], 1)),
            "age": {99: "Refused"},
        },
        missing_ranges={"q1": [8]},
        variable_measure={"q1": "ordinal", "region": "nominal"},
    )
    return path


def test_value_labels_missing_codes_and_questions_are_read(path):
    table = prepare(path)
    for name, code in {"q1": 8, "q2": 9, "age": 99}.items():
        np.testing.assert_array_equal(table.frame[name], CODES[name].mask(CODES[name] == code))
    assert " ".join(table.decisions.kind) == "id rating rating category measurement"
    assert list(table.frame.region.cat.categories) == ["North", "East", "South", "West"]
    survey = table.encoding.survey
    assert list(survey.words["q1"]) == OFTEN
    assert (survey.word("q2", 4.7), survey.questions) == ("5 - Very much", QUESTIONS)
    assert prepare(gm.read(path)).encoding == table.encoding


def test_a_file_that_is_no_spss_file_is_refused_by_name(tmp_path):
    (tmp_path / "a.sav").write_text("a,b\n1,2\n")
    with pytest.raises(gm.InputError, match=r"a\.sav: not an SPSS file"):
        gm.read(tmp_path / "a.sav")
