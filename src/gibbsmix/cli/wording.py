"""The arguments and calls that a remedy names, as one types them in a shell."""

import shlex
from collections.abc import Mapping

from gibbsmix.core.messages import Call, Option

_OPTIONS = {"priors": "prior", "n": "segments"}
"""Where an option is not named as its argument is."""
_CALLS = {
    "fit.segments": "segments",
    "fit.extend": "extend",
    "fit.k_growth": "k-growth",
    "fit.compare_segments": "compare-segments",
    "segments.short_form": "short-form",
}
"""The calls that are options here."""
_COMMANDS = {"calibrate": "prior", "gm.compare": "compare", "gm.customers": "customers"}
_PYTHON_ONLY = {"base", "column"}


def spell(part: Option | Call) -> str:
    """`raw=True` as `--raw`, and `columns={"age": "count"}` as `--columns age=count`."""
    if part.name in _PYTHON_ONLY:
        return f"{part} in Python"
    if isinstance(part, Option):
        return shlex.join(option_words(_OPTIONS.get(part.name, part.name), part.value))
    if part.name in _CALLS:
        return shlex.join(option_words(_CALLS[part.name], part.argument))
    return (
        command(_COMMANDS[part.name], "--help") if part.name in _COMMANDS else f"{part} in Python"
    )


def option_words(name: str, value: object) -> list[str]:
    """An option and its value. One with several values is repeated, so that none is split."""
    flag = f"--{name.replace('_', '-')}"
    if value is None or value is True:
        return [flag]
    if isinstance(value, Mapping):
        lists = {key: item if isinstance(item, list) else [item] for key, item in value.items()}
        value = [f"{key}={item}" for key, items in lists.items() for item in items]
    values = value if isinstance(value, list) else [value]
    return [word for item in values for word in (flag, str(item))]


def command(*words: object) -> str:
    """A whole command, in the backticks that keep it on one line."""
    return f"`{shlex.join(['gibbsmix', *map(str, words)])}`"
