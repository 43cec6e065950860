"""Next month's run, with `--like` the folder of this month's."""

from pathlib import Path

import numpy as np
import pandas as pd

import gibbsmix as gm
from tests.fits import order_lines


def test_migration_is_from_what_was_assigned_whatever_the_ids(run, refused):
    table = gm.customers(order_lines()).reset_index()
    table["CustomerID"] = np.where(table.index % 2, "=", "'=") + table["CustomerID"]  # As written.
    table[:-20].to_csv("june.csv", index=False)
    table[10:].assign(orders=table["orders"] + 3).to_csv("july.csv", index=False)
    run("fit june.csv --out june --segments 3 SHORT")
    out = run("fit july.csv --out july --like june --segments 4 SHORT").out
    counts, moves = (pd.read_csv(f"july/{x}.csv", index_col=0) for x in ("migration", "moves"))
    before = pd.read_csv("june/profiles.csv", index_col=0)["customers"]
    assert counts.sum(axis=1).to_dict() == {0: 20, **before}
    assert (counts["0"].sum(), len(moves)) == (10, len(table))

    run("score june july.csv --out scores.csv")
    by_model = pd.read_csv("scores.csv", index_col=0)["segment"]
    moves = moves[~moves["change"].isin(["new", "gone", "stayed"])]
    left_in_place = by_model[moves.index] == moves["earlier segment"]
    assert list(left_in_place) == list(moves["change"] == "redrawn")
    assert counts.filter(like="-").to_numpy().sum() == left_in_place.sum() > 0
    for text in (" ".join(out.split()), Path("july/report.html").read_text("utf-8")):
        assert f"are {left_in_place.sum()} whose segment changed only because a border" in text

    lines = Path("june/assignments.csv").read_text().splitlines(keepends=True)
    for kept in ("".join(lines[:60]), "".join(lines)[:700], ""):
        Path("june/assignments.csv").write_text(kept)
        assert "cut short" in refused("fit july.csv --like june")
    run("score june june.csv")
