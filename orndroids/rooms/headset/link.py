"""Following a runtime's session as the headset is put on, taken off, lost and found again."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from time import monotonic
from typing import Protocol

import numpy as np

from orndroids.base.errors import OrndroidsError
from orndroids.base.frame import Viewport
from orndroids.render import Target
from orndroids.render.camera.view import Array, View, frustum, view_matrix
from orndroids.rooms.cube.projection import FAR, NEAR
from orndroids.rooms.person import Hand, Head

RETRY_SECONDS = 3.0

log = logging.getLogger("orndroids")


@dataclass(frozen=True, eq=False)
class Eye:
    """A place and a turn in the room. Unturned, it looks along −z.

    `fov` is the angles in radians to the left, right, bottom and top of its picture, of which the
    left and the bottom are usually negative.
    """

    position: Array
    rotation: Array
    fov: tuple[float, float, float, float]

    def view(self, to_room: Array, viewport: Viewport) -> View:
        """The world, which `to_room` places in the room, as this eye sees it."""
        view = view_matrix(self.position, self.rotation)
        left, right, bottom, top = NEAR * np.tan(self.fov)
        return View(to_room @ view, frustum(left, right, bottom, top, NEAR, FAR), viewport)

    def covering(self, size: tuple[int, int]) -> Viewport:
        """The viewport in which its picture covers a window, centred and undistorted."""
        left, right, bottom, top = np.tan(self.fov)
        span = np.abs([right - left, top - bottom])
        width, height = np.rint(span * (size / span).max()).astype(int).tolist()
        return (size[0] - width) // 2, (size[1] - height) // 2, width, height


PaintEye = Callable[[Eye, tuple[int, int]], Target]
"""Draws what an eye sees, so many pixels wide and high."""


@dataclass(frozen=True, eq=False)
class Tracking:
    """The wearer, as the runtime expects them to be when the next picture is seen."""

    head: Head
    eyes: tuple[Eye, ...]  # left, then right
    hands: dict[str, Hand] = field(default_factory=dict)
    controls: dict[str, str] = field(default_factory=dict)  # their names, for prompts


class HeadsetError(OrndroidsError):
    """There is no runtime or no headset, or no longer."""


class Session(Protocol):
    """An OpenXR session. Any call but `close` may raise HeadsetError."""

    def states(self) -> Iterator[str]:
        """The states entered since the last call, by OpenXR's names in lower case."""

    def begin(self) -> None:
        """Start the frames."""

    def end(self) -> None:
        """Stop them."""

    def wait(self) -> float:
        """Sleep until the next frame is due, and return the time in seconds when it is seen."""

    def track(self) -> Tracking | None:
        """The wearer at that time. None if the frame needs no picture, or the head is lost."""

    def show(self, eyes: tuple[Eye, ...], paint: PaintEye) -> None:
        """Finish the frame, with a picture for each of the eyes from `track`, or with none."""

    def close(self) -> None:
        """Free all that it holds."""


class Link:
    """Each frame: `wait`, `track` and `show`. With no headset to draw for, they do nothing."""

    def __init__(self, session: Session, reconnect: Callable[[], Session]) -> None:
        self._session: Session | None = session
        self._reconnect, self._retry_at = reconnect, 0.0
        self._state, self._running = "idle", False
        self._frame_open = False  # between `wait` and `show`
        self._display_time: float | None = None
        self._tracking: Tracking | None = None

    @property
    def exiting(self) -> bool:
        """Whether the wearer has quit from the runtime's own menu."""
        return self._state == "exiting"

    @property
    def status(self) -> str:
        """Words for the title bar."""
        if not self._session:
            return "headset lost"
        return "headset on" if self._state in ("visible", "focused") else "headset off"

    def wait(self) -> float | None:
        """Sleep until the headset wants a frame. Returns the seconds from the last one to it."""
        if not self._session and monotonic() >= self._retry_at:
            self._retry()
        last, self._display_time = self._display_time, None
        with self._surviving_loss():
            if session := self._session:
                for state in session.states():
                    self._enter(session, state)
                if self._running:
                    self._display_time, self._frame_open = session.wait(), True
        if self._display_time is None:
            return None
        return 0.0 if last is None else max(self._display_time - last, 0.0)

    def track(self) -> Tracking | None:
        """The wearer, if there is one to draw for."""
        self._tracking = None
        with self._surviving_loss():
            if self._session and self._frame_open:
                self._tracking = self._session.track()
        return self._tracking

    def show(self, paint: PaintEye) -> None:
        """Hand the frame to the runtime, which wants to hear of it even with no picture."""
        with self._surviving_loss():
            if self._session and self._frame_open:
                self._frame_open = False
                self._session.show(self._tracking.eyes if self._tracking else (), paint)

    def close(self) -> None:
        """End the session."""
        if self._session:
            self._session.close()
        self._session = None
        self._state = "idle"
        self._running = self._frame_open = False

    def _enter(self, session: Session, state: str) -> None:
        self._state = state
        if state == "ready":
            session.begin()
            self._running = True
        elif state == "stopping":
            session.end()
            self._running = False
        elif state == "loss_pending":
            raise HeadsetError("the runtime is stopping")

    def _retry(self) -> None:
        with suppress(HeadsetError):
            self._session = self._reconnect()
            log.info("The headset is back.")
        self._retry_at = monotonic() + RETRY_SECONDS

    @contextmanager
    def _surviving_loss(self) -> Iterator[None]:
        try:
            yield
        except HeadsetError as error:
            log.warning("The headset was lost (%s). It will be used again when it is back.", error)
            self.close()
            self._retry_at = monotonic() + RETRY_SECONDS
