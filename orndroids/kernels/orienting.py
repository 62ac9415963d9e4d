"""Keeping each body's orientation along its heading, and rolling it into its turns."""

import math

from orndroids.core.frame import Floats
from orndroids.core.orientation import MAX_LEAN
from orndroids.kernels.arguments import Kinematics, Record, TraitRows
from orndroids.kernels.compiling import inline
from orndroids.kernels.geometry import ONE, f32, traits_of
from orndroids.kernels.simd import (
    LANES,
    Lanes,
    root,
    splat,
    where,
    with_lane,
)
from orndroids.kernels.transposing import dots, load_quads, load_triples, store_quads

_ROLL_SECONDS = 0.1  # The time in which a body rolls most of the way to its bank.


@inline
def _cross(a: tuple, b: tuple) -> tuple[Lanes, Lanes, Lanes]:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def _product(first: tuple, a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> tuple[Lanes, ...]:
    x, y, z, w = first
    return (
        w * a + x * d + y * c - z * b,
        w * b - x * c + y * d + z * a,
        w * c + x * b - y * a + z * d,
        w * d - x * a - y * b - z * c,
    )


@inline
def orient(
    start: int, stop: int, before: Floats, after: Kinematics, traits: TraitRows, world: Record
) -> None:
    """Swing (N, 4) orientations onto the new headings, then roll them toward the bank.

    Each lane is an Orn. Swinging the shortest way has no special case at the vertical.
    """
    gain = f32(1 - math.exp(-world.dt / _ROLL_SECONDS)) / 2
    level = splat(0), splat(world.free_z), splat(ONE - world.free_z)
    for first in range(start, stop, LANES):
        (x, y, z, w), top_speed = load_quads(before, first, stop), splat(1)
        ahead = load_triples(after.heading, first, stop)
        pull = load_triples(after.acceleration, first, stop)
        for one in range(LANES):
            motion = traits_of(traits, min(first + one, stop - 1)).motion
            top_speed = with_lane(top_speed, one, motion.max_speed)

        # In the old body's axes, the swing turns +x to the heading. A reversal turns about +y.
        twice = _cross((x, y, z), ahead)
        again = _cross((x, y, z), twice)
        c = 1 + ahead[0] + 2 * (again[0] - w * twice[0])
        a = 2 * (w * twice[2] - again[2]) - ahead[2]
        b = ahead[1] + 2 * (again[1] - w * twice[1])
        a = where(a * a + b * b + c * c > 1e-8, a, 1)
        x, y, z, w = _product((x, y, z, w), splat(0), a, b, c)

        size = 1 / (x * x + y * y + z * z + w * w)
        up = 2 * (x * y - w * z) * size, 1 - 2 * (x * x + z * z) * size, 2 * (y * z + w * x) * size
        right, level_right = _cross(ahead, up), _cross(ahead, level)
        lean = dots(pull, level_right) / top_speed
        lean = where(lean > MAX_LEAN, splat(MAX_LEAN), where(lean > -MAX_LEAN, lean, -MAX_LEAN))
        roll = gain * (dots(right, level) + lean * dots(right, level_right))
        size = root(size / (1 + roll * roll))
        store_quads(
            after.orientation,
            first,
            stop,
            _product((x, y, z, w), roll * size, splat(0), splat(0), size),
        )
