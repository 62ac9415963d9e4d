"""Lights, and the brightest at each Orn.

At a distance d a light's level is brightness / (1 + (d / carry)²), or 0 behind an obstacle. Sound
falls off alike, so sounds.py uses `strongest` too.
"""

import numpy as np

from orndroids.base.frame import Floats
from orndroids.base.settings import Length, Point, Settings, setting
from orndroids.jit.compiling import kernel
from orndroids.jit.records import Record, Targets
from orndroids.jit.simd import LANES, bits, lane, load, lowest_bit, splat, store, vec, where
from orndroids.jit.threads import parallel_for
from orndroids.jit.vectors import shortest
from orndroids.world.obstacles import Obstacles, is_clear, is_empty
from orndroids.world.space import NO_OBSTACLES, World

_X, _Y, _Z, _SOURCE, _LEVEL = range(5)  # The rows of `receivers`.


class Light(Settings):
    """A light for the `light` sensor. Obstacles shade it."""

    position: Point = setting((0.0, 0.0, 0.0), "Where it is.", unit="units")
    brightness: float = setting(1.0, "The reading at the light itself.", ge=0, le=1e6)
    carry: Length = setting(6.0, "The distance at which the reading halves.", unit="units")


def strongest(position: Floats, world: World, sources: np.ndarray, shaded: bool) -> Targets:
    """The strongest source at each of some (n, 3) places, and its level there.

    `sources` are rows of x, y, z, strength and carry. If `shaded`, obstacles block them.
    """
    sources, count = sources.astype(np.float32), len(position)
    packs = (count + LANES - 1) // LANES
    receivers = np.zeros((5, packs * LANES), np.float32)
    receivers[:3, :count] = position.T
    obstacles = world.obstacles if shaded else NO_OBSTACLES
    parallel_for(_find_strongest, packs, receivers, sources, obstacles, world.record, grain=1024)
    points = sources[:, :3].copy()
    index, level = receivers[_SOURCE, :count].astype(np.int32), receivers[_LEVEL, :count]
    return Targets(points, np.zeros(points.shape, np.float32), index, level)


@kernel
def _find_strongest(
    start: int, stop: int, receivers: Floats, sources: Floats, obstacles: Obstacles, world: Record
) -> None:
    """Try every source, for a pack of `LANES` receivers at a time."""
    for at in range(start * LANES, stop * LANES, LANES):
        best, level = splat(-1), splat(0)
        for number in range(len(sources)):
            source = sources[number]
            x = shortest(source[0] - load(receivers[_X], at), world)
            y = shortest(source[1] - load(receivers[_Y], at), world)
            z = shortest(source[2] - load(receivers[_Z], at), world)
            carry_squared = source[4] * source[4]
            arriving = source[3] * carry_squared / (carry_squared + x * x + y * y + z * z)
            if not is_empty(obstacles):  # Cast a ray only where this source would be the strongest.
                store(receivers[_LEVEL], at, arriving)
                stronger = bits(arriving > level)
                while stronger:
                    one = lowest_bit(stronger)
                    stronger &= stronger - 1
                    place = at + one
                    here = vec(receivers[_X, place], receivers[_Y, place], receivers[_Z, place])
                    offset = vec(lane(x, one), lane(y, one), lane(z, one))
                    if not is_clear(obstacles, here, offset, 0.0, world):
                        receivers[_LEVEL, place] = 0
                arriving = load(receivers[_LEVEL], at)
            best = where(arriving > level, splat(number), best)
            level = where(arriving > level, arriving, level)
        store(receivers[_SOURCE], at, best)
        store(receivers[_LEVEL], at, level)
