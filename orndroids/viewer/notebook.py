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

from orndroids.base.look import StereoMode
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

# What stands in for a window in a notebook: a hidden OpenGL context, and the browser's events.


_BUTTONS: dict[int, ButtonName] = {1: "left", 2: "right", 3: "middle"}
_KEYS = {" ": "space", ".": "period"}
_NOTCH = 100  # of a browser's wheel, in points


class CellWindow:
    """It has as much of a Window as a Screen and the Controls use. `resources` will close it."""

    minimised = False

    def __init__(self, points: tuple[int, int], resources: ExitStack) -> None:
        self.ctx = resources.enter_context(headless_context())
        self._largest, self._sharp = largest_picture(self.ctx), not is_software(self.ctx)
        self.points = self.pixels = points
        self.scale = 1.0
        self._events: deque[Event] = deque()
        self._held: set[str] = set()

    def make_current(self) -> None:
        """Its user does that, since other cells draw too."""

    def poll(self) -> list[Event]:
        """The events since the last call."""
        return [self._events.popleft() for _ in range(len(self._events))]

    def take(self, event: dict[str, Any]) -> None:
        """Queue one of jupyter_rfb's events. Any thread may call this."""
        match kind := event.get("type") or event["event_type"]:
            case "resize":
                self.points = width, height = max(event["width"], 1), max(event["height"], 1)
                ratio = event.get("ratio", 1.0) if self._sharp else 1.0
                self.scale = min(ratio, self._largest / max(self.points))
                self.pixels = max(round(width * self.scale), 1), max(round(height * self.scale), 1)
            case "pointer_down" | "pointer_up" if event["button"] in _BUTTONS:
                button = _BUTTONS[event["button"]]
                self._events.append(Button(button, kind == "pointer_down", event["x"], event["y"]))
            case "pointer_move":
                self._events.append(CursorMove(event["x"], event["y"]))
            case "pointer_leave":
                # A key that comes up after the cell has lost the keyboard is never heard of.
                self._events.extend([CursorLeave(), *(Key(name, False) for name in self._held)])
                self._held.clear()
            case "wheel":
                self._events.append(Wheel(-event["dy"] / _NOTCH))
            case "key_down" if not {"Control", "Meta"} & {*event.get("modifiers", ())}:
                self._events.append(Key(name := _key_name(event), True, name in self._held))
                self._held.add(name)
            case "key_up":
                self._events.append(Key(_key_name(event), False))
                self._held.discard(_key_name(event))


def _key_name(event: dict[str, Any]) -> str:
    return _KEYS.get(event["key"], event["key"].lower().removeprefix("arrow"))


SIZE = 800, 450  # points; the user can drag its corner
MOST_VIEWS = 6  # Each holds an OpenGL context, and a cell may be run any number of times.
_FRAME, _IDLE = 1 / 30, 0.2  # seconds between pictures, and between looks at a paused flock
_NEED_WINDOW = {"save", "add_keyframe", "watch", "toggle_fullscreen", "quit"}


class LiveView(RemoteFrameBuffer):
    """A simulation that flies while its cell is in view and no other cell is running."""

    _open: ClassVar[list["LiveView"]] = []
    sim: Simulation

    def __init__(
        self, sim: Simulation, player: Player, stereo: StereoMode | None, swap_eyes: bool
    ) -> None:
        for view in [v for v in self._open if v.sim is sim] + self._open[: 1 - MOST_VIEWS]:
            view.close()
        self._resources = ExitStack()
        self._timer: asyncio.TimerHandle | None = None
        self.sim, self.player, self._window = sim, player, CellWindow(SIZE, self._resources)
        with self._window.ctx:
            self._display = DesktopDisplay(cast(Window, self._window), stereo, swap_eyes)
        self._commands = player.commands | self._display.commands()
        known = self._commands.keys() - _NEED_WINDOW
        self._controls = Controls(self._display, known, self.command, gamepad=False)
        self._display.follow(player.state, 0)
        self._thread, self._loop = threading.get_ident(), None
        with suppress(RuntimeError):
            self._loop = asyncio.get_running_loop()
        self._drawn: object = None
        self._last, self._state = time.monotonic(), sim.snapshot().state
        self._shown_by: int | None = -1  # the number of the cell's run
        super().__init__(css_width=f"{SIZE[0]}px", css_height=f"{SIZE[1]}px", cursor="grab")
        self._open.append(self)
        self._picture = self._draw(0)

    def command(self, name: str, *arguments: Any) -> None:
        """Do what a key or the mouse would, such as "toggle_pause" or "scatter"."""
        self._commands[name](*arguments)

    def close(self) -> None:
        """Stop the flight where it is, and free OpenGL."""
        if self in self._open:
            self._open.remove(self)
            self.sim.beckon(None)
            self._resources.close()
            super().close()

    def handle_event(self, event: dict[str, Any]) -> None:
        self._window.take(event)
        self.request_draw()

    def get_frame(self) -> np.ndarray | None:
        # JupyterLab sends widgets' messages to a thread of their own. Going back to the cells'
        # thread keeps the flight from running into their code.
        if self._loop and threading.get_ident() != self._thread:
            self._loop.call_soon_threadsafe(self._push)
            return None
        return self._next()

    def _push(self) -> None:
        if (pixels := self._next()) is not None:
            self.send_frame(pixels)

    def _next(self) -> np.ndarray | None:
        """The next picture, unless nothing has changed."""
        if self not in self._open:
            return None
        before, self._last = self._last, time.monotonic()
        picture = self._draw(min(self._last - before, LONGEST_FRAME))
        if self._timer:
            self._timer.cancel()
        if self._loop:
            # A request waits for the browser, so that a slow link or a hidden cell costs nothing.
            due = (self._last + _FRAME - time.monotonic(), self.request_draw)
            self._timer = self._loop.call_later(*due if picture else (_IDLE, self._push))
        self._picture = picture or self._picture
        return np.asarray(picture) if picture else None

    def _draw(self, seconds: float) -> Image.Image | None:
        if self.sim.snapshot().state is not self._state:
            self.player.send("catch_up")
        self._controls.update(self.player.state, seconds)
        self.player.advance(seconds)
        state, self._state = self.player.state, self.sim.snapshot().state
        self._display.follow(state, seconds)
        screen, camera = self._display.screens[0], self._display.cameras.camera
        view = self._window.pixels, camera.view((0, 0, 1, 1)).matrix.tobytes()
        drawn = state.frame, state.lag, state.problem, view, self._display.eyes_swapped
        if drawn == self._drawn:
            return None
        self._drawn = drawn
        with self._window.ctx:
            self._display.draw(state, 0)
            picture = screen.presenter.target.read()
        if not screen.split:
            frame = (
                replace(state.frame, captions=(state.problem,)) if state.problem else state.frame
            )
            annotate(picture, frame, screen.presenter.renderer)
        return picture

    def _ipython_display_(self) -> None:
        """Once for each run of a cell, with a still for wherever there is no kernel."""
        run = getattr(get_ipython(), "execution_count", None)
        if run != self._shown_by and self._picture:
            self._shown_by, still = run, io.BytesIO()
            self._picture.save(still, "PNG")
            bundle, _ = self._repr_mimebundle_()
            display(bundle | {"image/png": still.getvalue()}, raw=True)
