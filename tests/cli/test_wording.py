"""Remedies name options and commands that exist."""

import ast

import pytest
import typer

from gibbsmix.cli.app import app
from gibbsmix.cli.wording import spell
from gibbsmix.core.messages import Call, Option
from gibbsmix.core.words import wrap
from tests.fits import ROOT


@pytest.mark.parametrize(
    ("part", "words"),
    [
        (Option("raw", True), "--raw"),
        (Option("sep", of="gm.read"), "--sep"),
        (Option("expected_clusters", 5), "--expected-clusters 5"),
        (Option("columns", {"my age": "count"}), "--columns 'my age=count'"),
        (Option("columns", ["a,b", "c"]), "--columns a,b --columns c"),
        (Call("fit.segments", 4), "--segments 4"),
        (Call("calibrate"), "`gibbsmix prior --help`"),
        (Call("fit.sample", 5), "fit.sample(5) in Python"),
    ],
)
def test_arguments_become_options(part, words):
    assert spell(part) == words


def test_every_option_that_a_remedy_names_is_an_option_of_some_command():
    commands = typer.main.get_command(app).commands.values()
    flags = {flag for command in commands for option in command.params for flag in option.opts}
    spelled = {
        spell(Option(node.args[0].value))
        for path in (ROOT / "src").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Option"
        if node.args and isinstance(node.args[0], ast.Constant)
    }
    assert "--raw" in spelled
    assert {words for words in spelled if words.startswith("--")} <= flags


def test_a_command_is_never_folded():
    line = f"`gibbsmix fit {'a b/' * 40}fit.nc`"
    assert line in wrap(f"Go on with {line} now.").splitlines()
