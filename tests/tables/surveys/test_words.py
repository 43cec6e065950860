import json

import numpy as np
import pandas as pd
import pytest

from gibbsmix import InputError
from gibbsmix.tables.encode.encoding import Encoding
from gibbsmix.tables.table import prepare

RANDOM = np.random.default_rng(0)
NEEDS = RANDOM.normal(size=(400, 2)) @ [[1, 1, 1, 0, 0, -1], [0, 0, 0, 1, 1, 0]]
POINTS = np.digitize(NEEDS + RANDOM.normal(0, 0.8, (400, 6)), [-1.4, -0.5, 0.3, 1.2])
NUMBERS = pd.DataFrame(POINTS + 1).add_prefix("q")
SCALES = {
    "English": "Strongly disagree|Disagree|Neither agree nor disagree|Agree|Strongly agree",
    "German": "Stimme gar nicht zu|Stimme nicht zu|Teils, teils|Stimme zu|Stimme voll zu",
    "Spanish": "Muy en desacuerdo|En desacuerdo|Indiferente|De acuerdo|Muy de acuerdo",
    "French": "Jamais|Rarement|Parfois|Souvent|Toujours",
    "numbered": "1 - Nope|2 - Hardly|3 - So-so|4 - Rather|5 - Absolutely",
    "numbered ends": "1 = Cold|2|3|4|5 = Hot",
    "numbered after": "Cold (1)|Cool (2)|Mild (3)|Warm (4)|Hot (5)",
}
JAPANESE = ["全く思わない", "思わない", "どちらでもない", "そう思う", "強く思う"]


def worded(words, points=POINTS):
    return pd.DataFrame(np.array(words, object)[points]).add_prefix("q")


def order_of(table, name="q0"):
    words = table.encoding.survey.words[name]
    return sorted(words, key=words.get)


@pytest.mark.parametrize("scale", SCALES)
def test_words_give_the_cells_that_numbers_give(scale):
    words = SCALES[scale].split("|")
    table = prepare(worded(words))
    np.testing.assert_array_equal(table.cells.lower, prepare(NUMBERS).cells.lower)
    assert " < ".join(words) in table.decisions.reason["q3"]
    assert table.encoding.batteries == [list(NUMBERS)]
    assert table.encoding.survey.ends["q0"] == [1, 5]


def test_the_data_gives_the_order_in_any_language_but_not_its_top():
    assert order_of(prepare(worded(JAPANESE))) in (JAPANESE, JAPANESE[::-1])


def test_the_words_order_the_ends_where_camps_leave_them_alike():
    english, spanish = (SCALES[name].split("|") for name in ("English", "Spanish"))
    with open("tests/tables/inputs/surveymonkey_words.csv") as file:
        answers = pd.read_csv(file, header=1).iloc[:, 1:9]
    translation = dict(zip(english, spanish, strict=True)) | {"Neutral": spanish[2]}
    assert order_of(prepare(answers.replace(translation)), "Price") == spanish


@pytest.mark.parametrize("loyalty", [0, 0.5, 0.85])
@pytest.mark.parametrize("count", [3, 5, 7])
def test_brands_stay_categories(count, loyalty):
    random = np.random.default_rng(count)
    own, other = random.integers(count, size=(400, 1)), random.integers(count, size=(400, 5))
    brands = "Aldi Intel Disney Lidl Online Spar Coop".split()  # noqa: SIM905
    table = prepare(worded(brands, np.where(random.random((400, 5)) < loyalty, own, other)))
    assert set(table.decisions.kind) == {"category"}


@pytest.mark.parametrize(
    ("words", "unsure"),
    [
        (SCALES["English"].split("|"), "Don’t know / no opinion"),
        (SCALES["German"].split("|"), "Weiß nicht"),
        (SCALES["numbered"].split("|"), "9 - Don't know"),
        (list("12345"), "Not applicable"),
        (JAPANESE, "わからない"),
    ],
)
def test_do_not_know_is_missing(words, unsure):
    random = np.random.default_rng(1)
    is_unsure = random.random((400, 6)) < 0.6 * (random.random((400, 1)) < 0.2)
    table = prepare(worded(words).mask(is_unsure, unsure))
    np.testing.assert_array_equal(table.frame.isna(), is_unsure)
    assert order_of(table) in (words, words[::-1])
    assert f"{unsure!r} taken as missing" in table.decisions.reason["q0"]


def test_an_ordered_category_keeps_its_own_order_even_alone():
    sizes = pd.Categorical.from_codes(POINTS[:, 0] % 3, ["S", "M", "L"], ordered=True)
    table = prepare({"spend": NEEDS[:, 3], "size": sizes})
    assert order_of(table, "size") == ["S", "M", "L"]
    np.testing.assert_array_equal(table.frame["size"], POINTS[:, 0] % 3 + 1)


def test_a_stated_order_is_used_and_must_hold_every_answer():
    frame, order = worded(list("vwxyz")), list("zvwxy")
    table = prepare(frame, columns={"q*": order, "q5": "category"})
    assert (order_of(table, "q4"), table.encoding.categorical) == (order, ["q5"])
    with pytest.raises(InputError, match="'q0' holds 'z', which is not in its order"):
        prepare(frame, columns={"q0": order[1:]})
    with pytest.raises(InputError, match="do not count up"):
        prepare(NUMBERS, columns={"q0": [5, 4, 3, 2, 1]})


def test_a_saved_model_reads_words_in_any_case_and_points_and_nothing_else():
    table = prepare(worded(SCALES["English"].split("|")))
    saved = Encoding.from_dict(json.loads(json.dumps(table.encoding.to_dict(), sort_keys=True)))
    assert saved == table.encoding
    frame, _ = saved.only(["q0"]).select({"q0": [" AGREE", "2", "Don't know", "Oui", None]})
    np.testing.assert_array_equal(frame.q0, [4, 2, np.nan, np.nan, np.nan])
    np.testing.assert_array_equal(saved.select(table.frame)[0], table.frame)


def test_what_one_person_wrote_is_not_saved_as_an_answer():
    frame = worded(SCALES["French"].split("|"))
    frame.loc[0, "q0"] = "Ask Ann Lee"
    table = prepare(frame)
    assert np.isnan(table.frame.q0[0])
    assert "Ann" not in json.dumps(table.encoding.to_dict()) + "".join(table.decisions.reason)


@pytest.mark.parametrize("scale", ["English", "German", "Spanish", "French"])
def test_the_shipped_survey_has_the_cells_of_its_numbers_in_any_language(scale):
    answers, english = pd.read_csv("data/survey.csv", index_col=0), SCALES["English"].split("|")
    points = answers.map(english.index).to_numpy()
    cells = prepare(worded(SCALES[scale].split("|"), points)).cells
    np.testing.assert_array_equal(cells.lower, prepare(points + 1).cells.lower)
