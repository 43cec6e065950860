"""An amount as the user states it, such as `Quantity * Price * (1 - Discount / 100)`."""

import ast
import math
import re

from gibbsmix.core.errors import InputError
from gibbsmix.tables.names import find_name, match_name
from gibbsmix.tables.orders.recipe import Term


def parse_amount(amount: object, names: list[str]) -> tuple[Term, ...]:
    """The terms of a column, of a quantity and a price, or of a formula multiplied out."""
    if isinstance(amount, list | tuple):
        if not 1 <= len(amount) <= 2:
            raise InputError(f"amount must be a column, or a quantity and a price, got {amount!r}")
        return (Term(1.0, tuple(find_name(factor, names) for factor in amount)),)
    if not isinstance(amount, str) or match_name(amount, names):
        return (Term(1.0, (find_name(amount, names),)),)
    columns: list[str] = []

    def placeholder(found: re.Match[str]) -> str:
        if re.fullmatch(r"[\d.\s]*", found[0]):
            return found[0]
        columns.append(find_name(found[0].strip(), names))
        return f" column_{len(columns) - 1} "

    # A name may hold brackets or a hyphen, so such names are looked for first.
    awkward = sorted((n for n in names if re.search(r"[-+*/()]", n)), key=len, reverse=True)
    pattern = "|".join([*(rf"\s*{re.escape(name)}" for name in awkward), r"[^-+*/()]+"])
    text = re.sub(pattern, placeholder, amount.replace("×", "*"), flags=re.IGNORECASE)
    try:
        terms = _expand(ast.parse(text.strip(), mode="eval").body, columns)
    except (SyntaxError, ZeroDivisionError):
        terms = []
    if not terms or not all(term.columns and math.isfinite(term.factor) for term in terms):
        raise InputError(
            f"the amount {amount!r} is neither a column nor a formula of columns",
            "A formula may add, subtract and multiply columns, and divide them by a number",
        )
    return tuple(terms)


def _expand(node: ast.expr, columns: list[str]) -> list[Term]:
    def times(left: list[Term], right: list[Term]) -> list[Term]:
        return [Term(a.factor * b.factor, a.columns + b.columns) for a in left for b in right]

    minus = [Term(-1.0, ())]
    match node:
        case ast.Name(name):
            return [Term(1.0, (columns[int(name.removeprefix("column_"))],))]
        case ast.Constant(int() | float() as number):
            return [Term(float(number), ())]
        case ast.UnaryOp(ast.USub(), operand):
            return times(minus, _expand(operand, columns))
        case ast.BinOp(left, ast.Add(), right):
            return _expand(left, columns) + _expand(right, columns)
        case ast.BinOp(left, ast.Sub(), right):
            return _expand(left, columns) + times(minus, _expand(right, columns))
        case ast.BinOp(left, ast.Mult(), right):
            return times(_expand(left, columns), _expand(right, columns))
        case ast.BinOp(left, ast.Div(), ast.Constant(int() | float() as number)):
            return times(_expand(left, columns), [Term(1 / number, ())])
    raise SyntaxError
