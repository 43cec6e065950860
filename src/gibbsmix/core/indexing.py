"""Array indexing in compiled code, without Python's rule that −1 is the last element.

numba tests every signed index for that, which costs a sweep over a few columns about an eighth of
its time. It skips the test for an unsigned one, so this compiler pass makes each index unsigned.
Only a constant may still count from the end. `NUMBA_BOUNDSCHECK=1` catches any other that does.
"""

from typing import Any

from numba import types
from numba.core import compiler, compiler_machinery, imputils, ir, untyped_passes
from numba.extending import intrinsic


def _unsigned_type(kind: Any) -> Any:
    if isinstance(kind, types.BaseTuple):
        return types.BaseTuple.from_types([_unsigned_type(part) for part in kind])
    return types.uintp if isinstance(kind, types.Integer) and not _counts_from_end(kind) else kind


def _counts_from_end(kind: Any) -> bool:
    return isinstance(kind, types.Literal) and kind.literal_value < 0


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def _unsigned(context: Any, index: Any) -> Any:
    result = _unsigned_type(index)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = context.cast(builder, values[0], index, result)
        return imputils.impl_ret_borrowed(context, builder, result, value)

    return result(index), generate


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _MakeUnsigned(compiler_machinery.FunctionPass):  # type: ignore[misc]
    _name = "gibbsmix_unsigned_indices"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            statements, block.body = block.body, []
            for statement in statements:
                node, place = getattr(statement, "value", None), statement.loc
                node = statement if isinstance(statement, ir.SetItem) else node
                if node is statement or (isinstance(node, ir.Expr) and node.op == "getitem"):
                    function, index = (block.scope.make_temp(place) for _ in range(2))
                    call = ir.Expr.call(function, [node.index], (), place)
                    block.append(
                        ir.Assign(ir.Global("unsigned", _unsigned, place), function, place)
                    )
                    block.append(ir.Assign(call, index, place))
                    node.index = index
                block.append(statement)
        return True


class Compiler(compiler.CompilerBase):  # type: ignore[misc]
    """numba's own, with that pass after the one that sets constant indices apart."""

    def define_pipelines(self) -> list[Any]:
        """As numba's manual shows for a custom pass."""
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_MakeUnsigned, untyped_passes.GenericRewrites)
        passes.finalize()
        return [passes]
