"""From a file's first lines to a recipe. `census.py` completes it from all of them."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from gibbsmix.core.errors import InputError
from gibbsmix.tables.names import find_name, match_name
from gibbsmix.tables.orders import identity
from gibbsmix.tables.orders.amounts import find_amount, stated_amount
from gibbsmix.tables.orders.currencies import find_currency, parse_rates
from gibbsmix.tables.orders.period import find_clock
from gibbsmix.tables.orders.pricing import Pricing
from gibbsmix.tables.orders.query import fields
from gibbsmix.tables.orders.recipe import Recipe
from gibbsmix.tables.orders.roles import Roles, find_roles, first_line_columns, further_lines
from gibbsmix.tables.orders.sample import Sample
from gibbsmix.tables.orders.statuses import find_rules, keep_rules, signed_by


class Stated(NamedTuple):
    """What the user said of the lines. See `gm.customers`."""

    id: Hashable | None = None
    date: Hashable | None = None
    amount: Hashable | Sequence[Hashable] | None = None
    order: Hashable | None = None
    keep: Mapping[Any, Any] | None = None
    rates: Mapping[str, float] | None = None
    basket: Hashable | None = None


def draft_recipe(sample: Sample, stated: Stated, earlier: Recipe | None) -> Recipe:
    """What is stated comes first, then an earlier recipe, and then what the lines show."""
    customer, date, order, basket = (
        None if name is None else find_name(name, sample.names)
        for name in (stated.id, stated.date, stated.order, stated.basket)
    )
    if earlier is None:
        roles = find_roles(sample, customer, date, order)
    else:
        given = customer or earlier.customer, date or earlier.date, order or earlier.order
        roles = Roles(*given, earlier.product)
        _check_columns(sample, [*roles, *(earlier.amount.columns if stated.amount is None else [])])
    identity.refuse_cut(sample.labels(roles.customer), "id")
    if roles.order:
        identity.refuse_cut(sample.labels(roles.order), "order")

    inherited = first_line_columns(sample, roles)
    pricing = Pricing(sample, roles, inherited)
    if stated.amount is not None:
        amount = stated_amount(pricing, stated.amount)
    else:
        amount = earlier.amount if earlier else find_amount(pricing)

    rules = keep_rules(stated.keep or {}, sample.names)
    if earlier is not None:
        settled = [rule.column for rule in rules]
        settled += earlier.amount.idle if stated.amount is not None else ()
        rules += [rule for rule in earlier.rules if rule.column not in settled]
    rules += find_rules(sample, roles, amount, [rule.column for rule in rules])
    if stated.amount is None and earlier is None:
        rules += signed_by(sample, pricing.quantity, amount)
    currency = find_currency(sample, amount)
    if stated.rates and currency is None:
        raise InputError("there are rates, but no column gives the amount's currency")

    nobody = identity.shared_ids(sample, roles.customer, roles.order or roles.date)
    recipe = Recipe(
        roles.customer,
        roles.date,
        amount,
        roles.order,
        roles.product,
        spelling=identity.find_spelling(sample, roles.customer),
        nobody=tuple(nobody),
        contact=identity.find_contact(sample, roles.customer, nobody),
        clock=find_clock(sample.frame[roles.date]),
        continued=bool(further_lines(sample, roles).any()),
        inherited=inherited,
        rules=tuple(rules),
        currency=currency,
        rates=parse_rates(stated.rates or {}),
        basket=basket,
        headers=sample.frame.attrs.get("headers", {}),
    )
    if earlier is None:
        used = {*roles, *amount.columns, basket, *(r.column for r in rules if r.kind != "keep")}
        return replace(recipe, traits=tuple(name for name in sample.names if name not in used))
    recipe = _continuing(recipe, earlier, sample)
    _check_columns(sample, [field.column for field in fields(recipe).values()])
    return recipe


def _continuing(recipe: Recipe, earlier: Recipe, sample: Sample) -> Recipe:
    """The table has to have the earlier one's ids, unit of money and columns."""
    if recipe.customer == earlier.customer:
        recipe = replace(
            recipe,
            spelling=recipe.spelling if earlier.spelling == "exact" else earlier.spelling,
            nobody=(*earlier.nobody, *recipe.nobody),
            contact=earlier.contact or recipe.contact,
        )
    if recipe.basket in (None, earlier.basket):
        recipe = replace(recipe, basket=earlier.basket, levels=earlier.levels)
    if earlier.currency and recipe.amount == earlier.amount:
        recipe = replace(recipe, currency=earlier.currency, rates=earlier.rates | recipe.rates)
    traits = tuple(name for name in earlier.traits if name in sample.names)
    return replace(recipe, traits=traits, has_returns=earlier.has_returns)


def _check_columns(sample: Sample, names: list[str | None]) -> None:
    for name in filter(None, names):
        if name not in sample.names:
            raise InputError(
                f"the model read its order lines by a column {name!r}, which these lack"
            )


def earlier_names(names: list[str], earlier: Recipe | None) -> dict[str, str]:
    """The names that an earlier recipe has for columns, whatever their case is now."""
    wanted = [field.column for field in fields(earlier).values()] if earlier else []
    return {own: name for name in wanted if (own := match_name(name, names))}
