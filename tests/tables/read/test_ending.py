"""A file that is cut off is refused, and one that only lacks its last line end is not."""

import pytest

from gibbsmix.tables.read.ending import is_cut_off

LINES = ["id,city,spend\n", *(f"{i},Oslo,{i}.25\n" for i in range(60))]


@pytest.mark.parametrize("last", ["6", "61,Os", "61,Oslo", "61,Oslo,", "61,Oslo,12", "61,Oslo,12."])
def test_a_part_of_a_line_is_cut_off_unless_a_line_end_follows(last):
    assert is_cut_off([*LINES, last], ",")
    assert not is_cut_off([*LINES, f"{last}\n"], ",")


@pytest.mark.parametrize("last", ["61,Oslo,12.5", "61,,1000.75", "61,Oslo,n/a", "Source: CRM", " "])
def test_a_whole_line_or_a_note_is_not(last):
    assert not is_cut_off([*LINES, last], ",")


def test_nor_is_a_line_that_is_short_as_others_are():
    assert not is_cut_off([*LINES[:9], "9,Oslo\n", "10,Oslo\n", "11,Oslo"], ",")
    assert not is_cut_off([*LINES, "60,Oslo,\n", "61,Oslo,"], ",")
