"""The workbook, as another library reads it."""

import re

import numpy as np
import openpyxl
import pytest

import gibbsmix as gm


def cells(sheet):
    return [cell for row in sheet.iter_rows() for cell in row if cell.value is not None]


@pytest.fixture(scope="module")
def book(fit, tmp_path_factory):
    segments = fit.segments().rename({1: "=1+1", 2: "<r>&</r>", 3: "http://example.com"})
    path = tmp_path_factory.mktemp("book") / "segments.xlsx"
    segments.to_excel(path, np.arange(150.0))
    return segments, openpyxl.load_workbook(path)


def test_text_stays_text_and_no_customer_gets_in(book):
    every = [cell for sheet in book[1] for cell in cells(sheet)]
    assert book[1].sheetnames == ["Overview", "Crosstab", "Rules", "Outcome"]
    assert {cell.data_type for cell in every} == {"s", "n"}
    assert not any(cell.hyperlink for cell in every)
    texts = {cell.value.strip() for cell in every if cell.data_type == "s"}
    assert {"=1+1", "<r>&</r>", "http://example.com"} <= texts
    assert not any(re.search(r"person\d", text) for text in texts)


def test_the_sheet_holds_the_crosstabs_numbers_shaded_by_their_side(book):
    segments, sheet = book[0], book[1]["Crosstab"]
    row = next(row for row in sheet.iter_rows() if row[0].value == "$x^$")
    values = segments.crosstab().loc["$x^$", "mean"]
    np.testing.assert_allclose([cell.value for cell in row[2:6]], values)
    for place, is_blue in (values.argmax(), True), (values.argmin(), False):
        _, red, _, blue = bytes.fromhex(row[2 + place].fill.fgColor.rgb)
        assert (blue > red) == is_blue


def test_effects_take_the_place_of_the_outcome(book, tmp_path):
    outcome, arms = np.arange(150.0), np.where(np.arange(150) % 2, "mail", "control")
    book[0].to_excel(tmp_path / "b.xlsx", outcome, arms)
    *_, sheet = openpyxl.load_workbook(tmp_path / "b.xlsx")
    assert sheet.title == "Effects"
    assert sheet["D4"].value == pytest.approx(book[0].effects(outcome, arms)["effect"].iloc[0])
    with pytest.raises(gm.InputError, match="needs an outcome"):
        book[0].to_excel(tmp_path / "b.xlsx", treatment=arms)
