"""A state: how an Orn steers and acts while in it, and when it leaves."""

from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from orndroids.base import rng
from orndroids.base.columns import Column
from orndroids.base.errors import InputError
from orndroids.base.registry import Registered
from orndroids.base.settings import Colour, Seconds, Settings, Span, setting
from orndroids.brains.actions import AnyAction
from orndroids.orns.group import Group
from orndroids.senses.expressions import Condition, holds
from orndroids.senses.sensors import ENTERED
from orndroids.steering.behaviour import AnyBehaviour
from orndroids.steering.overrides import FlightTables, Overrides

TIMER_DRAW = Column("timer_draw")  # In [0, 1), drawn on entering a state.


class Transition(Settings):
    """A way out of a state. It is taken when its `when`, `after` and `on` are all met."""

    to: str = setting(..., "The next state.")
    when: Condition | None = setting(None, "A condition.")
    after: Span | None = setting(None, "Time in the state, or a range to draw it from.", unit="s")
    on: str | None = setting(None, "An event.")

    @property
    def label(self) -> str:
        """Its requirements in words, such as "on alarm, after 2 s"."""
        parts = []
        if self.on:
            parts.append(f"on {self.on}")
        if self.when:
            parts.append(self.when)
        if self.after:
            low, high = self.after
            parts.append(f"after {low:.3g} to {high:.3g} s" if high > low else f"after {low:.3g} s")
        return ", ".join(parts) or "next tick"

    def fires(self, group: Group, owner: str, timer: int) -> np.ndarray:
        """(n,) who takes it. `owner` and `timer` give it random draws of its own."""
        if self.on is not None and self.on != group.event:
            return np.zeros(len(group), bool)
        if not self.when:
            return has_lasted(self.after, group, timer) if self.after else np.ones(len(group), bool)
        fires = holds(self.when, group, owner)
        if self.after and np.count_nonzero(fires):
            fires &= has_lasted(self.after, group, timer)
        return fires


class State(FlightTables, Overrides, Registered):
    """One state of a brain. Fill in its keys, or subclass it and override its methods.

    It may also set any key of `motion` and of the rules, for the Orns that are in it.

    Examples
    --------
    >>> resting = State(steering=["separation"], motion={"max_speed": 1}, min_dwell=2)
    >>> class Diving(State):
    ...     def enter(self, group):
    ...         group.velocity = (0, -5, 0)
    ...
    ...     def next(self, group):
    ...         yield "resting", group.position[:, 1] < -10
    >>> brain = Machine(start="diving", states={"diving": Diving(), "resting": resting})
    """

    usual_kind: ClassVar[str] = "state"

    steering: tuple[AnyBehaviour, ...] = setting((), "Its behaviours.")
    reflexes: bool = setting(
        True, "Add the tribe's own steering, the boundary and the avoidance of obstacles."
    )
    on_enter: tuple[AnyAction, ...] = setting((), "Actions done once, on entry.")
    on_update: tuple[AnyAction, ...] = setting((), "Actions done every tick.")
    on_exit: tuple[AnyAction, ...] = setting((), "Actions done once, on leaving.")
    enter_if: Condition | None = setting(None, "Refuse entry unless this holds.")
    min_dwell: Seconds = setting(0.0, "The least time that an Orn stays in it.", unit="s")
    transitions: tuple[Transition, ...] = setting((), "In a machine: the ways out, tried in order.")
    colour: Colour | None = setting(None, "The colour of the Orns in it. Omitted: their tribe's.")

    def __init_subclass__(cls, **options: Any) -> None:
        for method in "enter", "update", "exit":
            if callable(vars(cls).get(f"on_{method}")):
                message = f"{cls.__name__}.on_{method} must be a list of actions."
                raise InputError(f"{message} Call your method {method}.")
        super().__init_subclass__(**options)

    def accepts(self, group: Group) -> ArrayLike:
        """Who may enter. Unless overridden, it is those for whom `enter_if` holds.

        Parameters
        ----------
        group
            The n Orns that the brain would move here.

        Returns
        -------
        array_like
            (n,) truth values, or one for all.

        Examples
        --------
        >>> bool(State(enter_if="hunger > 0.5").accepts(group).any())
        False
        """
        return holds(self.enter_if, group) if self.enter_if else True

    def enter(self, group: Group) -> None:
        """Act on Orns as they enter. Unless overridden, it does the actions in `on_enter`.

        Parameters
        ----------
        group
            Those that are entering in this tick.

        Examples
        --------
        >>> State(on_enter=["stop"]).enter(group)
        >>> group.velocity[0].tolist()
        [0.0, 0.0, 0.0]
        """
        for action in self.on_enter:
            action.act(group)

    def update(self, group: Group) -> None:
        """Act in every tick, before steering. Unless overridden, it does those in `on_update`.

        Parameters
        ----------
        group
            All that are in the state, with those that have just entered.

        Examples
        --------
        >>> class Tiring(State):
        ...     def update(self, group):
        ...         group.remember("fatigue", group.recall("fatigue") + group.dt)
        """
        for action in self.on_update:
            action.act(group)

    def exit(self, group: Group) -> None:
        """Act on Orns as they leave. Unless overridden, it does the actions in `on_exit`.

        Parameters
        ----------
        group
            Those that are leaving in this tick.

        Examples
        --------
        >>> class Hiding(State):
        ...     def exit(self, group):
        ...         group.send("all clear")
        """
        for action in self.on_exit:
            action.act(group)

    def next(self, group: Group) -> Iterable[tuple[str, ArrayLike]]:
        """Further ways out, which a machine tries in order after `transitions`.

        Parameters
        ----------
        group
            The n Orns that are in the state, and have been for `min_dwell`.

        Yields
        ------
        tuple
            A state's name, and (n,) truth values, or one for all, that say who goes there.

        Examples
        --------
        >>> class Grazing(State):
        ...     def next(self, group):
        ...         yield "fleeing", group.sense("threat_distance") < 4
        """
        return ()


def has_lasted(span: tuple[float, float], group: Group, timer: int = 0) -> np.ndarray:
    """(n,) whether each Orn's time in its state has reached its own draw from `span`, in seconds.

    The draw is made on entry. A state's timers, numbered from 0, are independent.
    """
    least, most = round(span[0] / group.dt), round(span[1] / group.dt)  # ticks
    waited = group.tick - group.get(ENTERED)
    if most == least:
        return waited >= least
    draw = group.get(TIMER_DRAW)
    if timer:  # The first timer's draw, read as bits, seeds each further one.
        draw = rng.uniform(rng.key(timer, "timer", 0), draw.view(np.uint32))[0]
    return waited >= least + (draw * (most - least + 1)).astype(int)


def as_mask(answer: ArrayLike, group: Group, source: str) -> np.ndarray:
    """A user's yes or no for each Orn, or for all at once, checked."""
    if isinstance(answer, str):  # NumPy would take any text as true.
        raise InputError(f'{source} gave text, not a mask. Write group.sense("{answer}").')
    mask = np.asarray(answer, bool)
    if answer is None or mask.shape not in ((), (len(group),)):
        got = "None" if answer is None else f"shape {mask.shape}"
        raise InputError(f"{source} gave {got}; it must be a mask of shape ({len(group)},).")
    return mask
