"""A folder's files are all of one run, wherever the writer is killed."""

import os
import subprocess
import sys
import threading
from itertools import count
from pathlib import Path

import pytest

from gibbsmix import InputError
from gibbsmix.core.folders import holding, replacing_together

OLD = {"a": "old", "b": "old", "stale": "old", "notes": "mine"}
NEW = {"a": "new", "b": "new", "added": "new", "notes": "mine"}

# It dies, with no clean-up, just before its n-th dealing with the file system.
WRITER = """
import os, sys
from pathlib import Path
from gibbsmix.core.folders import holding, replacing_together

folder, left = Path(sys.argv[1]), [int(sys.argv[2])]

def die(event, arguments):
    if event in ("os.link", "os.symlink", "os.rename", "os.remove", "os.mkdir", "os.rmdir"):
        left[0] -= 1
        if left[0] < 0:
            os._exit(9)

sys.addaudithook(die)
with holding(folder, wait=False), replacing_together(folder, ["stale"]) as stage:
    for name in ("a", "b", "added"):
        (stage / name).write_text("new")
"""


def filled(folder):
    folder.mkdir(exist_ok=True)
    for name, text in OLD.items():
        (folder / name).write_text(text)
    return folder


def seen(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.is_file()}


def write(folder):
    with replacing_together(folder, ["stale"]) as stage:
        for name in ("a", "b", "added"):
            (stage / name).write_text("new")


def test_a_kill_at_any_step_leaves_all_the_old_files_or_all_the_new(tmp_path):
    states = []
    for step in count():
        folder = filled(tmp_path / str(step))
        status = subprocess.call([sys.executable, "-c", WRITER, folder, str(step)])
        assert status in (0, 9)
        states.append(seen(folder))
        with holding(folder, wait=False):  # The next writer tidies up, and changes nothing.
            assert seen(folder) == states[-1]
            assert set(os.listdir(folder)) == set(states[-1])
            assert not any(path.is_symlink() for path in folder.iterdir())
        if status == 0:
            break
    assert states == [OLD] * states.count(OLD) + [NEW] * states.count(NEW)
    assert min(states.count(OLD), states.count(NEW)) > 4


def test_a_failure_changes_nothing(tmp_path):
    def fail():
        with replacing_together(filled(tmp_path), ["stale"]) as stage:
            (stage / "a").write_text("new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail()
    assert seen(tmp_path) == OLD
    assert set(os.listdir(tmp_path)) == set(OLD)


@pytest.mark.parametrize("has_links", [True, False])
def test_files_stay_private_and_a_links_target_is_left_alone(tmp_path, monkeypatch, has_links):
    def refuse(*_, **__):
        raise PermissionError

    (filled(tmp_path) / "a").chmod(0o600)
    (tmp_path / "b").unlink()
    (tmp_path / "b").symlink_to("notes")
    if not has_links:
        monkeypatch.setattr(Path, "symlink_to", refuse)
    write(tmp_path)
    assert seen(tmp_path) == NEW
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600


def test_a_second_writer_is_refused_or_waits(tmp_path):
    entered = threading.Event()

    def enter(wait):
        with holding(tmp_path, wait):
            entered.set()

    with holding(tmp_path, wait=False):
        with pytest.raises(InputError, match="another run"):
            enter(wait=False)
        (waiter := threading.Thread(target=enter, args=[True])).start()
        assert not entered.wait(0.3)
    waiter.join()
    assert entered.is_set()
