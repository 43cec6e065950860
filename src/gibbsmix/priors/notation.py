"""Read a prior from text. The text is parsed, never run."""

import ast
from collections.abc import Callable
from typing import Any

from gibbsmix.core.errors import InputError, check_number
from gibbsmix.core.hyperpriors import Beta, Gamma
from gibbsmix.priors.families import FAMILIES
from gibbsmix.priors.prior import Prior

_EXAMPLES = "dp(1), py(0.25,1), ngg(0.5,1), finite(5), finite(poisson(3,loc=1)) or dp(gamma(2,4))"


def parse_prior(text: str) -> Prior:
    """The prior that `text` names; the inverse of `str(prior)`.

    The families are `dp`, `py`, `ngg` and `finite`, with the arguments of their classes, by place
    or by name. Hyperpriors are `gamma(shape,rate)` and `beta(a,b)`. The components of a finite
    mixture may be a discrete SciPy distribution, as in `finite(poisson(3,loc=1),0.5)`, or a table,
    as in `finite(pmf([2,5],[0.3,0.7]))`.
    """
    if not isinstance(text, str):
        raise InputError(f"a prior must be written as text, such as {_EXAMPLES}; got {text!r}")
    try:
        prior = _read(ast.parse(text.strip(), mode="eval").body)
    except InputError as error:
        raise InputError(f"cannot read the prior {text!r}: {error}") from None
    except (
        SyntaxError,
        TypeError,
        ValueError,
        ArithmeticError,
        RecursionError,
        MemoryError,
    ) as error:
        cause = error.msg if isinstance(error, SyntaxError) else error
        raise InputError(f"cannot read the prior {text!r}: {cause}. Try {_EXAMPLES}") from None
    if not isinstance(prior, Prior):
        raise InputError(f"{text!r} is not a prior on partitions. Try {_EXAMPLES}")
    return prior


_CALLS: dict[str, Callable[..., Any]] = {
    **{family.symbol: family for family in FAMILIES},
    **{family.__name__.lower(): family for family in FAMILIES},
    "gamma": Gamma,
    "beta": Beta,
    **{name: call for family in FAMILIES for name, call in family.vocabulary.items()},
}


def _read(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            return number
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant() as operand):
            return -_read(operand)
        case ast.List(elts=items):
            return [check_number("each entry of a list", _read(item)) for item in items]
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=keywords):
            if name.lower() not in _CALLS:
                raise InputError(f"{name!r} is not one of {', '.join(_CALLS)}")
            named = {str(keyword.arg): _read(keyword.value) for keyword in keywords}
            if len(named) < len(keywords):
                raise InputError(f"an argument of {name} is given twice")
            return _CALLS[name.lower()](*map(_read, arguments), **named)
    raise ValueError(f"{ast.unparse(node)!r} is neither a number nor a name with arguments")
