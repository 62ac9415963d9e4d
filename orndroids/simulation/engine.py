"""The simulation: its state, its tick, and what can be done to it between ticks."""

from copy import deepcopy
from numbers import Integral
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from orndroids.core.errors import InputError, OrndroidsError
from orndroids.core.frame import Floats, Frame
from orndroids.core.orns import Orns
from orndroids.core.settings import MAX_LENGTH
from orndroids.kernels import moving
from orndroids.kernels.grid import sort_into_tubes
from orndroids.kernels.threads import share
from orndroids.scene import Scene, load_scene
from orndroids.sensors import sounds
from orndroids.sensors.surroundings import Circumstances
from orndroids.simulation import population
from orndroids.simulation.inspection import Inspection, Orn, inspect
from orndroids.simulation.plan import Plan
from orndroids.simulation.snapshot import Snapshot
from orndroids.steering.behaviour import Stack
from orndroids.steering.goals import Flee, Seek
from orndroids.steering.group import Group

_TICKS_BETWEEN_SORTS = 64
_WORTH_SORTING = 2000  # Fewer Orns than this fit the processor's cache in any order.


def _loaded(scene: Scene | str | Path) -> Scene:
    return scene if isinstance(scene, Scene) else load_scene(scene)


class Simulation:
    """A scene in motion. `scene` may also be a preset's name or a file's path."""

    def __init__(self, scene: Scene | str | Path = "default") -> None:
        scene = _loaded(scene)
        self._bind(scene, Orns(), Circumstances(ripe_at=np.zeros(scene.food.count)))
        population.scatter(self._plan, population.deal(self._plan))
        self._settle_in()

    def _bind(self, scene: Scene, orns: Orns, now: Circumstances) -> None:
        self._orns, self._now, self._plan = orns, now, Plan(scene, orns, now)
        self._watched: int | None = getattr(self, "_watched", None)
        self._forces_on_watched: dict[str, Floats] = {}

    @property
    def scene(self) -> Scene:
        return self._plan.scene

    @property
    def tick(self) -> int:
        return self._now.tick

    @property
    def time(self) -> float:
        """Simulated seconds since the start."""
        return self._plan.around.time

    # The tick.

    def step(self, ticks: int = 1) -> None:
        """Advance by whole ticks, each `1 / scene.tick_rate` seconds long."""
        if not isinstance(ticks, Integral) or ticks < 0:
            raise InputError(f"step needs a whole number of ticks, 0 or more, not {ticks!r}.")
        for _ in range(ticks):
            if len(self._orns):
                self._sense()
                groups = self._decide()
                forces = self._steer(groups)
                self._move(forces)
                self._settle()
            self._now.tick += 1
            self._plan.around.forget()

    def _sense(self) -> None:
        """Set out what there is to be sensed. Each sense is worked out when first asked for."""
        around, now = self._plan.around, self._now
        if now.tick % _TICKS_BETWEEN_SORTS == _TICKS_BETWEEN_SORTS - 1:
            self._sort_rows()
        self._plan.follow_ramps()
        around.event = now.events.pop(0) if now.events else None
        row = None if self._watched is None else self._orns.row_of(self._watched)
        around.watched_row = -1 if row is None else row

    def _decide(self) -> list[tuple[Stack, Group]]:
        for mind in self._plan.minds:
            mind.decide()
        groups = [pair for mind in self._plan.minds for pair in mind.groups()]
        for slot, group in groups:
            slot.state.update(group)
        return [(slot.stack, group) for slot, group in groups]

    def _steer(self, groups: list[tuple[Stack, Group]]) -> Floats:
        forces, self._forces_on_watched = None, {}
        for stack, group in groups:
            if self._now.hand is not None:
                point, threat = self._now.hand
                reach = 0.45 * self._plan.world.radius
                hand = Flee(target=point, within=reach, weight=5) if threat else Seek(target=point)
                stack = Stack([*stack.behaviours, hand])
            forces = stack.steer(group, forces, self._forces_on_watched)
        assert forces is not None  # Every Orn is in some group.
        return forces

    def _move(self, forces: Floats) -> None:
        orns, around, world = self._orns, self._plan.around, self._plan.world
        if "standing" in orns.columns:
            forces[orns.columns.pop("standing")] = 0
        before = orns.position.copy() if len(world.solids) else None
        share(
            moving.move,
            len(orns),
            *(orns.position, orns.velocity, orns.heading, orns.acceleration, orns.tribe, orns.id),
            *(forces, around.table, world.record, around.stream("noise")),
        )
        if before is not None:
            world.keep_out(orns, before)

    def _settle(self) -> None:
        around, now = self._plan.around, self._now
        if len(self._plan.ecology.settle()):
            self._wake()
        if len(now.sounds) or len(now.calls):
            now.sounds = sounds.faded(np.vstack([now.sounds, now.calls]), around.dt)
            now.calls = sounds.SILENCE

    def _sort_rows(self) -> None:
        """Put neighbours in space side by side in memory."""
        if len(self._orns) >= _WORTH_SORTING:
            radius = self._plan.around.neighbours.usual_radius(self._orns)
            by_x = np.argsort(self._orns.position[:, 0])
            position, period = self._orns.position.take(by_x, axis=0), self._plan.world.period
            self._orns.keep(by_x.take(sort_into_tubes(position, radius, period).order))
        self._plan.around.forget()

    def _wake(self) -> None:
        self._plan.around.forget()
        for mind in self._plan.minds:
            mind.wake()

    def _settle_in(self) -> None:
        """Make Orns that were just put somewhere ready for the next tick."""
        population.fit_to_world(self._plan)
        if len(self._plan.world.solids):
            self._plan.world.keep_out(self._orns, self._orns.position.copy())
        self._sort_rows()
        self._wake()

    # Looking.

    def frame(self) -> Frame:
        """This instant, as arrays of its own with a row per Orn, in order of id."""
        orns, plan, rows = self._orns, self._plan, self._orns.by_id()
        names = ("position", "velocity", "heading", "acceleration", "tribe", "id")
        return Frame(
            **{name: orns.columns[name].take(rows, axis=0) for name in names},
            state=plan.name_of_slot.take(orns.state.take(rows)),
            state_names=plan.state_names,
            tick=self.tick,
            time=self.time,
            stage=plan.scene.stage,
            food=plan.around.food[self._now.ripe_at <= self.time],
        )

    def orn(self, id: int) -> Orn:
        """A live view of the Orn with this id."""
        return Orn(lambda: self._plan, id)

    def watch(self, id: int | None) -> None:
        """Record the forces on one Orn from the next tick on, for `inspect`."""
        self._watched, self._forces_on_watched = id, {}

    def inspect(self) -> Inspection | None:
        """Why the watched Orn does what it does. None if there is none, or it has died."""
        row = None if self._watched is None else self._orns.row_of(self._watched)
        return None if row is None else inspect(self._plan, row, self._forces_on_watched)

    def _repr_png_(self) -> bytes | None:
        """A notebook shows a simulation as its picture, where there is OpenGL to draw it."""
        from orndroids.render.still import png_of

        try:
            return png_of(self.frame())
        except OrndroidsError:
            return None

    # Changing.

    def scatter(self) -> None:
        """Draw new positions and velocities, as at the start."""
        self._now.scatters += 1
        population.scatter(self._plan, np.arange(len(self._orns)))
        self._settle_in()

    def place(self, position: ArrayLike | None = None, velocity: ArrayLike | None = None) -> None:
        """Set every Orn's position, velocity or both, from (N, 3) arrays in a frame's order."""
        everyone = Group(self._plan.around, self._orns.by_id())
        given = {"position": position, "velocity": velocity}
        arrays = {name: np.asarray(a) for name, a in given.items() if a is not None}
        for name, array in arrays.items():
            if array.shape != (len(everyone), 3):
                raise InputError(f"{name} must have shape ({len(everyone)}, 3), not {array.shape}.")
            if array.dtype.kind not in "iuf" or not (np.abs(array) <= MAX_LENGTH).all():
                raise InputError(f"{name} must be numbers within ±{MAX_LENGTH:,.0f}.")
        if "position" in arrays:
            self._orns.position[everyone.rows] = arrays["position"]
        if "velocity" in arrays:
            everyone.heading = arrays["velocity"]
            everyone.velocity = arrays["velocity"]
            if "wander" in self._orns.columns:
                self._orns.columns["wander"][:] = 0
        self._settle_in()

    def send(self, event: str) -> None:
        """Send an event to every brain. Events arrive in order, one to a tick."""
        self._now.events.append(str(event))

    def beckon(self, point: ArrayLike | None, threat: bool = False) -> None:
        """Lure everyone to a point, or scare them from it, until called with None."""
        if point is None:
            self._now.hand = None
        else:
            x, y, z = np.clip(np.nan_to_num(point), -MAX_LENGTH, MAX_LENGTH).tolist()
            self._now.hand = (x, y, z), threat

    def apply(self, scene: Scene | str | Path) -> None:
        """Change to another scene in mid-flight, keeping the Orns that it has room for."""
        old, now, scene = self._plan, self._now, _loaded(scene)
        if scene.tick_rate != old.scene.tick_rate:
            now.time_base = (self.tick, self.time)
        if scene.food.count != len(now.ripe_at):
            now.ripe_at = np.zeros(scene.food.count)
        self._bind(scene, self._orns, now)
        population.carry_over(old, self._plan)
        if scene.counts != old.scene.counts:
            population.scatter(self._plan, population.deal(self._plan))
            self._settle_in()
        self._wake()

    # Keeping.

    def snapshot(self) -> Snapshot:
        """The whole state, for `restore`."""
        columns, now = deepcopy((self._orns.columns, self._now))
        return Snapshot(self.scene, self._orns.next_id, columns, now)

    def restore(self, snapshot: Snapshot) -> None:
        """Go back to a snapshot, and to its scene."""
        orns = Orns(deepcopy(snapshot.columns), snapshot.next_id)
        self._bind(snapshot.scene, orns, deepcopy(snapshot.now))

    def save(self, path: str | Path) -> None:
        """Write a snapshot, which `load` resumes bit for bit on the same machine."""
        self.snapshot().write(Path(path))

    @classmethod
    def load(cls, path: str | Path) -> "Simulation":
        """Resume a saved simulation."""
        simulation = cls.__new__(cls)
        simulation.restore(Snapshot.read(Path(path)))
        return simulation
