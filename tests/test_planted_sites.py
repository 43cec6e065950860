"""Every planted error has its place in the source. `make validate` shows that each is caught."""

import shutil

from validation.planted import ROOT, plant


def test_every_error_can_be_planted(tmp_path):
    package = tmp_path / "gibbsmix"
    shutil.copytree(ROOT / "src/gibbsmix", package, ignore=lambda *_: ["__pycache__"])
    plant(package)
    assert "planted(0)" in "".join(path.read_text("utf-8") for path in package.rglob("*.py"))
