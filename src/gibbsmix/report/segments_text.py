"""A segment's outcome and its migration, as text."""

import pandas as pd

from gibbsmix.segments.profiles import spell

_MOST_LEVELS = 10  # Of a mix, on a terminal.


def figure(value: object) -> str:
    """A number or a date as a person would write it, and a dash for a missing one."""
    return "–" if (text := spell(value)) == "nan" else text


def outcome(means: pd.DataFrame | None) -> str:
    """The table of `Segments.summarize`."""
    if means is None:
        return ""
    lines = [f"The {means.columns.name}", "      customers       mean  95% interval"]
    for number, count, *figures in means[["customers", "mean", "lower", "upper"]].itertuples():
        mean, lower, upper = map(figure, figures)
        lines.append(f"{number:4d}  {count:9,d}  {mean:>9}  {lower} to {upper}")
    return "\n".join(lines)


def mix(table: pd.DataFrame | None) -> str:
    """The shares of `Segments.mix`, for the largest levels."""
    if table is None:
        return ""
    levels, sizes = table.index.unique(0), table["customers"].groupby(level=0).sum()
    shares = table["share"].unstack().map("{:.0%}".format)
    shown = pd.concat([sizes.map("{:,}".format), shares], axis=1).loc[levels[:_MOST_LEVELS]]
    part = f" ({len(shown)} largest of {len(levels):,})" * (len(shown) < len(levels))
    title = f"Each segment's share by {levels.name}{part}. Small ones are drawn to the typical mix"
    return f"{title}\n{shown.rename_axis(index=None).to_string()}"


def migration(moves: pd.DataFrame | None) -> str:
    """The table of `Segments.migration`."""
    if moves is None:
        return ""
    counts = (
        moves.rename(index={0: "new"}, columns={0: "gone"})
        .rename_axis(index=None, columns=None)
        .to_string()
    )
    return f"Migration. Rows: {moves.index.name}. Columns: segment now\n{counts}"
