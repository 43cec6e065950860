"""The query runs, agrees with `predict` as it says, and takes no name or value for code."""

import re
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot

import gibbsmix as gm
from gibbsmix.segments.handover.sql import DIALECTS
from tests.fits import ROOT, groups, short_fit
from tests.segments.handover.conftest import AWKWARD, CHANNELS

pytestmark = pytest.mark.filterwarnings("ignore::gibbsmix.DriftWarning")
ENGINES = ["duckdb", "sqlite"]


def run(segments, frame, dialect):
    query = segments.to_sql("my table", dialect)
    if dialect == "duckdb":
        with duckdb.connect() as database:
            return database.register("my table", frame).sql(query).df()
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("my table", database, index=False)
        return pd.read_sql(query, database)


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
    assert {"order", AWKWARD, "crm", 'a`b"; --'} <= names
    assert set(CHANNELS) <= texts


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
