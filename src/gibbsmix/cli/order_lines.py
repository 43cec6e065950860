"""Rolling order lines up: `gibbsmix customers`, and what `fit` and `score` do by themselves."""

import sys
from pathlib import Path

from gibbsmix.cli import console, inputs, outputs
from gibbsmix.cli.options import Ordering, Output, Reading
from gibbsmix.cli.wording import spell
from gibbsmix.core.errors import InputError
from gibbsmix.tables.orders.deciding import Stated
from gibbsmix.tables.orders.lines import Source
from gibbsmix.tables.orders.period import Period
from gibbsmix.tables.orders.roles import are_order_lines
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
    rolled = _roll_up(file, id, how, reading)
    table, outcome, notes = rolled.table, rolled.outcome, rolled.table.attrs["notes"]
    if out is None:
        write_csv(table.reset_index(), sys.stdout)
        console.say(rolled.text(spell), sys.stderr)
        return
    for path, result in zip(paths, (table, outcome), strict=False):
        assert result is not None
        with outputs.text_file(path, output.force) as target:
            write_csv(result.reset_index(), target)
    if output.json:
        outputs.say_json({"customers": len(table), "notes": notes, "files": list(map(str, paths))})
    else:
        console.say(f"{rolled.text(spell)}\n\nWrote {' and '.join(map(str, paths))}")


def are_to_roll_up(
    file: Path, id: str | None, how: Ordering, reading: Reading, earlier: str | None = None
) -> bool:
    """An option for order lines asks for it. Otherwise `--id` keeps the rows as they are."""
    source = Source(file, inputs.reading_options(reading))
    return how != Ordering() or (id is None and are_order_lines(source.head(), earlier))


def roll_up_and_say(
    file: Path, id: str | None, how: Ordering, reading: Reading, earlier: str | None = None
) -> RollUp:
    """By an `earlier` recipe, if there is one. The reconciliation goes to stderr."""
    rolled = _roll_up(file, id, how, reading, earlier)
    console.say(f"{rolled.text(spell)}\n", sys.stderr)
    return rolled


def _roll_up(
    file: Path, id: str | None, how: Ordering, reading: Reading, earlier: str | None = None
) -> RollUp:
    keep: dict[str, list[str]] = {}
    for name, values in pairs("--keep", how.keep, "status=paid"):
        # A comma may part two values, or be inside one.
        keep.setdefault(name, []).extend(dict.fromkeys([values, *values.split(",")]))
    try:
        rates = {name: float(rate) for name, rate in pairs("--rates", how.rates, "EUR=1.08")}
    except ValueError:
        raise InputError(f"--rates takes pairs such as EUR=1.08; got {how.rates}") from None
    stated = Stated(id, how.date, how.amount, how.order, keep, rates, how.basket)
    source = Source(file, inputs.reading_options(reading))
    return roll_up(source, stated, Period.parse(how.as_of, how.holdout), earlier)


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
