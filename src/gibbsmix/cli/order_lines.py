"""Rolling order lines up: `gibbsmix customers`, and what `fit` and `score` do by themselves."""

import sys
from pathlib import Path

from gibbsmix.cli import console, inputs, outputs
from gibbsmix.cli.options import Ordering, Output, Reading
from gibbsmix.core.errors import InputError
from gibbsmix.core.words import wrap
from gibbsmix.tables.orders.lines import Source
from gibbsmix.tables.orders.period import Period
from gibbsmix.tables.orders.roles import Stated, are_order_lines
from gibbsmix.tables.orders.rollup import RollUp, roll_up
from gibbsmix.tables.writing import write_csv


def customers(
    file: Path, out: Path | None, id: str | None, how: Ordering, reading: Reading, output: Output
) -> None:
    """Write a row per customer. A held-out outcome goes beside it, so that nothing fits on it."""
    if out is None and (output.json or how.holdout):
        raise InputError(f"{'--json' if output.json else '--holdout'} needs --out")
    paths = [] if out is None else [out]
    paths += [path.with_stem(f"{path.stem}_outcome") for path in paths if how.holdout]
    for path in paths:
        outputs.claim(path, [file], output.force)
    table, outcome, notes = _roll_up(file, id, how, reading)
    if out is None:
        write_csv(table.reset_index(), sys.stdout)
        console.say(wrap(" ".join(notes)), sys.stderr)
        return
    for path, result in zip(paths, (table, outcome), strict=False):
        assert result is not None
        with outputs.text_file(path, output.force) as target:
            write_csv(result.reset_index(), target)
    if output.json:
        outputs.say_json({"customers": len(table), "notes": notes, "files": list(map(str, paths))})
    else:
        console.say(f"{wrap(' '.join(notes))}\n\nWrote {' and '.join(map(str, paths))}")


def are_to_roll_up(file: Path, id: str | None, how: Ordering, reading: Reading) -> bool:
    """An option for order lines asks for it. Otherwise `--id` keeps the rows as they are."""
    source = Source(file, inputs.reading_options(reading))
    return how != Ordering() or (id is None and are_order_lines(source.head()))


def roll_up_and_say(file: Path, id: str | None, how: Ordering, reading: Reading) -> RollUp:
    """The notes go to stderr, beside whatever the command prints."""
    rolled = _roll_up(file, id, how, reading)
    console.say(wrap(" ".join(rolled.notes)) + "\n", sys.stderr)
    return rolled


def _roll_up(file: Path, id: str | None, how: Ordering, reading: Reading) -> RollUp:
    source, period = (
        Source(file, inputs.reading_options(reading)),
        Period.parse(how.as_of, how.holdout),
    )
    return roll_up(source, Stated(id, how.date, how.amount, how.order), period)


def pairs(option: str, given: list[str] | None, example: str) -> list[tuple[str, str]]:
    """The names and values of an option such as `--rates EUR=1.08,GBP=1.27`, which may repeat."""
    found = []
    for text in given or []:
        parts = text.split(",")
        for item in parts if all("=" in part for part in parts) else [text]:
            name, equals, value = item.partition("=")
            if not (name.strip() and equals):
                raise InputError(f"{option} takes pairs such as {example}; got {item!r}")
            found.append((name.strip(), value.strip()))
    return found
