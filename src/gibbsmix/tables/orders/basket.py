"""What customers buy: the levels of a column such as a department, with the rare ones pooled."""

from typing import Any

from gibbsmix.core.errors import InputError
from gibbsmix.core.privacy import CROWD
from gibbsmix.tables.orders import vocabulary as words
from gibbsmix.tables.orders.recipe import OTHER, Recipe
from gibbsmix.tables.orders.sample import Sample
from gibbsmix.tables.orders.vocabulary import mentions

_MOST_LEVELS, _MOST_CELLS = 300, 50_000_000
_LEAST_SHARE = 0.002
"""Of the average customer's mix, or a fifth of an even share where levels are very many."""
_LEVELS = f"""
WITH parts AS (
    SELECT basket, worth / sum(worth) OVER (PARTITION BY customer) AS share
    FROM gm_bought QUALIFY basket IS NOT NULL AND basket <> '{OTHER}'
), levels AS (SELECT basket, count(*) AS buyers, round(sum(share), 6) AS mass FROM parts GROUP BY 1)
SELECT basket FROM levels
QUALIFY buyers >= {CROWD}
    AND mass >= least({_LEAST_SHARE} * sum(mass) OVER (), avg(mass) OVER () / 5)
ORDER BY mass DESC, basket LIMIT ?"""


def choose_levels(database: Any, basket: str) -> tuple[str, ...]:
    """The largest parts of the average customer's mix. Each is bought by a crowd."""
    (people,) = database.execute("SELECT count(DISTINCT customer) FROM gm_bought").fetchone()
    most = min(_MOST_LEVELS, max(_MOST_CELLS // max(people, 1), 10))
    levels = tuple(level for (level,) in database.execute(_LEVELS, [most]).fetchall())
    if len(levels) < 2:
        raise InputError(
            f"column {basket!r} is no basket: it needs two values that {CROWD} customers buy"
        )
    return levels


def could_be_basket(sample: Sample, recipe: Recipe) -> str | None:
    """A grouping of the products, or else the products themselves."""
    names = [name for name in sample.names if mentions(name, words.GROUPING)]
    names = [name for name in names if name not in recipe.traits and len(sample.labels(name)) > 2]
    return min(names, key=lambda n: len(sample.labels(n)), default=recipe.product)
