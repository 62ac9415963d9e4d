"""The Simulation: a model and its data, and all that users can do to them between ticks."""

import io
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from orndroids.base.errors import InputError, OrndroidsError, suggest
from orndroids.base.frame import Floats, Frame, Integers
from orndroids.base.look import Room
from orndroids.brains.actions import read_variable, write_variable
from orndroids.orns.data import Data, Scratch, VisitorHead
from orndroids.orns.group import VARIABLE, Group, everyone_by_id
from orndroids.orns.requests import VITALS, newcomer_rows, tribe_number
from orndroids.orns.table import OWN_TRAIT
from orndroids.scene import Scene
from orndroids.senses.expressions import evaluate, read_expression
from orndroids.simulation import carrying, population, turnover
from orndroids.simulation.arguments import (
    as_numbers,
    as_point,
    as_scene,
    as_vectors,
    rows_of_ids,
    with_count_of,
)
from orndroids.simulation.inspection import Inspection, Orn, frame_of, inspect, rules_in_force
from orndroids.simulation.model import VARYING, Model, compile_scene, model_at, trait_key
from orndroids.simulation.snapshot import Snapshot
from orndroids.simulation.step import assign_first_states, step

_Result = TypeVar("_Result")


class Simulation:
    """A scene in motion.

    Arrays of N values have one for each living Orn, in order of id, as a frame does. An interrupt
    or an exception leaves the simulation as it was after its last whole tick.

    Parameters
    ----------
    scene : Scene, str or Path
        A scene, a preset's name, or the path of a scene's file.
    start : Frame, optional
        A frame of tracks or of a recording, whose individuals become the Orns.

    Examples
    --------
    >>> sim = Simulation("classic")
    >>> sim.step(60)
    >>> sim.time, sim.frame().position.shape
    (1.0, (25, 3))
    """

    _data: Data  # Frozen. Its model is the one for the present time.
    _open: Data | None = None  # The copy that is being changed.
    _start: Frame | None = None  # The frame whose individuals it began with.
    _watched: int | None = None
    _forces: dict[str, Floats]  # On the watched Orn, in the last tick.

    def __init__(self, scene: Scene | str | Path = "default", start: Frame | None = None) -> None:
        scene = as_scene(scene)
        if start is not None:
            scene = with_count_of(start, scene)
            kept = "id", "tribe", "position", "velocity", "heading"  # The caller may change these.
            self._start = replace(start, **{name: getattr(start, name).copy() for name in kept})
        self._begin(scene)

    def _begin(self, scene: Scene) -> None:
        self._data, self._forces = population.make_data(compile_scene(scene)), {}
        if self._start is not None and len(self._start.id) == scene.numB:
            self._change(population.take_places, self._start)
        self._follow_timeline(since=-math.inf)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self)._resumed, (self.snapshot(),)

    @property
    def scene(self) -> Scene:
        """The scene as it was given, whatever its timeline has since done."""
        return self._data.model.source.scene

    @property
    def room(self) -> Room:
        """The scene's `[room]`, as its timeline now has it."""
        return self._data.model.scene.room

    @property
    def tick(self) -> int:
        """Ticks since the start."""
        return self._data.state.tick

    @property
    def time(self) -> float:
        """Simulated seconds since the start."""
        return self._data.time

    # Stepping.

    def step(self, ticks: int = 1) -> None:
        """Advance by a whole number of `ticks`, each `1 / scene.tick_rate` seconds long.

        An exception undoes its tick, but spends that tick's event, which might otherwise fail
        every later step.

        Examples
        --------
        >>> sim.step(round(2 * sim.scene.tick_rate))  # two seconds
        """
        if not isinstance(ticks, (int, Integral)) or ticks < 0:
            raise InputError(f"step needs a whole number of ticks, 0 or more, not {ticks!r}.")
        self._refuse_within_tick("step")
        for _ in range(ticks):
            before = self._data
            try:
                self._forces = self._change(step, self._watched)
                if before.model.schedule.acts:
                    self._follow_timeline(since=before.time)
            except BaseException as error:
                self._data = before
                if isinstance(error, Exception):
                    self._set_state(events=before.state.events[1:])
                raise

    def restart(self, seed: int | None = None) -> None:
        """Begin again at time 0, exactly as a new Simulation of its present scene would.

        Parameters
        ----------
        seed : int, optional
            A new seed for the scene. Omitted, the same flight begins again.

        Examples
        --------
        >>> sim.step(10)
        >>> sim.restart(seed=7)
        >>> sim.tick, sim.scene.seed
        (0, 7)
        """
        self._refuse_within_tick("restart")
        before = self._data
        try:
            self._begin(self.scene if seed is None else self.scene.changed({"seed": seed}))
        except BaseException:
            self._data = before
            raise

    def _follow_timeline(self, since: float) -> None:
        """Take the timeline's values for the present, and do the cues that have come due."""
        old = self._data.model
        new = model_at(old, self.time)
        if new.scene is not old.scene:
            self._change(carrying.carry_over_if_needed, old, model=new)
        elif new is not old:
            self._data = self._data.with_model(new)
        for cue in new.schedule.due(since, self.time):
            if cue.scatter:
                self.scatter()
            if cue.send:
                self.send(cue.send)

    def _change(
        self, work: Callable[..., _Result], *arguments: Any, model: Model | None = None
    ) -> _Result:
        """Do `work(model, data, *arguments)` on a copy of the data, and then keep the copy."""
        if self._open is not None:  # A plugin is calling us from within a tick.
            return work(self._open.model, self._open, *arguments)
        data = self._data.with_model(model) if model else self._data
        try:
            self._open = data = data.copy()
            result = work(data.model, data, *arguments)
            self._data = data.freeze()
        finally:
            self._open = None
        return result

    def _change_everyone(self, work: Callable[[Group], None]) -> None:
        self._change(lambda model, data: work(everyone_by_id(data)))

    def _set_state(self, **fields: Any) -> None:
        self._change(lambda model, data: vars(data.state).update(fields))

    def _refuse_within_tick(self, method: str) -> None:
        if self._open is not None:
            other = f", or use group.{method}" if hasattr(Group, method) else ""
            fix = f"Call it between steps{other}."
            raise InputError(f"sim.{method} cannot be called within a tick. {fix}")

    # Looking.

    def frame(self) -> Frame:
        """This instant, as arrays of its own with a row for each Orn, in order of id.

        Examples
        --------
        >>> np.bincount(sim.frame().tribe).tolist()
        [9, 8, 8]
        """
        return frame_of(self._data)

    def shared_frame(self) -> Frame:
        """This instant with no copying, for drawing. Its rows are in no order. Only read them.

        Later ticks never change its arrays.

        Examples
        --------
        >>> centre = sim.shared_frame().position.mean(axis=0)
        """
        return frame_of(self._data, shared=True)

    def trait(self, section: str, key: str) -> np.ndarray:
        """(N,) each Orn's value in force of the setting `key` in the table `section`.

        A state's override hides an Orn's own value. A length is `("body", "length")`.

        Examples
        --------
        >>> float(sim.trait("cohesion", "weight")[0])
        5.0
        """
        dotted = trait_key(f"{section}.{key}") or f"{section}.{key}"
        return everyone_by_id(self._data).trait(*dotted.split(".", 1))

    def variable(self, name: str) -> np.ndarray | float:
        """The values of a variable or a global.

        Parameters
        ----------
        name : str
            One of the scene's `variables` or `globals`, a name given to `Group.remember`,
            "health" or "hunger".

        Returns
        -------
        (N,) or (N, width) floats for a variable, or one float for a global

        Examples
        --------
        >>> Simulation(Scene(numB=5, variables={"load": 2})).variable("load").tolist()
        [2.0, 2.0, 2.0, 2.0, 2.0]
        """
        group = everyone_by_id(self._data)
        if name in group.globals:
            return group.globals[name]
        if self._is_vital(name):
            return read_variable(group, name)
        if name not in self.scene.variables and VARIABLE.of(name) not in self._data.orns:
            known = [*self.scene.variables, *self.scene.globals, *VITALS]
            raise InputError(f'There is no variable "{name}". {suggest(name, known)}')
        return group.recall(name)

    def _is_vital(self, name: str) -> bool:
        """Whether a name means health or hunger, and not what a plugin remembers under it."""
        return name in VITALS and VARIABLE.of(name) not in self._data.orns

    def sense(self, expression: str) -> np.ndarray:
        """(N,) each Orn's value of an `expression`, or of a sensor. A condition gives truth values.

        Examples
        --------
        >>> int(sim.sense("is_tribe_1 and speed < 100").sum())
        9
        """
        if not isinstance(expression, str):
            raise InputError(f'sense takes text, such as "hunger > 0.5", not {expression!r}.')
        try:
            read_expression(expression)
        except ValueError as error:
            raise InputError(f"sense: {error}") from None
        return np.array(evaluate(expression, everyone_by_id(self._data)))

    def orn(self, id: int) -> Orn:
        """A live view of the Orn with this `id`.

        Examples
        --------
        >>> sim.orn(3)
        <Orn 3: tribe 0, flocking>
        """
        return Orn(lambda: self._data, self._change, id)

    def watch(self, id: int | None) -> None:
        """Record the forces on the Orn with this `id`, or on none, from the next tick on.

        Examples
        --------
        >>> sim.watch(3)
        >>> sim.step()
        >>> sim.inspect().forces["cohesion"].shape
        (3,)
        """
        if not (id is None or isinstance(id, Integral)):
            raise InputError(f"watch needs an Orn's id or None, not {id!r}.")
        self._watched, self._forces = id, {}

    def inspect(self) -> Inspection | None:
        """Why the Orn given to `watch` does what it does. None if there is none, or it has died.

        Examples
        --------
        >>> sim.watch(3)
        >>> sim.inspect().state
        'flocking'
        """
        row = self._data.orns.row_of(self._watched)
        return None if row is None else inspect(self._data, row, self._forces)

    def rules_in_force(self) -> frozenset[str]:
        """The names of the rules that steer any Orn at this instant.

        Examples
        --------
        >>> "alignment" in sim.rules_in_force()
        True
        """
        return rules_in_force(self._data)

    def _repr_png_(self) -> bytes | None:
        """A notebook shows a simulation as its picture, where there is OpenGL to draw it."""
        from orndroids.render.stills import draw_still

        file = io.BytesIO()
        try:
            draw_still(self.shared_frame(), (800, 450)).save(file, "PNG")
        except OrndroidsError:
            return None
        return file.getvalue()

    # Changing the Orns.

    def scatter(self) -> None:
        """Do what a click does: draw new positions and velocities, and reset variables and scents.

        Examples
        --------
        >>> sim.scatter()
        """
        self._change(population.scatter_all)

    def place(self, position: ArrayLike | None = None, velocity: ArrayLike | None = None) -> None:
        """Set every Orn's position, velocity or both. Any that is inside an obstacle is lifted out.

        Parameters
        ----------
        position : (N, 3) floats, optional
            In units.
        velocity : (N, 3) floats, optional
            In units/s. Headings turn to match.

        Examples
        --------
        >>> sim.place(velocity=np.tile([4, 0, 0], (25, 1)))
        """
        shape = len(self._data.orns), 3
        positions = None if position is None else as_numbers("position", position, shape)
        velocities = None if velocity is None else as_numbers("velocity", velocity, shape)
        self._change(population.place, positions, velocities)

    def spawn(
        self,
        tribe: str | int,
        position: ArrayLike,
        velocity: ArrayLike | None = None,
        variables: Mapping[str, ArrayLike] | None = None,
    ) -> Integers:
        """Add an Orn at each position, within `life.max_population` if the scene sets that.

        Parameters
        ----------
        tribe : str or int
            Its name or number.
        position : (n, 3) or (3,) floats
            In units. Any that is inside an obstacle is lifted out.
        velocity : (n, 3) or (3,) floats, optional
            In units/s. Omitted, they start at rest, and face any way.
        variables : dict, optional
            For any of the scene's variables, "health" or "hunger": (n,) values, or one for all.

        Returns
        -------
        The ids of those that were added, in the order of their positions.

        Examples
        --------
        >>> sim.spawn("tribe 1", [[0, 5, 0], [0, 8, 0]], velocity=(4, 0, 0)).tolist()
        [25, 26]
        """
        self._refuse_within_tick("spawn")
        number = tribe_number(tribe, self._data.model.tribe_names)
        positions = as_vectors("position", position)
        velocities = as_vectors("velocity", (0, 0, 0) if velocity is None else velocity)
        if len(velocities) not in (1, len(positions)):
            shapes = f"{positions.shape} or (3,), not {velocities.shape}"
            raise InputError(f"velocity must have shape {shapes}.")
        newcomers = newcomer_rows(self._data, number, positions, velocities, variables or {})
        return self._change_population(turnover.spawn, newcomers, "program")

    def remove(self, ids: ArrayLike) -> None:
        """Take the Orns with these `ids` out of the simulation. Their ids are not used again.

        Examples
        --------
        >>> sim.remove([3, 4])
        >>> len(sim.frame().id)
        23
        """
        self._refuse_within_tick("remove")
        self._change(turnover.remove, rows_of_ids(ids, self._data.orns.id))

    def convert(self, ids: ArrayLike, tribe: str | int) -> None:
        """Move the Orns with these `ids` into a `tribe`, given by its name or number.

        They keep their ids, places and variables, and their states if its brain is the same.

        Examples
        --------
        >>> sim.convert(sim.frame().id[:10], "tribe 3")
        >>> sim.orn(0).tribe
        2
        """
        self._refuse_within_tick("convert")
        rows = rows_of_ids(ids, self._data.orns.id)
        number = tribe_number(tribe, self._data.model.tribe_names)
        self._change_population(turnover.convert, rows, np.full(len(rows), number))

    def _change_population(self, work: Callable[..., _Result], *arguments: Any) -> _Result:
        """As `_change`, and then give a state to each Orn that `work` has left without one."""

        def with_states(model: Model, data: Data) -> _Result:
            result = work(model, data, *arguments)
            assign_first_states(model, data)
            return result

        return self._change(with_states)

    def set_trait(self, section: str, key: str, values: ArrayLike | None) -> None:
        """Give each Orn its own value of a setting, which outlasts changes to the scene.

        Parameters
        ----------
        section, key : str
            The setting's table and key. It must be one that may differ from Orn to Orn.
        values : (N,) floats, float or None
            A value for each Orn, or one for all. None goes back to the scene's.

        Examples
        --------
        >>> sim.set_trait("motion", "max_speed", np.linspace(3, 9, 25))
        """
        dotted = trait_key(f"{section}.{key}")
        if dotted not in VARYING:
            fix = suggest(f"{section}.{key}", VARYING)
            raise InputError(f"{section}.{key} cannot differ from Orn to Orn. {fix}")
        array = np.nan if values is None else self._for_each(dotted, values, *VARYING[dotted])
        self._change_everyone(lambda group: group.set(OWN_TRAIT.of(dotted), array))

    def set_variable(self, name: str, values: ArrayLike) -> None:
        """Set a variable or a global.

        Parameters
        ----------
        name : str
            As for `variable`.
        values : (N,) floats or float
            A value for each Orn, or one for all. A global takes one.

        Examples
        --------
        >>> game = Simulation(Scene(numB=5, globals={"score": 0}))
        >>> game.set_variable("score", 10)
        >>> game.variable("score")
        10.0
        """
        self.variable(name)  # Refuses a name that is not in use.
        array = self._for_each(name, values, -np.inf, np.inf)
        if self._is_vital(name):
            self._change_everyone(lambda group: write_variable(group, name, array))
        elif name not in self.scene.globals:
            self._change_everyone(lambda group: group.remember(name, array))
        elif array.ndim:
            raise InputError(f'"{name}" is a global, so give it one number.')
        else:
            self._change_everyone(lambda group: group.set_global(name, float(array)))

    def _for_each(self, name: str, values: ArrayLike, least: float, most: float) -> np.ndarray:
        shape = () if np.isscalar(values) else (len(self._data.orns),)
        return as_numbers(name, values, shape, least, most)

    def apply(self, scene: Scene | str | Path) -> None:
        """Change to another `scene`, preset or file in mid-flight, keeping the Orns that fit in it.

        New counts move as few Orns between tribes as they can.

        Examples
        --------
        >>> sim.apply(sim.scene.changed({"cohesion.weight": 0}))
        """
        self._refuse_within_tick("apply")
        new = compile_scene(as_scene(scene, self.scene), self.time)
        self._change(carrying.carry_over, self._data.model, model=new)
        self._forces = {}

    # Input.

    def send(self, event: str) -> None:
        """Send an `event` to every brain. Events arrive in order, one to a tick.

        Examples
        --------
        >>> sim.send("clap")
        """
        waiting = (self._open or self._data).state.events
        self._set_state(events=(*waiting, str(event)))

    def beckon(self, point: ArrayLike | None, threat: bool = False) -> None:
        """Hold the cursor at a point, as a lure or a threat.

        Parameters
        ----------
        point : (x, y, z) or None
            In units. None lets go.
        threat : bool
            Whether Orns flee it. If not, they seek it.

        Examples
        --------
        >>> sim.beckon((5, 0, 0))
        >>> sim.step(30)
        >>> sim.beckon(None)
        """
        if point is None:
            self._set_cursor(None, "idle")
        else:
            self._set_cursor(point, "threat" if threat else "lure")

    def hover(self, point: ArrayLike | None) -> None:
        """Put the cursor at an (x, y, z) `point`, where it is only sensed. None takes it away.

        Examples
        --------
        >>> sim.hover(sim.orn(0).position)
        >>> sim.orn(0).sense("cursor_distance")
        0.0
        """
        self._set_cursor(point, "idle")

    def _set_cursor(self, point: ArrayLike | None, mode: str) -> None:
        point = None if point is None else as_point(point)
        state = (self._open or self._data).state
        if (point, mode) != (state.cursor, state.cursor_mode):
            self._set_state(cursor=point, cursor_mode=mode)

    def visit(self, point: ArrayLike | None, radius: float = 1.0) -> None:
        """Hold a visitor's head at a point, as the Cube and headsets do. Orns keep clear of it.

        Parameters
        ----------
        point : (x, y, z) or None
            In units. None ends the visit.
        radius : float
            How far Orns keep from it, in units.

        Examples
        --------
        >>> sim.visit((0, 0, 0), radius=2)
        """
        before, head = (self._open or self._data).state.visitor, None
        if point is not None:
            position, radius = as_point(point), float(as_numbers("The radius", radius, (), 0))
            head = before or VisitorHead(position, radius, position)
            head = head._replace(position=position, radius=radius)
        if head != before:
            self._set_state(visitor=head)

    # Keeping.

    def snapshot(self) -> Snapshot:
        """The whole state, for `restore`. It copies nothing, and later ticks do not change it.

        Examples
        --------
        >>> sim.snapshot().tick == sim.tick
        True
        """
        return Snapshot(self.scene, self._data.orns, self._data.state)

    def restore(self, snapshot: Snapshot) -> None:
        """Go back to a `snapshot`, and to its scene.

        Examples
        --------
        >>> kept = sim.snapshot()
        >>> sim.step(10)
        >>> sim.restore(kept)
        >>> sim.tick == kept.tick
        True
        """
        self._refuse_within_tick("restore")
        if not isinstance(snapshot, Snapshot):
            raise InputError("restore takes what snapshot() gave. For a file, use Simulation.load.")
        if hasattr(self, "_data") and snapshot.scene is self.scene:
            model, scratch = model_at(self._data.model, snapshot.time), self._data.scratch
        else:
            model, scratch = compile_scene(snapshot.scene, snapshot.time), Scratch()
        self._data = Data(model, snapshot.orns.freeze(), snapshot.state, scratch)
        self._forces = {}

    def save(self, path: str | Path) -> None:
        """Write a snapshot to the file at `path`. `load` resumes it, bit for bit on this machine.

        The file is a zip of NumPy arrays and JSON, with no pickle.

        Examples
        --------
        >>> sim.save("flock.npz")
        """
        self.snapshot().write(Path(path))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Resume the simulation that `save` wrote to the file at `path`.

        Examples
        --------
        >>> sim.save("flock.npz")
        >>> Simulation.load("flock.npz").tick == sim.tick
        True
        """
        return cls._resumed(Snapshot.read(Path(path)))

    @classmethod
    def _resumed(cls, snapshot: Snapshot) -> Self:
        simulation = cls.__new__(cls)
        simulation.restore(snapshot)
        return simulation
