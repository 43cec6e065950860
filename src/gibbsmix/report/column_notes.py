"""What was done with each column, and how much it matters."""

import pandas as pd

from gibbsmix.core.messages import Message, Option, Spelling
from gibbsmix.core.words import counted, sentence
from gibbsmix.report.records import FitRecord

_MOST_NAMED = 3


def column_table(
    fit: FitRecord, telling: dict[str, float], spelling: Spelling = str
) -> pd.DataFrame:
    """`Fit.columns`. `telling` is from `left_out.telling`."""
    table = fit.posterior.table
    reasons = {name: reason.worded(spelling) for name, reason in table.reasons.items()}
    for name, share in telling.items():
        reasons[name] = f"left out, but differs strongly by segment ({share:.0%}); {reasons[name]}"
    columns = table.decisions.assign(
        reason=pd.Series(reasons),
        relevance=fit.relevance,
        differs=pd.Series(telling, dtype=float),
    )
    if questions := table.encoding.survey.questions:
        columns["question"] = [questions.get(name, "") for name in columns.index]
    return columns


def about_left_out(telling: dict[str, float], spelling: Spelling = str) -> str:
    """A sentence on the columns that were left out but differ strongly by segment, if any do."""
    if not telling:
        return ""
    names = list(telling)[:_MOST_NAMED]
    listed = ", ".join(f"{name!r} ({telling[name]:.0%})" for name in names)
    more = f", and {counted(rest, 'more column')}" if (rest := len(telling) - len(names)) else ""
    cause = (
        "Left out of the model, but very different from segment to segment, with the share of "
        f"the variation that the segments explain: {listed}{more}"
    )
    remedy = "To let one shape them, use ", Option("columns", {names[0]: "model"})
    return sentence(Message(cause, *remedy), spelling)
