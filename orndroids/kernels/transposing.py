"""Loading and storing several rows of an array at once, as a pack for each of its columns."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from orndroids.core.frame import Floats, Integers
from orndroids.kernels.compiling import inline
from orndroids.kernels.simd import LANES, Lanes, Pack, lane, shuffle, splat, store, vec, with_lane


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
            with builder.if_then(short := builder.icmp_signed("<", left, left.type(LANES * width))):
                cgutils.raw_memcpy(builder, padded, pointer, left, 4)
            rows = builder.load(builder.select(short, padded, pointer), align=4)
            packs = [shuffle(builder, rows, range(at, LANES * width, width)) for at in range(width)]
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

        (x, y, z, w), both = cgutils.unpack_tuple(builder, values[3]), list(range(2 * LANES))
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
    """Room on the stack for a whole number for each lane, until the calling function returns."""
    kind = types.Array(types.uint32, 1, "C")

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array, size = context.make_array(kind)(context, builder), context.get_value_type(types.intp)
        data = cgutils.alloca_once(builder, ir.IntType(32), size=LANES)
        populate_array(array, data, [size(LANES)], [size(4)], size(4), None)
        return array._getvalue()

    return kind(), lower


@inline
def dots(a: tuple, b: tuple) -> Lanes:
    """Each lane's dot product, of two vectors that are a pack for each axis."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
