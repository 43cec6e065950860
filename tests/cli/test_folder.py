"""A run replaces and removes what an earlier run wrote, and nothing of the user's."""

from pathlib import Path

import pytest

from gibbsmix.cli.folder import RECORD

ESTIMATES = "region,sales mean,sales lower,sales upper\nnorth,3,2,4\n"
OUTCOME = "segment,customers,mean\n1,20,3.5\n"


def test_the_users_files_stay_and_block_nothing_whatever_their_names_and_headers(run):
    Path("o").mkdir()
    mine = {Path("o/estimates.csv"): ESTIMATES, Path("o/outcome.csv"): OUTCOME}
    for path, text in mine.items():
        path.write_text(text)
    for force in ("", "--force"):
        run(f"fit customers.csv --out o SHORT {force}")
        assert {path: path.read_text() for path in mine} == mine


def test_a_result_goes_only_while_it_is_as_the_run_wrote_it(run, refused):
    run("fit customers.csv --out o SHORT --outcome balance --by channel")
    Path("o/outcome.csv").write_text(OUTCOME)
    assert "o/outcome.csv" in refused("fit customers.csv --out o --force --outcome balance")
    run("fit customers.csv --out o SHORT --force")
    assert Path("o/outcome.csv").read_text() == OUTCOME
    assert not Path("o/mix.csv").exists()


@pytest.mark.parametrize("record", [None, "{", "[1]"])
def test_with_no_record_a_result_that_would_be_stale_stops_the_run_by_name(run, refused, record):
    run("fit customers.csv --out o SHORT --by channel")
    for name in (RECORD, "segments.xlsx"):  # Release 0.2.0 wrote neither.
        Path("o", name).unlink()
    if record:
        Path("o", RECORD).write_text(record)
    assert "mix.csv" in refused("fit customers.csv --out o --force")
    run("fit customers.csv --out o SHORT --by channel --force")
    run("fit customers.csv --out o SHORT --force")
    assert not Path("o/mix.csv").exists()


def test_a_file_that_comes_during_a_run_is_not_replaced(run, monkeypatch):
    def write(self, path):
        Path("o/mix.csv").write_text("mine")

    monkeypatch.setattr("gibbsmix.report.page.Report.write", write)
    run("fit customers.csv --out o SHORT --by channel --force", status=1)
    assert Path("o/mix.csv").read_text() == "mine"
