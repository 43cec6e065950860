"""What a model keeps of a questionnaire."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats
from gibbsmix.tables.read.labels import as_labels, label_key
from gibbsmix.tables.read.values import as_numbers, is_numeric

SEVERAL = 3
"""The fewest columns of a battery, and the fewest points of a scale."""
Words = dict[str, int]
"""Each answer's point on its scale."""


@dataclass(frozen=True)
class Survey:
    """It covers the columns that describe as well as the modelled ones, and is plain JSON."""

    batteries: list[list[str]] = field(default_factory=list)
    """Sets of three or more ratings that share one scale, or of yes/no columns."""
    ends: dict[str, list[int]] = field(default_factory=dict)
    """The lowest and the highest point of each rating that is worded or in a battery."""
    words: dict[str, Words] = field(default_factory=dict)
    """For ratings that are answered in words. The table's frame holds their points."""
    ticks: dict[str, str] = field(default_factory=dict)
    """The label that says yes, for each column of a yes/no battery."""
    questions: dict[str, str] = field(default_factory=dict)
    """The text of each question that the file gives."""

    def batteries_among(self, names: set[str]) -> list[list[str]]:
        """What is left of the batteries with only these columns."""
        left = ([name for name in battery if name in names] for battery in self.batteries)
        return [battery for battery in left if len(battery) >= SEVERAL]

    def key(self, name: str) -> str:
        """Such as "1 Never, 2 Sometimes, 3 Often". Empty for a column that is not worded."""
        words = sorted(self.words.get(name, {}).items(), key=lambda item: item[1])
        return ", ".join(word if str(point) in word else f"{point} {word}" for word, point in words)

    def word(self, name: str, point: float) -> str:
        """The answer nearest to this point of a worded rating."""
        return min(self.words[name], key=lambda word: abs(self.words[name][word] - point))


def spellings(words: Words) -> Words:
    """Every text that stands for a point: the words, and the points themselves."""
    return {str(point): point for point in words.values()} | words


def as_points(column: pd.Series, words: Words) -> Floats:
    """Answers as points. One that is not on the scale is missing."""
    if is_numeric(column):
        numbers = as_numbers(column)
        is_inside = (numbers > min(words.values()) - 1) & (numbers < max(words.values()) + 1)
        return np.asarray(np.where(is_inside, numbers, np.nan))
    points = {label_key(text): point for text, point in spellings(words).items()}
    labels = as_labels(column).cat
    found = [points.get(label_key(label), np.nan) for label in labels.categories]
    return np.asarray(np.array([*found, np.nan])[labels.codes.to_numpy()])
