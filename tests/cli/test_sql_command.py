"""The printed query is the library's, to the byte."""

import io
import sys

import pytest

import gibbsmix as gm
from gibbsmix.cli import main
from tests.fits import customers, short_fit


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    frame = customers().select_dtypes("number").add_prefix("Траты ")
    short_fit(frame).segments(2).save(path := tmp_path_factory.mktemp("sql") / "model.nc")
    return path


@pytest.mark.parametrize("is_terminal", [False, True])
def test_a_cp1252_output_gets_the_query_unchanged_or_not_at_all(model, monkeypatch, is_terminal):
    monkeypatch.setattr(sys, "stdout", out := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    monkeypatch.setattr(out, "isatty", lambda: is_terminal)
    assert main(["sql", str(model), "--table", "t"]) == is_terminal
    assert out.buffer.getvalue().decode() == ("" if is_terminal else gm.load(model).to_sql("t"))


def test_columns_are_renamed_and_one_table_is_asked_for(model, run, refused):
    name = gm.load(model).encoding.numeric[0]
    query = run(f"sql {model} --table t --rename '{name}=own'").out
    assert 't."own"' in query
    assert name not in query
    assert "--table" in refused(f"sql {model}")
    assert "takes pairs" in refused(f"sql {model} --table t --rename own")
