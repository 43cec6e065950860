"""Sixteen doubles as one value, so that compiled code treats sixteen rows at once.

numba has no vector `exp` or `log`, and does not vectorise a loop that calls the scalar ones. This
file gives it LLVM's portable vector type with the usual operators; numbers broadcast. LLVM maps it
to whatever the processor has: AVX-512, AVX2 or NEON.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16

Lanes = Any
"""Sixteen doubles."""
Mask = Any
"""Sixteen booleans, from comparing lanes."""

DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
WORDS = ir.VectorType(ir.IntType(64), LANES)
_BOOLEANS = ir.VectorType(ir.IntType(1), LANES)
_INDEX = ir.IntType(32)


class _Vector(types.Type):  # type: ignore[misc]
    """numba's name for either vector type."""


lanes, mask = _Vector("lanes"), _Vector("mask")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, DOUBLES if kind == lanes else _BOOLEANS)


def operation(result: Any, *kinds: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Turn `emit(builder, *values)` into a function of compiled code, with these argument types.

    A number given for `lanes` is broadcast. The kind of an array is None.
    """

    def define(emit: Callable[..., Any]) -> Callable[..., Any]:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            given = zip(
                cgutils.unpack_tuple(builder, packed[0]), signature.args[0], kinds, strict=True
            )
            values = [_convert(context, builder, *argument) for argument in given]
            made = emit(builder, *values)
            return context.get_dummy_value() if result == types.none else made

        def resolve(context: Any, *arguments: Any) -> Any:
            if any(isinstance(a, types.Array) and a.layout != "C" for a in arguments):
                return None
            return result(types.StarArgTuple.from_types(arguments)), generate

        resolve.__name__ = emit.__name__
        function: Callable[..., Any] = intrinsic(resolve)
        return function

    return define


def _convert(context: Any, builder: Any, value: Any, actual: Any, kind: Any) -> Any:
    if isinstance(actual, types.Array):
        return context.make_array(actual)(context, builder, value)
    if kind == lanes and actual != lanes:
        return _broadcast(builder, context.cast(builder, value, actual, types.float64))
    return context.cast(builder, value, actual, kind)


def _broadcast(builder: Any, value: Any) -> Any:
    first = builder.insert_element(DOUBLES(ir.Undefined), value, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))


def _call(builder: Any, name: str, result: Any, *values: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, values, **options)


def address(builder: Any, array: Any, group: Any, kind: Any) -> Any:
    """A pointer to elements 16 · group onward of a contiguous array, whatever its shape."""
    start = builder.mul(group, group.type(LANES))
    if numba.config.BOUNDSCHECK:
        last = builder.add(start, group.type(LANES - 1))
        outside = [builder.icmp_unsigned(">=", end, array.nitems) for end in (start, last)]
        with builder.if_then(builder.or_(*outside)):
            _call(builder, "llvm.trap", ir.VoidType())
    return builder.bitcast(builder.gep(array.data, [start]), kind.as_pointer())


@operation(lanes, None, types.intp)
def load(builder: Any, array: Any, group: Any) -> Any:
    """The `group`-th sixteen elements of a float64 or int32 array."""
    kind = ir.VectorType(array.data.type.pointee, LANES)
    value = builder.load(address(builder, array, group, kind), align=4, typ=kind)
    return value if kind == DOUBLES else builder.sitofp(value, DOUBLES)


@operation(types.none, None, types.intp, lanes)
def store(builder: Any, array: Any, group: Any, value: Any) -> None:
    """Write the `group`-th sixteen elements of a float64 array."""
    builder.store(value, address(builder, array, group, DOUBLES), align=8)


@operation(types.none, None, types.intp, mask, lanes)
def store_where(builder: Any, array: Any, group: Any, condition: Any, value: Any) -> None:
    """Write only some of them, so that another thread may write the others."""
    place, name = address(builder, array, group, DOUBLES), f"llvm.masked.store.v{LANES}f64.p0"
    _call(builder, name, ir.VoidType(), value, place, _INDEX(8), condition)


@operation(lanes, None, lanes)
def gather(builder: Any, array: Any, positions: Any) -> Any:
    """`array[positions]`, for a float64 array."""
    indices = builder.fptosi(positions, WORDS)
    result = DOUBLES(ir.Undefined)
    for lane in map(_INDEX, range(LANES)):
        pointer = builder.gep(array.data, [builder.extract_element(indices, lane)])
        result = builder.insert_element(result, builder.load(pointer), lane)
    return result


@operation(lanes, lanes)
def fill(builder: Any, value: Any) -> Any:
    """A number in every lane."""
    return value


@operation(lanes, types.float64)
def count_from(builder: Any, start: Any) -> Any:
    """start, start + 1, ..., start + 15."""
    return builder.fadd(_broadcast(builder, start), DOUBLES([float(i) for i in range(LANES)]))


@operation(lanes, mask, lanes, lanes)
def where(builder: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """As numpy's."""
    return builder.select(condition, chosen, otherwise)


@operation(lanes, lanes, lanes)
def maximum(builder: Any, a: Any, b: Any) -> Any:
    """The larger in each lane; `b` where `a` is NaN."""
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@operation(lanes, lanes, lanes)
def minimum(builder: Any, a: Any, b: Any) -> Any:
    """The smaller in each lane; `b` where `a` is NaN."""
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@operation(lanes, lanes)
def sqrt(builder: Any, value: Any) -> Any:
    """The square root of each lane."""
    return _call(builder, f"llvm.sqrt.v{LANES}f64", DOUBLES, value)


@operation(types.float64, lanes)
def total(builder: Any, value: Any) -> Any:
    """The sum of the lanes."""
    name, double = f"llvm.vector.reduce.fadd.v{LANES}f64", ir.DoubleType()
    return _call(builder, name, double, double(0.0), value, fastmath=("reassoc", "nsz"))


@operation(types.float64, lanes)
def first_lane(builder: Any, value: Any) -> Any:
    """The number in lane 0."""
    return builder.extract_element(value, _INDEX(0))


@operation(types.int64, mask)
def bits(builder: Any, condition: Any) -> Any:
    """An integer whose bit i is lane i."""
    return builder.zext(builder.bitcast(condition, ir.IntType(LANES)), ir.IntType(64))


@operation(types.int64, types.int64)
def lowest_bit(builder: Any, word: Any) -> Any:
    """The position of the lowest set bit."""
    return builder.cttz(word, ir.IntType(1)(0))


def _operator(symbol: Any, result: Any, kind: Any, method: str, *first: str) -> None:
    def resolve(context: Any) -> Callable[[Any, Any], Any]:
        return lambda a, b: result if kind in (a, b) else None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pair = [
            _convert(context, builder, value, actual, kind)
            for value, actual in zip(values, signature.args, strict=True)
        ]
        return getattr(builder, method)(*first, *pair)

    type_callable(symbol)(resolve)
    for kinds in ((kind, kind), (kind, types.Number), (types.Number, kind)):
        lower_builtin(symbol, *kinds)(generate)


for _name, _method in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
    _operator(getattr(operator, _name), lanes, lanes, _method)
    _operator(getattr(operator, f"i{_name}"), lanes, lanes, _method)
for _name, _symbol in (("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">="), ("eq", "==")):
    _operator(getattr(operator, _name), mask, lanes, "fcmp_ordered", _symbol)
_operator(operator.and_, mask, mask, "and_")
_operator(operator.or_, mask, mask, "or_")
