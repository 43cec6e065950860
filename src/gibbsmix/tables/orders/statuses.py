"""Which lines are sales: statuses, document types and flags, where their meaning is plain."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Option
from gibbsmix.core.words import counted
from gibbsmix.tables.names import find_name
from gibbsmix.tables.orders import vocabulary as words
from gibbsmix.tables.orders.period import without_placeholders
from gibbsmix.tables.orders.recipe import SET, Amount, Meaning, Recipe, Rule
from gibbsmix.tables.orders.roles import Roles
from gibbsmix.tables.orders.sample import Sample
from gibbsmix.tables.orders.vocabulary import is_called, mentions, plain
from gibbsmix.tables.read.dates import holds_dates
from gibbsmix.tables.read.labels import as_text

_MOST_LABELS = 20
_FLAGGED = (
    rf"{words.BACK}|\b(void(ed)?|deleted|failed|geloscht)\b"
    r"|^(is )?(test|sandbox|fraud)( order| ?mode)?$"
)


def keep_rules(keep: object, names: list[str]) -> list[Rule]:
    """The rules of `keep=`. A kept credit note is still subtracted."""
    if not isinstance(keep, Mapping):
        raise InputError(f"keep must map columns to values, as in {{'status': ['paid']}}: {keep!r}")
    rules = []
    for name, values in keep.items():
        listed = values if pd.api.types.is_list_like(values) else [values]
        labels = [as_text(pd.Series([value])).fillna("").iloc[0] for value in listed]
        column = find_name(name, names)
        is_type = is_called(column, f"{words.TYPE}|{words.DOCUMENT}")
        back = words.CREDIT_NOTE + f"|{words.REVERSAL}" * is_type
        meanings: dict[str, Meaning] = {
            x: "return" if mentions(x, back) else "sale" for x in labels
        }
        rules.append(Rule(column, "keep", meanings))
    return rules


def find_rules(sample: Sample, roles: Roles, amount: Amount, skipped: Iterable[str]) -> list[Rule]:
    """A rule for each column that could say that a line is no sale. `settle` reads its labels."""
    taken = {*roles, *amount.columns, *skipped}
    names, sales = [name for name in sample.names if name not in taken], roles.sales(sample)
    rules = [
        _reason(sample, name)
        if mentions(name, words.NOT_OF_THE_SALE)
        else _flag(sample, name, roles, amount) or _labelled(sample, name)
        for name in names
    ]
    found = [
        rule
        for rule in filter(None, rules)
        if not sample.belongs_to(rule.column, roles.customer, sales)
        and not (rule.kind != "flag" and sample.belongs_to(rule.column, roles.product, sales))
    ]
    found = [rule for rule in found if rule.column not in amount.idle]
    found += [Rule(name, "flag", {"": "sale"}) for name in amount.idle if name not in skipped]
    if roles.order and roles.order not in skipped:
        found += _prefixed(sample, roles.order)
    return found


def _reason(sample: Sample, name: str) -> Rule | None:
    """A column such as `cancel_reason`, which only cancelled lines fill in."""
    is_flag = is_called(name, words.WHY_CANCELLED) and sample.filled(name).mean() < 0.5
    return Rule(name, "flag", {SET: "undone", "": "sale"}) if is_flag else None


def _flag(sample: Sample, name: str, roles: Roles, amount: Amount) -> Rule | None:
    """A yes or no such as `is_cancelled`, or a date such as `cancelled_at`."""
    is_paid = is_called(name, f"(is )?({words.PAID}|success(ful)?|succeeded|valid)")
    is_live = is_called(name, "(is )?live ?mode")  # Payment systems unset it on a test.
    is_telling = is_paid or is_live or mentions(name, _FLAGGED)
    if not is_telling or mentions(name, words.ASKED + "(?!ed)"):
        return None
    labels = {plain(label) for label in sample.labels(name)}
    is_boolean = labels <= {*words.TRUE, *map(plain, words.FALSE)}
    if is_paid or is_live:
        is_used = is_boolean and not labels.isdisjoint(words.TRUE)
        if not is_used or (is_paid and _are_invoices(roles.order)):
            return None
        return Rule(name, "flag", {SET: "sale", "": "void"})
    if not is_boolean:
        dates = without_placeholders(sample.frame[name]).dropna()
        is_dated = mentions(name, r"\b(at|on|am|le|date|datum)\b|datum") or holds_dates(dates)
        if not is_dated or 2 * len(dates) > len(sample):  # Every rented car has a return date.
            return None
    elif not labels - {"0"} and mentions(name, f"{words.SUM}|{words.COUNTED}"):
        return None
    meaning: Meaning = "undone" if mentions(name, words.BACK) else "void"
    if is_boolean and mentions(name, f"{words.CREDIT_NOTE}|{words.REVERSAL}"):
        is_line = mentions(name, f"^is |{words.CREDIT_NOTE}")
        meaning = "return" if is_line or _repeat_sales(sample, name, roles, amount) else "undone"
    return Rule(name, "flag", {SET: meaning, "": "sale"})


def _repeat_sales(sample: Sample, flag: str, roles: Roles, amount: Amount) -> bool:
    """Whether flagged lines repeat a customer's other ones, and so are the returns themselves."""
    is_set = np.append([plain(x) in words.TRUE for x in sample.labels(flag)], False).astype(bool)
    is_set = is_set[sample.codes(flag)]
    bought = sample.groups(roles.customer, roles.product or amount.terms[0].columns[-1])
    return bool(is_set.any() and np.isin(bought[is_set], bought[~is_set]).mean() > 0.8)


def _labelled(sample: Sample, name: str) -> Rule | None:
    labels = sample.labels(name)
    is_status, is_type = mentions(name, words.STATUS), is_called(name, words.TYPE)
    if is_status and mentions(name, words.SHIPPING):
        return Rule(name, "shipping", {})
    if is_called(name, words.DOCUMENT) or (is_called(name, words.SIDE) and len(labels) == 2):
        return Rule(name, "type", {})
    if is_status and not mentions(name, r"\b(date|at|time|datum)\b"):
        return Rule(name, "status", {})
    if len(labels) > _MOST_LABELS * (1 + is_type):
        return None

    def any_says(pattern: str) -> bool:
        return any(mentions(label, pattern) for label in labels)

    if is_type:
        are_codes = len(labels) > 1 and labels.str.fullmatch(r"\d+|[A-Za-z]{1,2}").all()
        is_telling = any_says(f"{words.BACK}|{words.VOID}|{words.SOLD}|{words.PAYMENT}")
        return Rule(name, "type", {}) if are_codes or is_telling else None
    has_documents = any_says(words.SOLD) or mentions(name, r"\btype\b")
    if has_documents and any_says(f"{words.CREDIT_NOTE}|{words.REVERSAL}"):
        return Rule(name, "type", {})
    is_state = mentions(name, words.STATE) and (
        2 * sum(_meaning(label, "status", [], False) is not None for label in labels) > len(labels)
    )
    is_short = labels.str.count(" ").max() <= 3 if len(labels) else False
    if (
        is_state
        or (is_short and any_says(words.BACK))
        or (any_says(words.VOID) and any_says(words.DONE))
    ):
        return Rule(name, "shipping" if mentions(name, words.SHIPPING) else "status", {})
    return None


def _prefixed(sample: Sample, order: str) -> list[Rule]:
    """Credit notes that are told only by their numbers, as CN-17 is among those like INV-16."""
    numbers = sample.labels(order)
    prefixes = numbers.str.replace(r"^([A-Za-z]{0,2}).*", r"\1", regex=True).str.lower()
    is_credit = prefixes.isin(words.CREDIT_PREFIXES)
    if not 0 < is_credit.mean() < 0.5 or not prefixes[~is_credit].isin(words.SALE_PREFIXES).all():
        return []
    return [Rule(order, "prefix", dict.fromkeys(sorted(set(prefixes[is_credit])), "return"))]


def signed_by(sample: Sample, quantity: str | None, amount: Amount) -> list[Rule]:
    """A negative quantity is a return, even where the line's amount is positive."""
    if quantity is None or amount.worth != amount.terms[0].columns:
        return []
    is_back = (sample.numbers(quantity) < 0) & (sample.numbers(*amount.worth) > 0)
    return [Rule(quantity, "negative", {SET: "return"})] if is_back.any() else []


def _are_invoices(order: str | None) -> bool:
    """An invoice is a sale once it is issued, and an order once it is paid."""
    return order is not None and mentions(order, rf"\b{words.INVOICE}")


def _meaning(label: str, kind: str, others: list[str], are_invoices: bool) -> Meaning | None:
    """What a label plainly says, beside the other labels of its column."""

    def says(pattern: str) -> bool:
        return mentions(label, pattern)

    if says(words.BACK):
        if says(words.NOT):
            return "sale"
        if says(words.ASKED) or (says(words.PARTLY) and kind != "type"):
            return None
        is_line = kind == "type" and says(words.REVERSAL)
        return "return" if is_line or says(words.CREDIT_NOTE) else "undone"
    if not label or kind == "shipping":
        return "sale"
    if says(words.VOID):
        return None if says(words.NOT) else "void"
    if says(words.UNPAID) or (says(words.NOT) and says(words.PAID)):
        return "sale" if are_invoices or says(words.SHIPPING) else "void"
    is_ledger = kind == "type" and any(is_called(x, f"(sales )?{words.INVOICE}") for x in others)
    if is_ledger and not says(words.INVOICE):  # It lists an invoice's order and its payment too.
        if says(words.PAYMENT) or is_called(label, "credit"):
            return "void" if says(words.PAYMENT) else "return"
        if is_called(label, f"(sales |purchase )?({words.ORDER[0]})|bill"):
            return None
    is_plain = says(f"{words.DONE}|{words.SOLD}|{words.PAYMENT}|{words.CHANNEL}")
    if kind == "status":
        is_plain = says(words.DONE) or is_called(label, f"{words.SOLD}|{words.CHANNEL}")
    return "sale" if is_plain and not says(words.NOT) else None


def settle(rule: Rule, totals: pd.DataFrame, recipe: Recipe, has_credits: bool) -> Rule:
    """A rule with a meaning for each label that has a plain one.

    Args:
        rule: The meanings that it has are kept, unless the money contradicts them.
        totals: By label: the `lines`, those that are `negative`, and their `gross` and `refund`.
        recipe: The rule's own.
        has_credits: Whether any line of the file is negative.
    """
    if rule.kind == "keep" and not totals.index.isin(list(rule.meanings)).any():
        wanted = " or ".join(map(repr, rule.meanings)) or "to be kept"
        raise InputError(f"no line's {rule.column!r} is {wanted}: it holds {listing(totals)}")
    if rule.kind in ("keep", "prefix", "negative"):
        return rule
    labels, meanings = list(totals.index), {"": "sale", **rule.meanings}
    is_netted = has_credits or len(recipe.amount.terms) > 1
    shares = sorted(totals["negative"] / totals["lines"])
    is_signed = rule.kind == "type" and shares == [0, 1]  # The amounts already say which is which.
    is_idle = is_signed or (len(labels) == 1 and not rule.meanings)
    for label, (lines, negative, gross, refund) in zip(labels, totals.to_numpy(), strict=True):
        meaning = meanings.get(label)
        if meaning is None and rule.kind != "flag":
            meaning = _meaning(label, rule.kind, labels, _are_invoices(recipe.order))
        is_partial = mentions(label, words.PARTLY) and mentions(label, words.BACK)
        if meaning is None and rule.kind != "flag":
            meaning = "sale" if is_idle or (is_partial and is_netted) else None
        # Negative lines undo others themselves, and a refund of a part leaves the rest.
        is_reversal = negative > 0.9 * lines
        if meaning == "undone" and (is_reversal or 0 < -refund < 0.9 * gross):
            meaning = "sale"
        if meaning is not None:
            meanings[label] = meaning
    return rule._replace(meanings=meanings)


def unclear(rule: Rule, totals: pd.DataFrame, recipe: Recipe) -> InputError:
    """The error for labels that have no meaning."""
    if rule.kind == "flag":
        formula = "*".join(recipe.amount.terms[0].columns)
        return InputError(
            f"column {rule.column!r} was zero on the lines that showed how to work out the amount, "
            "and here it is not",
            "State the amount, as in ",
            Option("amount", f"{formula}-{rule.column}"),
        )
    unknown = [label for label in totals.index if label not in rule.meanings]
    kept = [x for x in totals.index if rule.meanings.get(x) in ("sale", "return")] or unknown[:1]
    return InputError(
        f"it is not plain whether a line is a sale when its {rule.column!r} is "
        f"{' or '.join(map(repr, unknown[:5]))}. The column holds {listing(totals)}",
        "List the values that count, as in ",
        Option("keep", {rule.column: kept}),
    )


def listing(totals: pd.DataFrame) -> str:
    """The commonest labels, each with its lines and its money."""
    shown = totals.sort_values("lines", ascending=False, kind="stable")[:_MOST_LABELS]
    each = [
        f"{label!r} ({counted(int(lines), 'line')}, {gross:,.2f})"
        for label, lines, gross in zip(shown.index, shown["lines"], shown["gross"], strict=True)
    ]
    return ", ".join(each) + (", ..." if len(totals) > len(shown) else "")
