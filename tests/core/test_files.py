"""A file is replaced whole or not at all."""

import os
import stat

import pytest

from gibbsmix import InputError
from gibbsmix.core import files


def write(path, text):
    with files.replacing(path) as temporary:
        temporary.write_text(text)


def test_a_replaced_file_keeps_its_permissions_and_the_links_to_it(tmp_path):
    path, link = tmp_path / ("x" * 255), tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    write(link, "new")
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", 0o600)


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write("~/result", "text")
    assert (tmp_path / "result").read_text() == "text"


@pytest.mark.parametrize(
    ("name", "cause"),
    [(".", "a folder"), ("no/file", "does not exist"), ("pipe", "ordinary"), ("x" * 300, "long")],
    ids=["folder", "no folder", "pipe", "long"],
)
def test_a_path_that_cannot_be_written_is_refused_with_the_cause(tmp_path, name, cause):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match=f"cannot write .*{cause}"):
        write(tmp_path / name, "text")


def test_only_the_leftovers_of_the_file_itself_are_removed(tmp_path):
    with files.replacing(tmp_path / "[a].nc.2") as other:
        other.touch()
        with files.replacing(tmp_path / "[a].nc") as own:
            own.touch()
            files.remove_leftovers(tmp_path / "[a].nc")
            assert list(tmp_path.iterdir()) == [other]
            own.touch()


def test_of_two_writers_that_may_not_overwrite_only_one_succeeds(tmp_path):
    def write_both():
        with files.replacing(tmp_path / "scores", overwrite=False) as slow:
            slow.write_text("slow")
            with files.replacing(tmp_path / "scores", overwrite=False) as quick:
                quick.write_text("quick")

    with pytest.raises(FileExistsError):
        write_both()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["quick"]
