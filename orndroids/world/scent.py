"""Scents: levels on a grid over the world, which Orns lay and smell, and which spread and fade."""

import math
from collections.abc import Mapping
from typing import Annotated

import numpy as np
from pydantic import AfterValidator

from orndroids.base.errors import InputError, notify_once, suggest
from orndroids.base.frame import Floats
from orndroids.base.settings import Colour, Reference, Settings, setting
from orndroids.world.space import World

_CELLS = {2: 128, 3: 48}  # Along each side.
_MOST_STEPPED = 16.0  # Faster diffusion would take too many small steps, and is a Gaussian blur.
_FAINTEST = 1e-15  # Lower levels are 0, which keeps them out of the slow denormal numbers.


class _ScentReference(Reference):
    role = "scent"


ScentName = Annotated[str, AfterValidator(lambda name: _ScentReference(name))]


class Scent(Settings):
    """A scent. Its level is the amount in a square unit of a flat world, or else a cubic one."""

    half_life: float = setting(10.0, "The time in which it halves.", unit="s", ge=0.01, le=1e9)
    spread: float = setting(0.05, "Its diffusion coefficient.", unit="units²/s", ge=0, le=1e6)
    colour: Colour | None = setting(None, "The colour that it is drawn in. Omitted: the theme's.")


class ScentGrid:
    """A scene's scents, whose levels are a (scents, x, y, z) array over the world's cube."""

    def __init__(self, scents: Mapping[str, Scent], world: World) -> None:
        self.names = tuple(scents)
        self._scents = tuple(scents.values())
        self._world = world
        side = _CELLS[world.dimensions]
        sides = [side if free else 1 for free in world.free]
        self.shape = (len(scents), *sides)
        self._cell = 2 * world.radius / side
        self._open = self._open_cells() if scents else np.ones(0, np.float32)

    def _open_cells(self) -> Floats:
        """1 for each cell that can hold scent, and 0 beyond the world and in obstacles."""
        world = self._world
        cells = np.indices(self.shape[1:]).reshape(3, -1).T
        centres = ((cells + 0.5) * self._cell - world.radius) * world.free
        is_open = world.clearance(np.ascontiguousarray(centres, np.float32)) > 0
        if world.soft:
            is_open &= np.linalg.norm(centres, axis=1) < world.radius + self._cell
        return is_open.reshape(self.shape[1:]).astype(np.float32)

    def blank(self) -> Floats:
        """Levels of 0 everywhere."""
        return np.zeros(self.shape, np.float32)

    def _number(self, scent: str) -> int:
        if scent not in self.names:
            raise InputError(f'There is no scent "{scent}". {suggest(scent, self.names)}')
        return self.names.index(scent)

    def _in_cells(self, points: Floats) -> np.ndarray:
        """(3, n) coordinates in which a cell's centre is a whole number."""
        world = self._world
        return (((world.shortest(points) + world.radius) / self._cell - 0.5) * world.free).T

    def lay(self, levels: Floats, scent: str, points: Floats, amounts: np.ndarray) -> Floats:
        """The levels with amounts added at (n, 3) points. What lies beyond the grid is lost."""
        cells = np.rint(self._in_cells(points)).astype(int)
        sides = np.array(self.shape[1:])[:, None]
        inside = ((cells >= 0) & (cells < sides)).all(axis=0)
        if not inside.all() and self._world.settings.edges == "open":
            notify_once("Scent that is laid beyond world.size is lost. Raise that, or add edges.")
        levels = levels.copy()
        added = (np.nan_to_num(amounts[inside]) / self._cell**self._world.dimensions).clip(0, 1e12)
        np.add.at(levels[self._number(scent)], tuple(cells[:, inside]), added.astype(np.float32))
        return levels

    def levels_at(self, levels: Floats, scent: str, points: Floats) -> Floats:
        """(n,) the level at (n, 3) points, interpolated between cells."""
        from scipy.ndimage import map_coordinates

        mode = "grid-wrap" if self._world.period else "grid-constant"
        return map_coordinates(
            levels[self._number(scent)], self._in_cells(points), order=1, mode=mode
        )

    def spread_and_fade(self, levels: Floats, dt: float) -> Floats:
        """The levels after a tick's spreading and fading."""
        result = np.empty_like(levels)
        for level, scent, aged in zip(levels, self._scents, result, strict=True):
            level = self._spread(level, scent.spread * dt / self._cell**2)
            np.multiply(level, self._open * 0.5 ** (dt / scent.half_life), out=aged)
        result[result < _FAINTEST] = 0
        return result

    def _spread(self, level: Floats, flow: float) -> Floats:
        """One scent's level after diffusion. `flow` is its coefficient, in cells² a tick."""
        if flow > _MOST_STEPPED:
            from scipy.ndimage import gaussian_filter

            width = min(math.sqrt(2 * flow), max(self.shape[1:]))  # Then it is even anyway.
            mode = "wrap" if self._world.period else "reflect"
            return gaussian_filter(level, width * self._world.free, mode=mode, truncate=6)
        # An explicit step is stable, and smooth, while it moves at most a quarter each way.
        steps = math.ceil(4 * flow)
        axes = np.flatnonzero(self._world.free).tolist()
        for _ in range(steps):
            for axis in axes:
                level = self._diffused(level, axis, flow / steps)
        return level

    def _diffused(self, level: Floats, axis: int, share: float) -> Floats:
        """The level once each cell has passed a share of its own each way along an axis."""
        result = level * (1 - 2 * share)
        along, moved = result.swapaxes(0, axis), (level * share).swapaxes(0, axis)
        along[1:] += moved[:-1]
        along[:-1] += moved[1:]
        if self._world.period:
            along[0] += moved[-1]
            along[-1] += moved[0]
        else:  # What would leave the grid stays.
            along[0] += moved[0]
            along[-1] += moved[-1]
        return result
