"""Packs of `LANES` float64, for numbers that float32 would round, such as ids and users' variables.

They have the operators of simd.py's packs, but only with one another: `doubles` makes one.
"""

import math
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, register_model

from orndroids.jit.compiling import inline
from orndroids.jit.simd import LANES, Pack, _PackModel, greater, lesser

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
def singles(typing: Any, pack: Any) -> Any:
    """The reverse of `doubles`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.fptrunc(values[0], Pack(LANES).llvm)

    return Pack(LANES)(_DOUBLES), lower


@intrinsic
def choose(typing: Any, mask: Any, then: Any, otherwise: Any) -> Any:
    """As `where`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(*values)

    return _DOUBLES(mask, _DOUBLES, _DOUBLES), lower


def _llvm_function(name: str) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(_DOUBLES.llvm, [_DOUBLES.llvm] * len(values))
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f64")
        return builder.call(function, values)

    if name == "fmuladd":
        return intrinsic(lambda typing, a, b, c: (_DOUBLES(a, b, c), lower))
    return intrinsic(lambda typing, pack: (_DOUBLES(pack), lower))


magnitude, square_root, floor, nearest_whole, _multiply_add = map(
    _llvm_function, ("fabs", "sqrt", "floor", "rint", "fmuladd")
)


@intrinsic
def _power_of_two(typing: Any, whole: Any) -> Any:
    """For whole numbers from -1023, which gives 0, to 1024, which gives infinity."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # Adding 2⁵² puts a whole number in the lowest bits, from which it moves to the exponent's.
        integers = ir.VectorType(ir.IntType(64), LANES)
        biased = builder.fadd(values[0], _DOUBLES.llvm([2.0**52 + 1023] * LANES))
        shifted = builder.shl(builder.bitcast(biased, integers), integers([52] * LANES))
        return builder.bitcast(shifted, _DOUBLES.llvm)

    return _DOUBLES(_DOUBLES), lower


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


# Taylor series, which are several times as quick as the C library's functions, lane by lane.

_SINE = tuple((-1) ** term / math.factorial(2 * term + 1) for term in reversed(range(10)))
_TWO_TO_THE = tuple(math.log(2) ** term / math.factorial(term) for term in reversed(range(12)))


@inline
def _series(x: Doubles, coefficients: tuple) -> Doubles:
    total = doubles(coefficients[0])
    for coefficient in coefficients[1:]:
        total = _multiply_add(total, x, doubles(coefficient))
    return total


@inline
def _clamped(x: Doubles, least: float, most: float) -> Doubles:
    """NaN stays NaN."""
    return greater(doubles(least), lesser(doubles(most), x))


@inline
def sine(x: Doubles) -> Doubles:
    """Its error is about 1e-16 times x."""
    half_turns = nearest_whole(x * doubles(1 / math.pi))
    rest = _clamped(x - half_turns * doubles(math.pi), -math.pi / 2, math.pi / 2)
    turns = half_turns * doubles(0.5)
    rest = choose(floor(turns) == turns, rest, -rest)
    return rest * _series(rest * rest, _SINE)


@inline
def exponential(x: Doubles) -> Doubles:
    """Right to about 13 digits."""
    doublings = _clamped(x * doubles(1 / math.log(2)), -1023, 1024)
    whole = nearest_whole(doublings)
    return _power_of_two(whole) * _series(doublings - whole, _TWO_TO_THE)
