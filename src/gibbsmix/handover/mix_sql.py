"""The best guess of a mix's axes, as steps of a query. `tables/shares/mix.py` has the formula."""

import math
from collections.abc import Callable

from gibbsmix.tables.orders.warehouse import Warehouse
from gibbsmix.tables.shares.mix import Mix

_TERMS_IN_BRACKETS = 20
"""A database parses a sum as a tree, whose depth is limited."""


def mix_steps(
    mix: Mix, prefix: str, column: Callable[[str], str], warehouse: Warehouse
) -> tuple[list[dict[str, str]], dict[str, str]]:
    """Steps that each add columns, and each axis's name in the last. Only the first reads cells."""

    def at_least(name: str, least: float) -> str:
        number = f"COALESCE({warehouse.number(column(name))}, 0)"
        return f"{warehouse.spelling.greatest}({number}, {least:e})"

    total, weight = f"{prefix}total", f"{prefix}weight"
    read = {f"{prefix}part_{k}": at_least(part, 0) for k, part in enumerate(mix.parts)}
    summed, trust = {total: f"NULLIF({_sum(list(read))}, 0)"}, "1"
    if mix.size:
        size = f"{warehouse.spelling.greatest}({total}, {mix.size.least:e})"
        if mix.size.column:
            read[size := f"{prefix}size"] = at_least(mix.size.column, mix.size.least)
        trust = f"{size} / ({size} + {mix.size.half:e})"
    told = [k for k, usual in enumerate(mix.usual) if usual]
    roots = {
        f"{prefix}root_{k}": f"SQRT({weight} * {prefix}part_{k} / {total} "
        f"+ (1 - {weight}) * {mix.usual[k]:.4e})"
        for k in told
    }
    axes = {}
    for number, (_, loadings, centre) in enumerate(mix.axes):
        terms = [f"{loadings[k]:.5f} * {prefix}root_{k}" for k in told]
        origin = sum(loadings[k] * math.sqrt(mix.usual[k]) for k in told)
        terms += [f"{-origin:.5f}", f"{-centre:.5f} * {weight}"]
        axes[f"{prefix}axis_{number}"] = f"COALESCE({_sum(terms)}, 0)"
    names = dict(zip((axis.name for axis in mix.axes), axes, strict=True))
    return [read, summed, {weight: trust}, roots, axes], names


def _sum(terms: list[str]) -> str:
    starts = range(0, len(terms), _TERMS_IN_BRACKETS)
    return "\n    + ".join(f"({' + '.join(terms[i : i + _TERMS_IN_BRACKETS])})" for i in starts)
