"""The simulation, and what can be done to it between ticks."""

import math
from collections.abc import Callable
from contextlib import suppress
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from orndroids.base.columns import FRAME_COLUMNS
from orndroids.base.errors import InputError, OrndroidsError, suggest
from orndroids.base.frame import Floats, Frame, Vector
from orndroids.base.look import Look, Room
from orndroids.base.settings import MAX_LENGTH
from orndroids.orns.data import GlobalState, Tick, VisitorHead
from orndroids.orns.group import VARIABLE, Group
from orndroids.orns.table import Orns
from orndroids.orns.traits import OWN_TRAIT
from orndroids.scene import Scene, load_scene
from orndroids.scene.inputs import check_models
from orndroids.senses.expressions import filled
from orndroids.simulation import population
from orndroids.simulation.inspection import Inspection, Orn, inspect, rules_in_force
from orndroids.simulation.model import VARYING, Director, Model, trait_key
from orndroids.simulation.snapshot import Snapshot
from orndroids.simulation.step import run_tick

# Making a Frame from the state.


def frame_of(director: Director, model: Model, now: Tick, shared: bool = False) -> Frame:
    """The state as arrays of its own in order of id, or `shared` with it and in its own order."""
    orns, constants = now.orns, model.constants
    everyone = Group(now, orns.rows_of() if shared else orns.by_id())
    columns: dict[str, Any] = {
        name: orns[column] if shared else everyone.get(column)
        for name, column in orns.columns.items()
        if column.exported
    }
    core = {column.name: columns.pop(column.name) for column in FRAME_COLUMNS}
    if not np.array_equal(model.name_of_state, np.arange(len(model.name_of_state))):
        core["state"] = model.name_of_state.take(core["state"])
    captions = [filled(director.schedule.caption_at(now.time), everyone)]
    captions += [caption.shown(everyone) for caption in model.scene.captions]
    stage = director.stage_at(now.time)
    return Frame(
        **core,
        state_names=model.state_names,
        tick=now.state.tick,
        time=now.time,
        stage=stage,
        food=constants.food[now.state.ripe_at <= now.time],
        extra=_extra(columns, model, now, everyone, stage.look),
        scents=dict(zip(constants.scents.names, now.state.scents.copy(), strict=True)),
        captions=tuple(filter(None, captions)),
    )


def _extra(
    exported: dict[str, np.ndarray], model: Model, now: Tick, everyone: Group, look: Look
) -> dict[str, np.ndarray]:
    """Exported columns, the scene's variables, individual traits and what Orns are coloured by."""
    extra = exported | {name: everyone.recall(name) for name in model.scene.variables}
    for key in now.trait_table.individual_keys(now.orns):
        extra[key] = everyone.trait(*key.split("."))
    if look.colours_by_number and (name := look.colour_by) not in extra:
        dotted = trait_key(name)
        extra[name] = everyone.trait(*dotted.split(".")) if dotted else everyone.sense(name)
    return extra


def _loaded(scene: Scene | str | Path, since: Scene | None = None) -> Scene:
    if isinstance(scene, str | PathLike):
        return load_scene(scene)
    if not isinstance(scene, Scene):
        raise InputError(
            f"Give a Scene, a preset's name or a path, not {type(scene).__name__}. "
            "Scene(**keys) makes a scene, and sim.scene.changed({key: value}) changes one."
        )
    check_models(scene.stage, since.stage if since else None)
    return scene


def _with_count_of(frame: Frame, scene: Scene) -> Scene:
    if not isinstance(frame, Frame):
        raise InputError(f"start must be one frame, such as tracks[0], not {type(frame).__name__}.")
    if not (count := len(frame.id)):
        raise InputError("Nobody is in this frame. Start from another.")
    for name in ("position", "velocity"):
        _numbers(f"The frame's {name}", getattr(frame, name), (count, 3))
    return scene if count == scene.numB else scene.changed({"numB": count})


class Simulation:
    """A scene in motion. `scene` may also be a preset's name or a file's path.

    With `start`, a frame of tracks or of a recording, its Orns are that frame's individuals.

    Every change is made to a copy of the state, which replaces it when it is whole. So an
    interrupt or an exception leaves the simulation as it was after its last full tick. An
    exception also spends that tick's event, which might otherwise fail every later step.
    """

    _director: Director
    _model: Model  # The director's, for the present time.
    _now: Tick  # Frozen.
    _open: Tick | None = None  # The copy that is being changed.
    _watched: int | None = None
    _forces: dict[str, Floats]  # On the watched Orn, in the last tick.

    def __init__(self, scene: Scene | str | Path = "default", start: Frame | None = None) -> None:
        scene = _loaded(scene) if start is None else _with_count_of(start, _loaded(scene))
        self._director, self._forces = Director(scene), {}
        self._model = model = self._director.model_at(0)
        state = GlobalState(
            ripe_at=np.zeros(len(model.constants.food)), scents=model.constants.scents.blank()
        )
        self._now = Tick(model.constants, Orns(), state)
        self._change(lambda tick: population.populate(self._model, tick))
        if start is not None:
            self._change(lambda tick: population.take_places(self._model, tick, start))
        self._direct(-math.inf)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self)._resumed, (self.snapshot(),)

    def _change(self, work: Callable[[Tick], Any], model: Model | None = None) -> Any:
        """Do `work` on a copy of the state, perhaps under a new model, and then keep the copy."""
        if self._open is not None:  # A plugin is calling us from within a tick.
            return work(self._open)
        now = self._now
        try:
            self._open = (now.under(model.constants) if model else now).begin()
            result = work(self._open)
            self._now, self._model = self._open.finish(), model or self._model
        finally:
            self._open = None
        return result

    def _refuse_within_tick(self, method: str) -> None:
        if self._open is not None:
            raise InputError(f"sim.{method} cannot be called within a tick. Call it between steps.")

    @property
    def scene(self) -> Scene:
        """As it was given, whatever its timeline has since done."""
        return self._director.scene

    @property
    def room(self) -> Room:
        """The scene's `[room]`, as its timeline now has it."""
        return self._model.scene.room

    @property
    def tick(self) -> int:
        return self._now.state.tick

    @property
    def time(self) -> float:
        """Simulated seconds since the start."""
        return self._now.time

    def step(self, ticks: int = 1) -> None:
        """Advance by whole ticks, each `1 / scene.tick_rate` seconds long."""
        if not isinstance(ticks, (int, Integral)) or ticks < 0:
            raise InputError(f"step needs a whole number of ticks, 0 or more, not {ticks!r}.")
        self._refuse_within_tick("step")
        try:
            for _ in range(ticks):
                self._step()
        except Exception:
            self._set(events=self._now.state.events[1:])
            raise

    def _step(self) -> None:
        now, model = self._now, self._model
        try:
            self._forces = self._change(self._run_tick)
            self._direct(now.time)
        except BaseException:
            self._now, self._model = now, model
            raise

    def _direct(self, since: float) -> None:
        """Do what the timeline has for the present time, and has had `since` an earlier one."""
        if not self._director.schedule.cues:
            return
        old, new = self._model, self._director.model_at(self.time)
        if new is not old:
            self._change(lambda tick: population.ease_over(old, new, tick), new)
        for cue in self._director.schedule.due(since, self.time):
            if cue.scatter:
                self.scatter()
            if cue.send:
                self.send(cue.send)

    def _run_tick(self, tick: Tick) -> dict[str, Floats]:
        return run_tick(self._model, tick, self._watched)

    # Looking.

    def frame(self) -> Frame:
        """This instant, as arrays of its own with a row per Orn, in order of id."""
        return frame_of(self._director, self._model, self._now)

    def shared_frame(self) -> Frame:
        """The same with no copying, for drawing. Its rows are in no order, and are only to read."""
        return frame_of(self._director, self._model, self._now, shared=True)

    def trait(self, section: str, key: str) -> np.ndarray:
        """(N,) each Orn's value in force of a setting, in a frame's order."""
        dotted = trait_key(f"{section}.{key}") or f"{section}.{key}"
        return _everyone(self._now).trait(*dotted.split(".", 1))

    def variable(self, name: str) -> Any:
        """(N,) each Orn's value of a variable, in a frame's order; or a global's one value."""
        everyone = _everyone(self._now)
        if name in everyone.globals:
            return everyone.globals[name]
        if name not in self.scene.variables and VARIABLE.of(name).name not in self._now.orns.arrays:
            known = [*self.scene.variables, *self.scene.globals]
            raise InputError(f'There is no variable "{name}". {suggest(name, known)}')
        return everyone.recall(name)

    def orn(self, id: int) -> Orn:
        """A live view of the Orn with this id."""
        return Orn(lambda: (self._model, self._now), self._change, id)

    def watch(self, id: int | None) -> None:
        """Record the forces on one Orn from the next tick on, for `inspect`."""
        if not (id is None or isinstance(id, Integral)):
            raise InputError(f"watch needs an Orn's id or None, not {id!r}.")
        self._watched, self._forces = id, {}

    def inspect(self) -> Inspection | None:
        """Why the watched Orn does what it does. None if there is none, or it has died."""
        row = self._now.orns.row_of(self._watched)
        return None if row is None else inspect(self._model, self._now, row, self._forces)

    def rules_in_force(self) -> frozenset[str]:
        """The names of the rules that steer any Orn at this instant."""
        return rules_in_force(self._model, self._now)

    def _repr_png_(self) -> bytes | None:
        """A notebook shows a simulation as its picture, where there is OpenGL to draw it."""
        from orndroids.render.presenter import png_of

        try:
            return png_of(self.frame())
        except OrndroidsError:
            return None

    # Changing.

    def scatter(self) -> None:
        """Draw new positions and velocities, and reset the scene's variables and scents."""
        self._change(lambda tick: population.scatter_all(self._model, tick))

    def place(self, position: ArrayLike | None = None, velocity: ArrayLike | None = None) -> None:
        """Set every Orn's position, velocity or both, from (N, 3) arrays in a frame's order."""
        shape = len(self._now.orns), 3
        given = {"position": position, "velocity": velocity}
        arrays = {name: _numbers(name, a, shape) for name, a in given.items() if a is not None}
        self._change(lambda tick: population.place(self._model, tick, **arrays))

    def set_trait(self, section: str, key: str, values: ArrayLike | None) -> None:
        """Give each Orn its own value of a setting, from (N,) in a frame's order, or all one.

        It outlasts changes to the scene, until it is cleared with None.
        """
        if (dotted := trait_key(f"{section}.{key}")) not in VARYING:
            fix = suggest(f"{section}.{key}", VARYING)
            raise InputError(f"{section}.{key} cannot differ from Orn to Orn. {fix}")
        array = np.nan if values is None else self._for_each(dotted, values, *VARYING[dotted])
        self._change(lambda tick: _everyone(tick).set(OWN_TRAIT.of(dotted), array))

    def set_variable(self, name: str, values: ArrayLike) -> None:
        """Set a variable from (N,) values in a frame's order, or one for all; or set a global."""
        self.variable(name)  # Refuses a name that is not in use.
        array = self._for_each(name, values, -np.inf, np.inf)
        if name not in self.scene.globals:
            self._change(lambda tick: _everyone(tick).remember(name, array))
        elif array.ndim:
            raise InputError(f'"{name}" is a global, so give it one number.')
        else:
            self._change(lambda tick: _everyone(tick).set_global(name, float(array)))

    def _for_each(self, name: str, values: ArrayLike, least: float, most: float) -> np.ndarray:
        shape = () if np.isscalar(values) else (len(self._now.orns),)
        return _numbers(name, values, shape, least, most)

    def send(self, event: str) -> None:
        """Send an event to every brain. Events arrive in order, one to a tick."""
        self._set(events=(*(self._open or self._now).state.events, str(event)))

    def beckon(self, point: ArrayLike | None, threat: bool = False) -> None:
        """Hold the cursor at a point as a lure, or as a threat, until called with None."""
        self._set_cursor(point, "idle" if point is None else "threat" if threat else "lure")

    def hover(self, point: ArrayLike | None) -> None:
        """Put the cursor at a point, neither luring nor threatening, or with None take it away."""
        self._set_cursor(point, "idle")

    def visit(self, point: ArrayLike | None, radius: float = 1.0) -> None:
        """Hold a visitor's head at a point, until called with None. Orns keep `radius` clear."""
        before, head = (self._open or self._now).state.visitor, None
        if point is not None:
            place, radius = _point(point), float(_numbers("The radius", radius, (), 0))
            head = before or VisitorHead(place, radius, place)
            head = head._replace(position=place, radius=radius)
        if head != before:
            self._set(visitor=head)

    def _set_cursor(self, point: ArrayLike | None, mode: str) -> None:
        point = None if point is None else _point(point)
        state = (self._open or self._now).state
        if (point, mode) != (state.cursor, state.cursor_mode):
            self._set(cursor=point, cursor_mode=mode)

    def _set(self, **fields: Any) -> None:
        self._change(lambda tick: vars(tick.state).update(fields))

    def apply(self, scene: Scene | str | Path) -> None:
        """Change to another scene in mid-flight, keeping the Orns that it has room for."""
        self._refuse_within_tick("apply")
        director = Director(_loaded(scene, self.scene))
        old, new = self._model, director.model_at(self.time)
        self._change(lambda tick: population.carry_over(old, new, tick), new)
        self._director, self._forces = director, {}

    # Keeping.

    def snapshot(self) -> Snapshot:
        """The whole state, for `restore`. It shares the simulation's frozen arrays."""
        return Snapshot(self.scene, self._now.orns, self._now.state)

    def restore(self, snapshot: Snapshot) -> None:
        """Go back to a snapshot, and to its scene."""
        self._refuse_within_tick("restore")
        if not isinstance(snapshot, Snapshot):
            raise InputError("restore takes what snapshot() gave. For a file, use Simulation.load.")
        same = hasattr(self, "_model") and snapshot.scene is self.scene
        director = self._director if same else Director(snapshot.scene)
        model = director.model_at(snapshot.time)
        self._now = Tick(model.constants, snapshot.orns.freeze(), snapshot.state)
        self._director, self._model, self._forces = director, model, {}

    def save(self, path: str | Path) -> None:
        """Write a snapshot, which `load` resumes bit for bit on the same machine."""
        self.snapshot().write(Path(path))

    @classmethod
    def load(cls, path: str | Path) -> "Simulation":
        """Resume a saved simulation."""
        return cls._resumed(Snapshot.read(Path(path)))

    @classmethod
    def _resumed(cls, snapshot: Snapshot) -> "Simulation":
        simulation = cls.__new__(cls)
        simulation.restore(snapshot)
        return simulation


def _everyone(tick: Tick) -> Group:
    return Group(tick, tick.orns.by_id())


def _point(given: ArrayLike) -> Vector:
    with suppress(ValueError, TypeError):  # A ray that misses gives no finite point.
        given = np.clip(np.nan_to_num(given), -MAX_LENGTH, MAX_LENGTH)
    return tuple(_numbers("The point", given, (3,)).tolist())


def _numbers(
    name: str,
    given: ArrayLike,
    shape: tuple[int, ...],
    least: float = -MAX_LENGTH,
    most: float = MAX_LENGTH,
) -> np.ndarray:
    try:
        array = np.asarray(given)
    except ValueError:  # Its rows differ in length.
        array = np.zeros(0)
    if array.shape != shape:
        raise InputError(f"{name} must have shape {shape}, not {array.shape}.")
    if array.dtype.kind not in "biuf" or not ((array >= least) & (array <= most)).all():
        raise InputError(f"{name} must be numbers from {least:,.10g} to {most:,.10g}.")
    return array
