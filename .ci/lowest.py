"""Print each dependency at the lowest version that pyproject.toml allows, as pip's constraints."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
for requirement in project["dependencies"] + project["optional-dependencies"]["sklearn"]:
    print(re.sub(r">=([\d.]+).*", r"==\1", requirement))
