import numpy as np
import pandas as pd
import pytest

from gibbsmix.tables.table import prepare

RANDOM = np.random.default_rng(0)
TRAIT = RANDOM.normal(size=(300, 1)) + RANDOM.normal(size=(300, 5))


def ratings(low, high, prefix="q"):
    cuts = np.linspace(-1.8, 1.5, high - low)
    return pd.DataFrame(low + np.digitize(TRAIT, cuts)).add_prefix(prefix)


@pytest.mark.parametrize(
    ("low", "high", "codes"),
    [(1, 5, [8, 9]), (1, 5, [7]), (1, 7, [9]), (1, 4, [-1, 6]), (0, 10, [88]), (1, 10, [97])],
)
def test_a_code_outside_a_batterys_scale_is_missing_now_and_at_scoring(low, high, codes):
    is_coded = np.random.default_rng(1).random(TRAIT.shape) < [0.1, 0.1, 0.1, 0.004, 0]
    table = prepare(ratings(low, high).mask(is_coded, np.resize(codes, TRAIT.shape)))
    np.testing.assert_array_equal(table.frame.isna(), is_coded)
    assert table.encoding.survey.ends == {f"q{place}": [low, high] for place in range(5)}
    assert table.encoding.only(["q4"]).select({"q4": codes})[0].q4.isna().all()


def test_the_shared_file_with_eights_and_nines_keeps_only_its_answers():
    written = pd.read_csv("tests/tables/inputs/likert_8_9.csv").iloc[:, :8]
    table = prepare("tests/tables/inputs/likert_8_9.csv")
    np.testing.assert_array_equal(table.frame, written.where(written <= 5))
    assert "8, 9 taken as missing" in table.decisions.reason["q1"]


def test_a_battery_is_the_ratings_of_one_scale_and_not_a_count_beside_them():
    random = np.random.default_rng(2)
    short, long = ratings(1, 5), ratings(0, 10, "r").sample(frac=1, random_state=0)
    short["q2"] = short.q2.clip(upper=4)
    frame = short.join(long.reset_index(drop=True)).assign(kids=random.poisson(1.3, 300).clip(0, 5))
    frame["visits"] = np.append(random.poisson(1.5, 295).clip(0, 5), [8] * 5)
    table = prepare(frame, columns={"r4": "describe"})
    assert sorted(table.encoding.batteries) == [list(short), list(long)[:4]]
    assert list(long) in table.encoding.survey.batteries
    assert table.frame.notna().all(axis=None)


@pytest.mark.parametrize(("no", "yes"), [("No", "Yes"), ("nein", "ja"), (None, "Ticked"), (0, 1)])
def test_flags_that_are_written_alike_are_a_battery(no, yes):
    frame = pd.DataFrame(np.array([no, yes])[(TRAIT > 0).astype(int)]).add_prefix("motive_")
    frame["age"], frame["member"] = RANDOM.normal(40, 9, 300), TRAIT.sum(axis=1) > 1
    encoding = prepare(frame, columns=["motive_*"]).encoding
    assert encoding.batteries == [list(frame)[:5]]
    assert set(encoding.survey.ticks.values()) == {str(yes)}
