"""Packs of `LANES` float64, for numbers that float32 would round, such as ids and users' variables.

They have the operators of simd.py's packs, but only with one another: `doubles` makes one.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, register_model

from orndroids.jit.simd import LANES, Pack, _PackModel

Doubles = Any


class _DoublePack(Pack):
    def __init__(self) -> None:
        types.Type.__init__(self, f"Doubles{LANES}")
        self.width = LANES
        self.llvm = ir.VectorType(ir.DoubleType(), LANES)


register_model(_DoublePack)(_PackModel)
_DOUBLES = _DoublePack()


@intrinsic
def doubles(typing: Any, given: Any) -> Any:
    """A pack of float32 as float64, or one number in every lane."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if isinstance(given, Pack):
            return builder.fpext(values[0], _DOUBLES.llvm)
        number = context.cast(builder, values[0], given, types.float64)
        pack = ir.Constant(_DOUBLES.llvm, ir.Undefined)
        for at in range(LANES):
            pack = builder.insert_element(pack, number, ir.IntType(32)(at))
        return pack

    return _DOUBLES(given), lower


@intrinsic
def choose(typing: Any, mask: Any, then: Any, otherwise: Any) -> Any:
    """As `where`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(*values)

    return _DOUBLES(mask, _DOUBLES, _DOUBLES), lower


def _llvm_function(name: str) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind, symbol = ir.FunctionType(_DOUBLES.llvm, [_DOUBLES.llvm]), f"llvm.{name}.v{LANES}f64"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, symbol), values)

    return intrinsic(lambda typing, pack: (_DOUBLES(_DOUBLES), lower))


magnitude, square_root = _llvm_function("fabs"), _llvm_function("sqrt")


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    assert kind.dtype == types.float64 and kind.layout == "C"
    data = context.make_array(kind)(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _DOUBLES.llvm.as_pointer())


@intrinsic
def load_doubles(typing: Any, array: Any, index: Any) -> Any:
    """`LANES` numbers of a flat array."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8)

    return _DOUBLES(array, types.intp), lower


@intrinsic
def store_doubles(typing: Any, array: Any, index: Any, pack: Any) -> Any:
    """The reverse of `load_doubles`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return types.void(array, types.intp, _DOUBLES), lower
