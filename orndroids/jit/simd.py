"""Packs of float32 that the processor works on at once, as a numba type with operators.

A pack of 3 is a vector in space, and a pack of `LANES` holds one number for each of several
neighbours. A plain number fills every lane, and comparisons give masks. Writing the packs out
leaves nothing to LLVM's vectoriser, which gives up on short loops.

The functions here write LLVM instructions, and can be called only from compiled code. Any edit to
this file, even to a comment, makes every kernel compile again.
"""

import operator
from collections.abc import Callable
from contextlib import suppress
from itertools import product
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numba.np.arrayobj import populate_array

from orndroids.base.frame import Floats, Integers
from orndroids.jit.compiling import inline


def _cpu_features() -> str:
    with suppress(RuntimeError):
        return binding.get_host_cpu_features().flatten()
    return ""


LANES = 8
WIDEST = 16
# The most floats that this processor takes at once, for work whose results do not depend on it.
WIDE = WIDEST if "+avx512f" in _cpu_features() else LANES
Vec = Any  # A pack of 3.
Lanes = Any  # A pack of LANES, or a mask of them.

_FLOAT, _INDEX = ir.FloatType(), ir.IntType(32)


class Pack(types.Type):
    """The numba type of `width` floats, or of as many truth values."""

    def __init__(self, width: int, mask: bool = False) -> None:
        super().__init__(f"{'Mask' if mask else 'Pack'}{width}")
        self.width = width
        self.llvm = ir.VectorType(ir.IntType(1) if mask else _FLOAT, width)


@register_model(Pack)
class _PackModel(models.PrimitiveModel):
    def __init__(self, manager: Any, pack: Pack) -> None:
        super().__init__(manager, pack, pack.llvm)


# Operators, and functions that work lane by lane or across the lanes.


def _pack_of(builder: Any, numbers: list[Any]) -> Any:
    packed = ir.Constant(ir.VectorType(_FLOAT, len(numbers)), ir.Undefined)
    for at, number in enumerate(numbers):
        packed = builder.insert_element(packed, number, _INDEX(at))
    return packed


def _operation(function: Any, arity: int, emit: Callable[..., Any], result: Any = None) -> Any:
    """Teach numba `function` for any mix of packs and numbers.

    `emit(builder, *packs)` writes its instructions. `result` gives the type that it returns from
    the pack's type, if those differ.
    """

    def last_pack(kinds: Any) -> Any:
        packs = [kind for kind in kinds if isinstance(kind, Pack)]
        return packs[-1] if packs else None  # Not the first, which for `where` is a mask.

    def infer(*kinds: Any) -> Any:
        pack = last_pack(kinds)
        if pack is None or result is None:
            return pack
        return result(pack)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        width = last_pack(signature.args).width
        packs = []
        for kind, value in zip(signature.args, values, strict=True):
            if not isinstance(kind, Pack):
                number = context.cast(builder, value, kind, types.float32)
                value = _pack_of(builder, [number] * width)
            packs.append(value)
        return emit(builder, *packs)

    # numba reads the number of arguments from the typer's signature.
    typers = {1: lambda a: infer(a), 2: lambda a, b: infer(a, b), 3: lambda a, b, c: infer(a, b, c)}
    type_callable(function)(lambda context: typers[arity])
    for kinds in product((Pack, types.Number), repeat=arity):
        if Pack in kinds:
            lower_builtin(function, *kinds)(lower)
    return function


def _function(arity: int, emit: Callable[..., Any], result: Any = None) -> Any:
    """A new function of packs, defined as in `_operation`."""

    def compiled_only(*packs: Any) -> Any:
        raise TypeError("packs exist only inside kernels")

    return _operation(compiled_only, arity, emit, result)


def _llvm_function(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *packs: Any) -> Any:
        shape = packs[0].type
        signature = ir.FunctionType(shape, [shape] * len(packs))
        symbol = f"llvm.{name}.v{shape.count}f32"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, signature, symbol), packs
        )

    return emit


def _shuffle(builder: Any, pack: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(pack, pack, ir.VectorType(_INDEX, len(lanes))(list(lanes)))


def _choose(sign: str) -> Callable[..., Any]:
    """Unlike LLVM's minimum and maximum, this ignores NaN, and so is one instruction."""
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, a, b), a, b)


def _reduction(combine: Callable[..., Any]) -> Any:
    """A function that combines all the lanes of a pack into one number, half with half."""

    def emit(builder: Any, pack: Any) -> Any:
        width = pack.type.count
        while width > 3:
            low = _shuffle(builder, pack, range(width // 2))
            high = _shuffle(builder, pack, range(width // 2, width))
            pack = combine(builder, low, high)
            width //= 2
        running, *rest = (builder.extract_element(pack, _INDEX(at)) for at in range(width))
        for number in rest:
            running = combine(builder, running, number)
        return running

    return _function(1, emit, lambda pack: types.float32)


def _bits(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(mask.type.count)), ir.IntType(64))


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(sign, a, b)


def _define_operators() -> None:
    for plain, in_place, emit in (
        (operator.add, operator.iadd, ir.IRBuilder.fadd),
        (operator.sub, operator.isub, ir.IRBuilder.fsub),
        (operator.mul, operator.imul, ir.IRBuilder.fmul),
        (operator.truediv, operator.itruediv, ir.IRBuilder.fdiv),
        (operator.and_, operator.iand, ir.IRBuilder.and_),
        (operator.or_, operator.ior, ir.IRBuilder.or_),
    ):
        _operation(plain, 2, emit)
        _operation(in_place, 2, emit)
    for compare, sign in (
        (operator.lt, "<"),
        (operator.le, "<="),
        (operator.eq, "=="),
        (operator.ne, "!="),
        (operator.ge, ">="),
        (operator.gt, ">"),
    ):
        _operation(compare, 2, _comparison(sign), lambda pack: Pack(pack.width, mask=True))
    _operation(operator.neg, 1, ir.IRBuilder.fneg)
    _operation(abs, 1, _llvm_function("fabs"))


_define_operators()

root = _function(1, _llvm_function("sqrt"))
rounded = _function(1, _llvm_function("rint"))
multiply_add = _function(3, _llvm_function("fmuladd"))
where = _function(3, ir.IRBuilder.select, lambda pack: Pack(pack.width))  # (mask, then, otherwise)
lesser = _function(2, _choose("<"))  # Of two packs, lane by lane.
greater = _function(2, _choose(">"))
total = _reduction(ir.IRBuilder.fadd)  # Of one pack's lanes.
least = _reduction(_choose("<"))
greatest = _reduction(_choose(">"))
bits = _function(1, _bits, lambda mask: types.int64)  # A mask as an integer, with lane 0 lowest.
yzx = _function(1, lambda builder, pack: _shuffle(builder, pack, (1, 2, 0)))  # (y, z, x)


# Loading and storing packs, and getting at their lanes.


def _address(context: Any, builder: Any, signature: Any, values: Any, pack: Pack) -> Any:
    """A pointer to a pack: to a row of an (n, 3) array, or to a place in a flat one."""
    kind = signature.args[0]
    index = context.cast(builder, values[1], signature.args[1], types.intp)
    start = builder.mul(index, index.type(3 if kind.ndim == 2 else 1))
    data = context.make_array(kind)(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [start]), pack.llvm.as_pointer())


def _pack_in(array: Any) -> Pack:
    assert array.dtype == types.float32 and array.layout == "C"
    return Pack(3 if array.ndim == 2 else LANES)


def _loader(pack_in: Callable[[Any], Pack]) -> Any:
    @intrinsic
    def load(typing: Any, array: Any, index: Any) -> Any:
        pack = pack_in(array)

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(_address(context, builder, signature, values, pack), align=4)

        return pack(array, index), lower

    return load


load = _loader(_pack_in)  # A row of an (n, 3) array as a vector, or `LANES` of a flat one.
load_wide = _loader(lambda array: Pack(WIDE))  # `WIDE` numbers of a flat array.


@intrinsic
def store(typing: Any, array: Any, index: Any, pack: Any) -> Any:
    """The reverse of `load`."""
    assert pack == _pack_in(array)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values, pack), align=4)

    return types.void(array, index, pack), lower


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start fetching a row, or a place in a flat array, into the cache. It need not exist."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = builder.bitcast(
            _address(context, builder, signature, values, Pack(3)), cgutils.voidptr_t
        )
        kind = ir.FunctionType(ir.VoidType(), [place.type, _INDEX, _INDEX, _INDEX])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [place, _INDEX(0), _INDEX(3), _INDEX(1)])

    return types.void(array, types.intp), lower


@intrinsic
def with_lane(typing: Any, pack: Any, index: Any, number: Any) -> Any:
    """The pack with one number replaced."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.insert_element(values[0], values[2], values[1])

    return pack(pack, types.intp, types.float32), lower


def _from_numbers(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    numbers = [
        context.cast(builder, value, kind, types.float32)
        for value, kind in zip(values, signature.args, strict=True)
    ]
    return _pack_of(builder, numbers * (signature.return_type.width // len(numbers)))


@intrinsic
def vec(typing: Any, x: Any, y: Any, z: Any) -> Any:
    """A vector from its parts."""
    return Pack(3)(x, y, z), _from_numbers


@intrinsic
def splat(typing: Any, number: Any) -> Any:
    """One number in every lane."""
    return Pack(LANES)(number), _from_numbers


@intrinsic
def lowest_bit(typing: Any, mask: Any) -> Any:
    """The first lane that is set in the result of `bits`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.false_bit)

    return mask(mask), lower


@intrinsic
def count_bits(typing: Any, mask: Any) -> Any:
    """How many lanes are set in the result of `bits`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.ctpop(values[0])

    return mask(mask), lower


@intrinsic
def lane(typing: Any, pack: Any, index: Any) -> Any:
    """One number of a pack."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(values[0], values[1])

    return types.float32(pack, index), lower


# Loading and storing several rows of an array at once, as a pack for each of its columns.


def _rows_at(context: Any, builder: Any, signature: Any, values: Any, width: int) -> Any:
    """A pointer to `LANES` rows of an (n, width) array, and how many numbers are left."""
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    first, stop = (builder.mul(row, row.type(width)) for row in values[1:3])
    pointer = builder.bitcast(builder.gep(data, [first]), Pack(LANES * width).llvm.as_pointer())
    return pointer, builder.sub(stop, first)


def _row_loader(width: int) -> Any:
    @intrinsic
    def load_rows(typing: Any, array: Any, first: Any, stop: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pointer, left = _rows_at(context, builder, signature, values, width)
            padded = cgutils.alloca_once(builder, Pack(LANES * width).llvm, zfill=True)
            short = builder.icmp_signed("<", left, left.type(LANES * width))
            with builder.if_then(short):
                cgutils.raw_memcpy(builder, padded, pointer, left, 4)
            rows = builder.load(builder.select(short, padded, pointer), align=4)
            packs = [
                _shuffle(builder, rows, range(at, LANES * width, width)) for at in range(width)
            ]
            return context.make_tuple(builder, signature.return_type, packs)

        return types.UniTuple(Pack(LANES), width)(array, types.intp, types.intp), lower

    return load_rows


# Up to `LANES` rows, from `first` to `stop`, of an (n, 3) or (n, 4) array: a pack for each column.
load_triples, load_quads = _row_loader(3), _row_loader(4)


@intrinsic
def store_quads(typing: Any, array: Any, first: Any, stop: Any, packs: Any) -> Any:
    """The reverse of `load_quads`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def joined(a: Any, b: Any, lanes: list[int]) -> Any:
            return builder.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), len(lanes))(lanes))

        x, y, z, w = cgutils.unpack_tuple(builder, values[3])
        both = list(range(2 * LANES))
        order = [column * LANES + row for row in range(LANES) for column in range(4)]
        rows = joined(joined(x, y, both), joined(z, w, both), order)
        pointer, left = _rows_at(context, builder, signature, values, 4)
        padded = cgutils.alloca_once(builder, rows.type)
        short = builder.icmp_signed("<", left, left.type(4 * LANES))
        builder.store(rows, builder.select(short, padded, pointer), align=4)
        with builder.if_then(short):
            cgutils.raw_memcpy(builder, pointer, padded, left, 4)

    return types.void(array, types.intp, types.intp, packs), lower


@inline
def gather(values: Floats, rows: Integers) -> Lanes:
    """The values at any `LANES` rows of a flat array."""
    pack = splat(0)
    for one in range(LANES):
        pack = with_lane(pack, one, values[rows[one]])
    return pack


@inline
def gather_triples(values: Floats, rows: Integers) -> tuple[Lanes, Lanes, Lanes]:
    """The same for each column of an (n, 3) array."""
    return gather(values[:, 0], rows), gather(values[:, 1], rows), gather(values[:, 2], rows)


@inline
def scatter_triples(values: Floats, rows: Integers, packs: tuple) -> None:
    """The reverse of `gather_triples`."""
    x, y, z = packs
    for one in range(LANES):
        store(values, rows[one], vec(lane(x, one), lane(y, one), lane(z, one)))


@intrinsic
def lane_numbers(typing: Any) -> Any:
    """A scratch array of `LANES` integers on the stack, which lasts until its caller returns."""
    kind = types.Array(types.uint32, 1, "C")

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(kind)(context, builder)
        size = context.get_value_type(types.intp)
        data = cgutils.alloca_once(builder, ir.IntType(32), size=LANES)
        populate_array(array, data, [size(LANES)], [size(4)], size(4), None)
        return array._getvalue()

    return kind(), lower


@inline
def dots(a: tuple, b: tuple) -> Lanes:
    """Each lane's dot product, of two vectors that are a pack for each axis."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
