"""A state: how an Orn steers and acts while in it, and when it leaves."""

from collections.abc import Iterable
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from orndroids.base import rng
from orndroids.base.columns import Column
from orndroids.base.errors import InputError
from orndroids.base.registry import Registered
from orndroids.base.settings import Seconds, Settings, Span, setting
from orndroids.brains.actions import AnyAction
from orndroids.orns.group import Group
from orndroids.senses.expressions import Condition, holds
from orndroids.senses.sensors import ENTERED
from orndroids.steering.behaviour import AnyBehaviour
from orndroids.steering.overrides import FlightTables, Overrides

TIMER_DRAW = Column("timer_draw")  # In [0, 1), drawn on entering a state.


def has_lasted(span: tuple[float, float], group: Group, timer: int = 0) -> np.ndarray:
    """Whether each Orn's time in its state has reached its own draw from `span`, made on entry.

    A state's timers, numbered from 0, are independent.
    """
    low, high = (max(round(seconds / group.dt), 0) for seconds in span)
    draw = group.get(TIMER_DRAW)
    if timer:
        draw = rng.uniform(rng.key(timer, "timer", 0), draw.view(np.uint32))[0]
    return group.tick - group.get(ENTERED) >= low + (draw * (high - low + 1)).astype(int)


def as_mask(answer: ArrayLike, group: Group, source: str) -> np.ndarray:
    """A user's yes or no for each Orn, or for all at once."""
    if answer is None or np.shape(answer) not in ((), (len(group),)):
        got = "None" if answer is None else f"shape {np.shape(answer)}"
        raise InputError(f"{source} gave {got}; it must be a mask of shape ({len(group)},).")
    return np.asarray(answer, bool)


class Transition(Settings):
    """A way out of a state, taken when all that it gives is met."""

    to: str = setting(..., "The next state.")
    when: Condition | None = setting(None, "A condition.")
    after: Span | None = setting(None, "Time in the state, or a range to draw it from.", unit="s")
    on: str | None = setting(None, "An event.")

    @property
    def label(self) -> str:
        low, high = self.after or (0, 0)
        timer = f"after {low:.3g}{f' to {high:.3g}' if high > low else ''} s"
        parts = (self.on and f"on {self.on}", self.when, self.after and timer)
        return ", ".join(part for part in parts if part) or "next tick"

    def fires(self, group: Group, owner: str, timer: int) -> np.ndarray:
        """(n,) who takes it. `owner` and `timer` give it random draws of its own."""
        if self.on is not None and self.on != group.event:
            return np.zeros(len(group), bool)
        fires = holds(self.when, group, owner) if self.when else np.ones(len(group), bool)
        return fires & has_lasted(self.after, group, timer) if self.after else fires


class State(FlightTables, Overrides, Registered):
    """One state of a brain. Fill in its keys, or subclass it and override its methods.

    It may also set any key of `motion` and of the rules, for the Orns that are in it.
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
    min_dwell: Seconds = setting(0.0, "Nothing moves an Orn out sooner.", unit="s")
    transitions: tuple[Transition, ...] = setting((), "In a machine: the ways out, tried in order.")

    def accepts(self, group: Group) -> ArrayLike:
        """(n,) who may enter."""
        return holds(self.enter_if, group) if self.enter_if else True

    def enter(self, group: Group) -> None:
        for action in self.on_enter:
            action.act(group)

    def update(self, group: Group) -> None:
        for action in self.on_update:
            action.act(group)

    def exit(self, group: Group) -> None:
        for action in self.on_exit:
            action.act(group)

    def next(self, group: Group) -> Iterable[tuple[str, ArrayLike]]:
        """Ways out, tried after `transitions`: a state's name and an (n,) mask of who takes it."""
        return ()
