"""From the text of options to the library's objects."""

from pathlib import Path
from typing import Any

from gibbsmix.api.fit_result import Fit
from gibbsmix.api.load import load
from gibbsmix.api.segments_result import Segments
from gibbsmix.api.short_form_result import ShortForm
from gibbsmix.cli.options import Reading
from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Option
from gibbsmix.tables.names import expand, match_name
from gibbsmix.tables.requests import REQUESTS


def load_model(path: Path) -> Segments | ShortForm:
    """Saved segments, a short form, or a saved fit's default segments."""
    saved = load(path)
    return saved.segments() if isinstance(saved, Fit) else saved


def load_segments(path: Path) -> Segments:
    """`load_model`, where a short form will not do."""
    if isinstance(saved := load_model(path), ShortForm):
        raise InputError(f"{path} is a short form", "Give the model.nc that it was made from")
    return saved


def reading_options(reading: Reading) -> dict[str, Any]:
    """The arguments of `gm.read`. A sheet such as `2024` is a name, and `1` a position."""
    sheet = reading.sheet
    is_position = sheet is not None and sheet.isdecimal() and len(sheet) <= 2
    gaps = reading.na_values and [one for text in reading.na_values for one in text.split(",")]
    return vars(reading) | {"sheet": int(str(sheet)) if is_position else sheet, "na_values": gaps}


def column_requests(given: list[str], names: list[str]) -> dict[str, str]:
    """`--columns` as a mapping. With any bare name, the unlisted columns only describe."""

    def split(item: str) -> tuple[str, str | None]:
        name, _, kind = item.rpartition("=")
        return (name, kind.strip()) if name and not match_name(item, names) else (item, None)

    def items(text: str) -> list[str]:
        name, kind = split(text)
        is_one = match_name(name, names) and kind in (None, *REQUESTS)
        return [text] if is_one else text.split(",")

    kinds = {name.strip(): kind for text in given for name, kind in map(split, items(text))}
    rest = {"*": "describe"} if None in kinds.values() else {}
    return expand(rest | {name: kind or "model" for name, kind in kinds.items()}, names)


def segments_wanted(given: str | None) -> int | str | None:
    """`--segments` as `Fit.segments` takes it."""
    if given is None or given == "natural":
        return given
    if not (given.isdecimal() and int(given)):
        raise InputError(f'--segments takes a whole number from 1, or "natural"; got {given!r}')
    return int(given)


def segment_names(given: list[str]) -> dict[int, str]:
    """`--name 1=Regulars` as a mapping."""
    names = {}
    for item in given:
        number, _, name = item.partition("=")
        if not (number.strip().isdecimal() and name.strip()):
            raise InputError(f'--name takes a number and a name, as in "1=Regulars"; got {item!r}')
        names[int(number)] = name.strip()
    return names


def error_pairs(given: list[str]) -> dict[str, str]:
    """`--errors lift=lift_se` as a mapping."""
    if wrong := [item for item in given if "=" not in item]:
        remedy = "Write it as ", Option("errors", {"lift": "lift_se"})
        raise InputError(f"--errors {wrong[0]} does not name two columns", *remedy)
    return {name.strip(): sd.strip() for name, _, sd in (item.partition("=") for item in given)}
