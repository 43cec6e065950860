"""Marked values are planted in every kind of column, and every output is searched for them."""

import html
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import gibbsmix as gm
from gibbsmix.storage import netcdf
from gibbsmix.storage.tables import frame_from_bytes
from tests.fits import ROOT, groups, short_fit

PEOPLE = 93
HOLD_CUSTOMERS = {"assignments.csv", "moves.csv", "fit.nc", "trace-1.nc", "trace-2.nc"}
FEW = 6e10, 8e10
"""Only cells of fewer than five people are this large, so no figure may be, however rounded."""


def planted():
    """Text is marked MARK and a rare date 1931. Every other number is one person's own."""
    rng, (x, truth) = np.random.default_rng(2), groups(PEOPLE, 2)

    def few(values, rest):
        column = np.array(np.broadcast_to(rest, PEOPLE), object)
        column[: 3 * len(values) : 3] = values  # All in one segment.
        return column

    large = list(rng.uniform(*FEW, 4).round(2))
    return pd.DataFrame(
        {
            "customer_id": [f"MARK{i}" for i in range(PEOPLE)],
            "email": [f"MARK{i}@example.com" for i in range(PEOPLE)],
            "comment": [f"MARK said {i} things" for i in range(PEOPLE)],
            "spend": (1e6 * np.exp(x[:, 0] / 8)).round(2),
            "balance": (1e6 * (9 + x[:, 1])).round(2),
            "income": rng.uniform(1e6, 9e6, PEOPLE).round(2),
            "channel": few(["MARK fax"] * 4, np.array(["web", "shop", "phone"])[truth]),
            "city": few(["MARKham", "MARKville"], rng.choice(["Oslo", "Lima"], PEOPLE)),
            "flag": few(["MARK"] * 3, "no"),
            "note": few(["MARK private"], None),
            "last_contact": few(
                ["MARK call me"], [f"2024-03-{1 + i % 28:02}" for i in range(PEOPLE)]
            ),
            "born": few(["1931-05-06", "1931-07-08", "1931-09-10"], None),
            "debt": few(large, None),
            "refund": few(large[:2], 0),
            "claim": few(large[:1], np.where(truth == 1, None, 0)),
        }
    )


def inside(path):
    """All that a file holds, as text."""
    if path.suffix == ".xlsx":
        sheets = pd.read_excel(path, None, header=None, engine="calamine")
        return "\n".join(sheet.to_csv() for sheet in sheets.values())
    if path.suffix != ".nc":
        return html.unescape(path.read_text("utf-8"))
    with netcdf.opened(path, "segments", "short form") as (_, parts):
        texts = [json.dumps(part.facts) for part in parts.values()]
        for array in (array for part in parts.values() for array in part.arrays.values()):
            is_frame = array.tobytes().startswith(b"PAR1")
            texts.append(
                frame_from_bytes(array).to_csv() if is_frame else str(array.ravel().tolist())
            )
    return "\n".join(texts)


def outputs(run, folder, line):
    """Every output that is said to hold no customer, by name."""
    _, out, err = run(f"{line} --out {folder}")
    texts = {"stdout": out, "stderr": err, "json": run(f"{line} --json").out}
    files = {p.name: inside(p) for p in Path(folder).iterdir() if p.name not in HOLD_CUSTOMERS}
    return texts | files


def leaks(text, cells):
    found = re.findall(r"mark(?!er|s\b|et)\w*|1931-\d\d", text, re.IGNORECASE)
    for written in (text, re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)):
        numbers = np.unique(
            [float(x) for x in re.findall(r"(?<![#\w.])\d+\.?\d*(?:e[-+]?\d+)?", written)]
        )
        # A mean of one segment's zeros and one large cell would be that cell over its size.
        found += list(numbers[(numbers > FEW[0] / 100) & (numbers < 4 * FEW[1])])
        found += list(numbers[np.abs(numbers[:, None] - cells).min(axis=1, initial=1) < 0.006])
    return found


@pytest.mark.parametrize("rows_each", [1, 6], ids=["a row each", "six rows each"])
@pytest.mark.parametrize(
    "columns",
    ["", "--columns spend,balance,channel=category,city=category,flag=category"],
    ids=["decided", "asked for"],
)
def test_no_planted_value_reaches_an_output_that_holds_no_customer(run, rows_each, columns):
    table = planted()
    cells = table[["spend", "balance", "income"]].to_numpy(float).ravel()
    table.loc[table.index.repeat(rows_each)].to_csv("planted.csv", index=False)
    line = f"fit planted.csv SHORT --outcome claim --by city --short-form 2 {columns}"
    texts = outputs(run, "o", line)
    texts["sql"] = run("sql o/model.nc --table t").out
    segments, ax = gm.load("o/fit.nc").segments(), Figure().subplots()
    segments.plot_map(ax=segments.plot_profiles(ax=ax).figure.add_subplot())
    texts["plots"] = "\n".join(text.get_text() for text in ax.figure.findobj(Text))
    texts["notebook"] = segments._repr_html_() + gm.load("o/fit.nc")._repr_html_()
    assert {"report.html", "model.nc", "profiles.csv", "outcome.csv", "mix.csv"} < set(texts)
    assert {"segments.xlsx", "short_form.nc"} < set(texts)
    assert {name: found for name, text in texts.items() if (found := leaks(text, cells))} == {}


def test_the_search_finds_every_planted_value():
    table = planted()
    cells = table[["spend", "balance", "income"]].to_numpy(float).ravel()
    assert all(leaks(table[name].to_csv(index=False), cells) for name in table)


def test_people_with_several_rows_are_not_named_and_not_counted_twice(run):
    texts = outputs(run, "o", f"fit {ROOT}/tests/tables/inputs/repeated_ids.csv SHORT")
    for name, text in texts.items():
        assert not re.search(r"C70\d\d|@example|300 customers", text), name
    assert json.loads(texts["json"])["customers"] == 50
    assert all("50 customers" in " ".join(texts[x].split()) for x in ("stdout", "report.html"))


def test_single_cells_are_not_quoted(run):
    path = ROOT / "tests/tables/inputs/single_cells.csv"
    cells = pd.read_csv(path)[["debt", "claim"]].stack().loc[lambda cells: cells > 1000]
    marks = ["PRIVATE", *(f"{cell:{form}}" for cell in cells for form in (".2f", ",.0f"))]
    for name, text in outputs(run, "o", f"fit {path} SHORT --outcome claim").items():
        assert not [mark for mark in marks if re.search(rf"(?<![\d.]){re.escape(mark)}\b", text)], (
            name
        )


def test_nor_does_one_reach_guided_segments_a_migration_or_a_comparison(run):
    table = planted()
    cells = table[["spend", "balance", "income"]].to_numpy(float).ravel()
    table.assign(later=table["spend"].rank()).to_csv("planted.csv", index=False)
    texts = outputs(run, "may", "fit planted.csv SHORT --outcome later --guide --weights income")
    texts["sql"] = run("sql may/model.nc --table t").out
    again = outputs(run, "june", "compare planted.csv SHORT --like may --prior dp(1) --prior dp(2)")
    texts |= {f"june/{name}": text for name, text in again.items()}
    assert {name: found for name, text in texts.items() if (found := leaks(text, cells))} == {}


@pytest.mark.parametrize(("people", "rows_each"), [(3, 1), (1, 20), (4, 5), (20, 1)])
@pytest.mark.filterwarnings("ignore::gibbsmix.DataWarning")
def test_the_model_holds_no_cluster_of_a_few_people(people, rows_each):
    rng = np.random.default_rng(0)
    far = rng.normal([25, -25], 0.3, (people * rows_each, 2))
    ids = [*range(150), *(1000 + np.arange(len(far)) // rows_each)]
    table = pd.DataFrame(np.vstack([groups(150, 2)[0], far]), columns=["x", "y"])
    fit = short_fit(table.assign(customer_id=ids), id="customer_id", raw=True)
    segments = fit.segments()
    means = segments.encoding.centre + segments.encoding.spread * segments.scorer.mixtures.means
    assert (np.abs(means - [25, -25]).max(axis=1) < 3).any() == (people >= 5)
    assert (segments.profiles["y median"] < -20).any() == (people >= 5)
