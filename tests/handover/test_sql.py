"""The query runs, agrees with `predict` as it says, and takes no name or value for code."""

import re
import sqlite3

import numpy as np
import pandas as pd
import pytest
import sqlglot

import gibbsmix as gm
from gibbsmix.tables.orders.warehouse import DIALECTS
from tests.fits import ROOT, groups, short_fit
from tests.handover.conftest import AWKWARD, CHANNELS
from tests.warehouses import ENGINES, NEEDS_POSTGRES, TABLE, copy_from_postgres, run_query

pytestmark = pytest.mark.filterwarnings("ignore::gibbsmix.DriftWarning")


def run(segments, frame, dialect, **options):
    return run_query(segments.to_sql(TABLE, dialect, **options), frame, dialect)


def flagged(yes, no, name="member"):
    """Customers whose label is one of two, and segments that follow it."""
    rng, truth = np.random.default_rng(0), np.arange(300) % 2 == 0
    frame = pd.DataFrame({"x": rng.normal(1.5 * truth), name: np.where(truth, yes, no)})
    return frame, truth


def by_label(frame):
    """Segments whose scorecard asks only whether a row has one level, and that level."""
    segments = short_fit(frame, columns={frame.columns[1]: "category"}).segments(2)
    card = segments._scorecard()
    first = next(one for one in card.inputs if one.kind == "level")
    weights = np.array([[0, 1], [0.5, 0]])
    segments.scorecard = card._replace(inputs=[first], terms=[[], [0]], weights=weights)
    return segments, first.argument


@pytest.mark.parametrize("dialect", ENGINES)
def test_other_customers_get_the_models_segment_as_often_as_stated(
    awkward_segments, next_month, dialect
):
    scored = run(awkward_segments, next_month, dialect)
    assert list(scored.columns) == [*next_month.columns, "segment"]
    agreement = np.mean(scored["segment"] == awkward_segments.predict(next_month)["segment"])
    stated = float(re.search(r"([\d.]+)%", awkward_segments.to_sql("t", dialect))[1]) / 100
    assert agreement >= 0.95
    assert agreement == pytest.approx(stated, abs=0.02)


@pytest.mark.parametrize("dialect", ENGINES)
def test_gaps_unseen_levels_and_wild_values_get_a_segment(awkward_segments, next_month, dialect):
    rows = next_month[:40].astype({"order": float})
    rows.loc[:9, ["order", AWKWARD, "joined", "channel"]] = None
    rows.loc[10:19, "channel"] = "never seen"
    rows.loc[20:29, AWKWARD] = 1e300
    assert run(awkward_segments, rows, dialect)["segment"].isin(awkward_segments.numbers).all()


@pytest.mark.parametrize("dialect", ENGINES)
def test_levels_are_known_in_any_case_and_type(dialect):
    x, truth = groups(150, 1)
    frame = pd.DataFrame(
        {"flag": truth == 0, "code": 2.0 * truth, "word": np.array(CHANNELS)[truth]}
    )
    for name, column in frame.items():
        both = pd.DataFrame({"x": x[:, 0], name: column})
        segments = short_fit(both, columns={name: "category"}).segments()
        card = segments._scorecard()
        inputs = [one for one in card.inputs if one.kind == "level"]
        # A scorecard that asks only whether a row has the first level.
        weights = np.zeros((len(segments), 2))
        weights[0], weights[1] = (0, 1), (0.5, 0)
        segments.scorecard = card._replace(inputs=inputs[:1], terms=[[], [0]], weights=weights)
        given = (
            both.assign(word=" " + both["word"].str.replace("we", "WE")) if "word" in both else both
        )
        has_level = column.astype(str).str.removesuffix(".0") == inputs[0].argument
        assert 0 < has_level.sum() < len(both)
        np.testing.assert_array_equal(run(segments, given, dialect)["segment"] == 1, has_level)


@pytest.mark.parametrize("dialect", ENGINES)
def test_a_missing_code_and_an_empty_tick_box_are_read_as_predict_reads_them(dialect):
    rng, truth = np.random.default_rng(0), np.arange(400) % 2
    frame = pd.DataFrame(
        {"x": rng.normal(6 * truth), "answer": 1 + rng.binomial(6, 0.2 + 0.6 * truth)}
    )
    frame["ticked"] = np.where(rng.random(400) < 0.1 + 0.8 * truth, "yes", None)
    frame.loc[::7, "answer"] = 99
    segments = short_fit(frame).segments(2)
    assert segments.encoding.scales["answer"].codes == (99,)
    assert np.mean(run(segments, frame, dialect)["segment"] == segments.labels) >= 0.98


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_reads_one_select_with_the_names_and_levels_intact(awkward_segments, dialect):
    (tree,) = sqlglot.parse(awkward_segments.to_sql('crm.a`b"; --', dialect), dialect)
    names = {one.name for one in tree.find_all(sqlglot.exp.Identifier)}
    texts = {one.name for one in tree.find_all(sqlglot.exp.Literal)}
    assert isinstance(tree, sqlglot.exp.Select)
    expected = {
        "snowflake": {"ORDER", AWKWARD, "CRM", 'a`b"; --'},
        "bigquery": {"order", "x__ --", "crm", 'a`b"; --'},
    }
    assert expected.get(dialect, {"order", AWKWARD, "crm", 'a`b"; --'}) <= names
    assert {channel.lower() for channel in CHANNELS} <= texts


@pytest.mark.parametrize("stale", [9, "Gold"])
@pytest.mark.parametrize("dialect", ENGINES)
def test_last_months_segment_is_replaced(awkward_segments, next_month, dialect, stale):
    rows = next_month[:200]
    scored = run(awkward_segments, rows.assign(segment=stale, note="kept"), dialect)
    assert scored["segment"].tolist() == run(awkward_segments, rows, dialect)["segment"].tolist()
    assert set(scored.columns) - {"segment:1"} == {*rows.columns, "segment", "note"}


@NEEDS_POSTGRES
def test_a_table_that_postgres_exported_is_scored_there_as_it_was_fitted(tmp_path):
    frame, _ = flagged(True, False)
    (tmp_path / "export.csv").write_text(copy_from_postgres(frame))
    segments = short_fit(tmp_path / "export.csv", columns=["x", "member"]).segments(2)
    assert sorted(segments.encoding.levels["member"]) == ["f", "t"]
    assert np.mean(run(segments, frame, "postgres")["segment"] == segments.labels) >= 0.98


@pytest.mark.parametrize(("yes", "no"), [("t", "f"), ("Yes", "No"), ("Y", "N"), (1, 0)])
@pytest.mark.parametrize("dialect", ENGINES)
def test_a_boolean_is_known_however_the_export_wrote_it(dialect, yes, no):
    frame, truth = flagged(yes, no)
    segments, level = by_label(frame)
    for stored in (truth, frame["member"]):
        scored = run(segments, frame.assign(member=stored), dialect)
        np.testing.assert_array_equal(scored["segment"] == 1, truth == (level == str(yes)))


@pytest.mark.parametrize(
    ("fitted", "stored"),
    [
        (("Ärzte", "Öfen"), ("ÄRZTE", "ÖFEN")),
        (("ÉTÉ", "ЗИМА"), ("été", "зима")),
        (("a\nb", "c\nd"), ("a\nb", "c\nd")),
        ((2.5, 3), ("2.50", "3.00")),
    ],
)
@pytest.mark.parametrize("dialect", ENGINES)
def test_a_label_is_known_however_the_warehouse_holds_it(dialect, fitted, stored):
    frame, truth = flagged(*fitted)
    segments, level = by_label(frame)
    scored = run(segments, flagged(*stored)[0], dialect)
    np.testing.assert_array_equal(scored["segment"] == 1, truth == (level == str(fitted[0])))


@pytest.mark.parametrize("dialect", ENGINES)
def test_a_column_is_found_under_a_name_with_a_line_break_or_under_another_name(dialect):
    frame, _ = flagged("a1", "b1", "Loyalty\n  card")
    segments, level = by_label(frame)
    expected = frame.iloc[:, 1] == level
    np.testing.assert_array_equal(run(segments, frame, dialect)["segment"] == 1, expected)
    renamed = frame.set_axis(["x", "card"], axis=1)
    scored = run(segments, renamed, dialect, rename={"Loyalty card": "card"})
    np.testing.assert_array_equal(scored["segment"] == 1, expected)


def test_snowflake_keeps_the_case_of_a_name_in_quotes(awkward_segments):
    query = awkward_segments.to_sql('crm."t"', "snowflake", rename={"joined": '"since"'})
    assert all(name in query for name in ('"CRM"."t"', 't."since"', 't."CHANNEL"'))
    with pytest.raises(gm.InputError, match="no column 'joind': did you mean 'joined'"):
        awkward_segments.to_sql("t", rename={"joind": "since"})


@pytest.mark.parametrize("dialect", ["sqlite", pytest.param("postgres", marks=NEEDS_POSTGRES)])
def test_an_empty_text_or_a_nan_is_a_gap(awkward_segments, next_month, dialect):
    rows, gap = next_month[:200], {"sqlite": "", "postgres": "NaN"}[dialect]
    scored = [run(awkward_segments, rows.assign(order=x), dialect) for x in (gap, np.nan)]
    assert scored[0]["segment"].tolist() == scored[1]["segment"].tolist()


@pytest.mark.parametrize("cells", [{"order": "$12"}, {"joined": "31/12/2021"}])
def test_sqlite_stops_at_a_value_that_it_cannot_convert(awkward_segments, next_month, cells):
    with pytest.raises((pd.errors.DatabaseError, sqlite3.Error), match=r"not a (number|date)"):
        run(awkward_segments, next_month[:5].assign(**cells), "sqlite")


def test_sqlite_takes_no_absent_column_for_a_text(awkward_segments, next_month):
    with pytest.raises(pd.errors.DatabaseError, match="no such column"):
        run(awkward_segments, next_month.drop(columns="order"), "sqlite")


def test_a_saved_model_gives_the_same_query_and_rules(awkward_segments, tmp_path):
    awkward_segments.save(tmp_path / "model.nc")
    loaded = gm.load(tmp_path / "model.nc")
    assert loaded.to_sql("t") == awkward_segments.to_sql("t")
    pd.testing.assert_frame_equal(loaded.rules(), awkward_segments.rules())


def test_one_segment_is_everyones():
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=100)})
    segments = short_fit(frame).segments(1)
    assert (run(segments, frame, "sqlite")["segment"] == 1).all()
    assert segments.rules()["rule"].tolist() == ["everyone"]


def test_a_bad_dialect_and_a_model_without_a_scorecard_are_refused(awkward_segments):
    with pytest.raises(gm.InputError, match="dialect must be one of duckdb"):
        awkward_segments.to_sql("t", "oracle")
    with pytest.raises(gm.InputError, match=r"no query.*load the fit"):
        gm.load(ROOT / "tests/fixtures/segments_format_1.nc").to_sql("t")
