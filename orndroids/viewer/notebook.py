"""The viewer in a notebook's cell: drawn with no display, and streamed by jupyter_rfb."""

import asyncio
import io
import threading
import time
from collections import deque
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any, ClassVar, cast

import numpy as np
from IPython import get_ipython
from IPython.display import display
from jupyter_rfb import RemoteFrameBuffer
from PIL import Image

from orndroids.base.look import CameraMode, StereoMode
from orndroids.render import headless_context, is_software
from orndroids.render.gl.context import largest_picture
from orndroids.simulation import Simulation
from orndroids.viewer.annotations import annotate
from orndroids.viewer.desktop import DesktopDisplay
from orndroids.viewer.player.player import Player
from orndroids.viewer.window import Button, CursorLeave, CursorMove, Event, Key, Wheel, Window
from orndroids.viewer.window.controls import Controls
from orndroids.viewer.window.events import ButtonName
from orndroids.viewer.window.window import LONGEST_FRAME

SIZE = 800, 450  # points; the user can drag its corner
MOST_VIEWS = 6  # Each holds an OpenGL context, and a cell may be run any number of times.
_FRAME, _IDLE = 1 / 30, 0.2  # seconds between pictures, and between looks at a paused flock
_NEED_WINDOW = {"save", "add_keyframe", "watch", "toggle_fullscreen", "quit"}

_BUTTONS: dict[int, ButtonName] = {1: "left", 2: "right", 3: "middle"}
_KEYS = {" ": "space", ".": "period"}
_NOTCH = 100  # of a browser's wheel, in points


class LiveView(RemoteFrameBuffer):
    """The viewer in a notebook's cell, as `orndroids.show` returns it.

    The flock flies while the cell is in view and no other cell is running. Showing the same
    simulation again closes this view, and only the newest six views stay open.

    Attributes
    ----------
    sim
        The Simulation. The view shows whatever other cells do to it.

    Examples
    --------
    >>> view = orndroids.show(sim)  # doctest: +SKIP
    >>> view.sim.scatter()  # doctest: +SKIP
    """

    _open: ClassVar[list["LiveView"]] = []  # oldest first
    sim: Simulation

    def __init__(
        self,
        sim: Simulation,
        player: Player,
        stereo: StereoMode | None,
        swap_eyes: bool,
        camera: CameraMode | None = None,
    ) -> None:
        self._make_room_for(sim)
        self.sim, self.player = sim, player
        self._resources = ExitStack()
        self._window = _CellWindow(SIZE, self._resources)
        with self._window.ctx:
            self.desktop = DesktopDisplay(cast(Window, self._window), stereo, swap_eyes, camera)
        self._commands = player.commands | self.desktop.commands()
        known = self._commands.keys() - _NEED_WINDOW
        self._controls = Controls(self.desktop, known, self.command, gamepad=False)
        self.desktop.follow(player.state, 0)

        self._cells_thread = threading.get_ident()
        self._loop: asyncio.AbstractEventLoop | None = None
        with suppress(RuntimeError):  # Outside a kernel, there is none.
            self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        self._drawn: object = None  # All that the last picture depended on.
        self._drawn_at = time.monotonic()
        self._sim_state = sim.snapshot().state  # To notice when another cell has changed it.
        self._shown_by: int | None = -1  # The execution count of the cell that last showed it.
        super().__init__(css_width=f"{SIZE[0]}px", css_height=f"{SIZE[1]}px", cursor="grab")
        self._open.append(self)
        self._picture = self._draw(0)

    @classmethod
    def _make_room_for(cls, sim: Simulation) -> None:
        """Close any view of this simulation, and the oldest of too many."""
        surplus = len(cls._open) + 1 - MOST_VIEWS
        for age, view in enumerate(list(cls._open)):
            if age < surplus or view.sim is sim:
                view.close()

    def command(self, name: str, *arguments: Any) -> None:
        """Do what a key or the mouse would. It shows in the next picture.

        Parameters
        ----------
        name
            Such as "toggle_pause", "step", "scatter" or "set_speed".
        *arguments
            The command's own. "set_speed" takes the simulated seconds in a real one.

        Examples
        --------
        >>> view.command("set_speed", 0.5)  # doctest: +SKIP
        """
        self._commands[name](*arguments)

    def close(self) -> None:
        """Stop the flight where it is, and free the view's OpenGL context. `sim` can still be used.

        Examples
        --------
        >>> view.close()  # doctest: +SKIP
        """
        if self in self._open:
            self._open.remove(self)
            self.sim.beckon(None)
            self._resources.close()
            super().close()

    def handle_event(self, event: dict[str, Any]) -> None:
        """Take an event from the browser. jupyter_rfb calls this."""
        self._window.take(event)
        self.request_draw()

    def get_frame(self) -> np.ndarray | None:
        """The next (height, width, 3) picture, or None if there is none. jupyter_rfb calls this."""
        # JupyterLab sends widgets' messages to a thread of their own. Going back to the cells'
        # thread keeps the flight from running into their code.
        if self._loop and threading.get_ident() != self._cells_thread:
            self._loop.call_soon_threadsafe(self._push)
            return None
        return self._next()

    def _push(self) -> None:
        pixels = self._next()
        if pixels is not None:
            self.send_frame(pixels)

    def _next(self) -> np.ndarray | None:
        """The next picture, unless nothing has changed."""
        if self not in self._open:
            return None
        before, self._drawn_at = self._drawn_at, time.monotonic()
        picture = self._draw(min(self._drawn_at - before, LONGEST_FRAME))
        self._schedule_next(is_moving=picture is not None)
        if picture is None:
            return None
        self._picture = picture
        return np.asarray(picture)

    def _schedule_next(self, is_moving: bool) -> None:
        if self._timer:
            self._timer.cancel()
        if self._loop is None:
            return
        if is_moving:
            # A request waits for the browser, so that a slow link or a hidden cell costs nothing.
            delay = self._drawn_at + _FRAME - time.monotonic()
            self._timer = self._loop.call_later(delay, self.request_draw)
        else:
            self._timer = self._loop.call_later(_IDLE, self._push)

    def _draw(self, seconds: float) -> Image.Image | None:
        """Advance the Player, and draw a picture if it would differ from the last."""
        if self.sim.snapshot().state is not self._sim_state:
            self.player.send("catch_up")
        self._controls.update(self.player.state, seconds)
        self.player.advance(seconds)
        self._sim_state = self.sim.snapshot().state
        state = self.player.state
        self.desktop.follow(state, seconds)

        screen, camera = self.desktop.screens[0], self.desktop.cameras.camera
        view = self._window.pixels, camera.view((0, 0, 1, 1)).matrix.tobytes()
        drawn = state.frame, state.lag, state.problem, view, self.desktop.eyes_swapped
        if drawn == self._drawn:
            return None
        self._drawn = drawn
        with self._window.ctx:
            self.desktop.draw(state, 0)
            picture = screen.presenter.target.read()
        if not screen.split:
            frame = state.frame
            if state.problem:
                frame = replace(frame, captions=(state.problem,))
            annotate(picture, frame, screen.presenter.renderer)
        return picture

    def _ipython_display_(self) -> None:
        """Show the widget once in each run of a cell, with a still for readers with no kernel."""
        run = getattr(get_ipython(), "execution_count", None)
        if run != self._shown_by and self._picture:
            self._shown_by = run
            still = io.BytesIO()
            self._picture.save(still, "PNG")
            bundle, _ = self._repr_mimebundle_()
            display(bundle | {"image/png": still.getvalue()}, raw=True)


class _CellWindow:
    """A stand-in for a Window: a hidden OpenGL context, and the browser's events.

    It has only what a Screen and the Controls use. `resources` will close the context.
    """

    minimised = False

    def __init__(self, points: tuple[int, int], resources: ExitStack) -> None:
        self.ctx = resources.enter_context(headless_context())
        self._largest = largest_picture(self.ctx)
        self._is_software = is_software(self.ctx)
        self.points = self.pixels = points
        self.scale = 1.0
        self._events: deque[Event] = deque()
        self._held: set[str] = set()

    def make_current(self) -> None:
        """Does nothing: the view enters `ctx` whenever it draws, since other cells draw too."""

    def poll(self) -> list[Event]:
        """The events since the last call."""
        return [self._events.popleft() for _ in range(len(self._events))]

    def take(self, event: dict[str, Any]) -> None:
        """Queue one of jupyter_rfb's events. Any thread may call this."""
        kind = event.get("type") or event["event_type"]
        match kind:
            case "resize":
                self._resize(max(event["width"], 1), max(event["height"], 1), event.get("ratio", 1))
            case "pointer_down" | "pointer_up" if event["button"] in _BUTTONS:
                button = _BUTTONS[event["button"]]
                self._events.append(Button(button, kind == "pointer_down", event["x"], event["y"]))
            case "pointer_move":
                self._events.append(CursorMove(event["x"], event["y"]))
            case "pointer_leave":
                self._events.append(CursorLeave())
                # The browser will not report a key that is released outside the cell.
                self._events.extend(Key(name, False) for name in self._held)
                self._held.clear()
            case "wheel":
                self._events.append(Wheel(-event["dy"] / _NOTCH))
            case "key_down" if {"Control", "Meta"}.isdisjoint(event.get("modifiers", ())):
                name = _key_name(event)
                self._events.append(Key(name, True, name in self._held))
                self._held.add(name)
            case "key_up":
                name = _key_name(event)
                self._events.append(Key(name, False))
                self._held.discard(name)

    def _resize(self, width: int, height: int, pixels_per_point: float) -> None:
        if self._is_software:  # It is too slow for a HiDPI screen's pixels.
            pixels_per_point = 1.0
        self.points = width, height
        self.scale = min(pixels_per_point, self._largest / max(width, height))
        self.pixels = max(round(width * self.scale), 1), max(round(height * self.scale), 1)


def _key_name(event: dict[str, Any]) -> str:
    return _KEYS.get(event["key"], event["key"].lower().removeprefix("arrow"))
