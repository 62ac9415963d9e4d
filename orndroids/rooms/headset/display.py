"""A headset as a display, with a window that mirrors its left eye and has the panel."""

import math
import os
import sys
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from orndroids.base.errors import OrndroidsError, import_extra
from orndroids.base.look import Room
from orndroids.render import Target, default_samples
from orndroids.render.camera.view import Array
from orndroids.rooms.cube.homing import StillCameras
from orndroids.rooms.cube.navigator import Navigator
from orndroids.rooms.cube.signs import SignPass, Signwriter
from orndroids.rooms.cube.visitor import Visitor
from orndroids.rooms.cube.wands import WandPass
from orndroids.rooms.headset.link import Eye, Link
from orndroids.rooms.person import Head
from orndroids.rooms.walls import load_layout
from orndroids.rooms.walls.layout import Layout
from orndroids.viewer.player.player import PlayerState
from orndroids.viewer.player.source import Commands, commands_of
from orndroids.viewer.window import Window
from orndroids.viewer.window.display import Display, Screen
from orndroids.viewer.window.window import FrameClock

SNAP_TURN = 30.0  # degrees
_MOST_SAMPLES = 4  # Each eye has millions of pixels.
_PIXELS_PER_METRE = 750.0  # at the sign, for a headset of 20 pixels to the degree
_MIRROR_ANGLE = math.radians(45)  # From the middle to the window's longer side, with nobody there.


class HeadsetDisplay(Display):
    """The wearer stands in the layout's room, which gives the scale but shows no walls."""

    hint = "Trigger to lure  ·  grip to threaten  ·  stick to fly and turn  ·  H for keys"

    def __init__(self, window: Window, layout: Layout, link: Link) -> None:
        self.navigator = SnappingNavigator(layout, Room())
        self._mirror, self._link = Screen(window, None, samples=0), link
        self._still = StillCameras(self.navigator)
        super().__init__([self._mirror], self._still, eyes_swapped=False)
        self._visitor = Visitor(self.send, self.navigator.fly, self.navigator.reach, SNAP_TURN)
        self._wands = WandPass(self._mirror.presenter.renderer)
        self._signs = SignPass(self._mirror.presenter.renderer)
        self._signwriter = Signwriter(layout, _PIXELS_PER_METRE)
        self._mirror.has_sign = True
        self._picture = Target(window.ctx, (1, 1))  # of one eye after the other
        self._seconds = 0.0

    def __exit__(self, *_: object) -> None:
        self._link.close()  # while its OpenGL context lives
        super().__exit__()

    def commands(self) -> Commands:
        commands = super().commands() | commands_of(self.navigator)
        del commands["swap_eyes"]
        return commands

    def status(self) -> list[str]:
        return [self._link.status]

    def wait(self, clock: FrameClock) -> float:
        """Follow the headset's clock, by the times at which its pictures will be seen."""
        seconds = self._link.wait()
        if self._link.exiting:
            self.quit()
        return clock.wait() if seconds is None else clock.count(seconds)

    def follow(self, state: PlayerState, seconds: float) -> int | None:
        self.navigator.room, self._seconds = state.room, seconds
        return super().follow(state, seconds)

    def draw(self, state: PlayerState, covered: float) -> None:
        mirror, navigator = self._mirror, self.navigator
        if self._still.brightness < 1:
            brightness = state.frame.brightness * self._still.brightness
            state = replace(state, frame=replace(state.frame, brightness=brightness))
        visible = mirror.begin(state.frame)
        transform = navigator.transform
        to_room = transform.to_room()

        def paint(eye: Eye, size: tuple[int, int]) -> Target:
            samples = default_samples(mirror.window.ctx, size, len(state.frame.id))
            self._picture.resize(size, min(samples, _MOST_SAMPLES))
            view = eye.view(to_room, self._picture.viewport)
            mirror.presenter.renderer.draw(view, self._picture, state.lag)
            return self._picture

        wearer = self._link.track()  # as late as can be, since its lag is the one that people feel
        navigator.head = wearer.head if wearer else Head(np.array(navigator.layout.head))
        head = wearer.head if wearer else None
        hands = wearer.hands if wearer else {}
        left = hands.get("left hand")
        if left and "pick" in left.held and self._visitor.next_event(state):
            hands = hands | {"left hand": replace(left, held=left.held - {"pick"} | {"event"})}
        wands = self._visitor.update(state, transform, head, hands, self._seconds)
        self._wands.place(wands, transform)
        controls = self._visitor.control_names(state, wearer.controls if wearer else {})
        sign = self._signwriter.sign(
            state.frame.captions, controls, navigator.head, not state.paused
        )
        self._signs.place(sign, transform, state.frame.brightness)
        self._link.show(paint)
        if not visible:
            return
        target = mirror.presenter.target
        eye = wearer.eyes[0] if wearer else _resting_eye(navigator.head, target.size)
        if not wearer:
            paint(eye, target.size)
        mirror.views = [eye.view(to_room, eye.covering(target.size))]
        target.use(mirror.views[0].viewport)
        self._picture.present(lambda: target.framebuffer)


class SnappingNavigator(Navigator):
    """Keys and drags turn it in steps too, since a world that spins makes the wearer ill."""

    is_carried = False
    least_back = 0.5  # The wearer sees only what is ahead.
    _pending_turn = 0.0  # degrees

    def fly(self, metres: Array, turn: float = 0, growth: float = 1) -> None:
        self._pending_turn += turn
        step = SNAP_TURN * round(self._pending_turn / SNAP_TURN)
        self._pending_turn -= step
        super().fly(metres, step, growth)


def _resting_eye(head: Head, size: tuple[int, int]) -> Eye:
    wide, high = (math.atan(math.tan(_MIRROR_ANGLE) * side / max(size)) for side in size)
    return Eye(head.position, head.rotation, (-wide, wide, -high, high))


def open_headset(
    size: tuple[int, int], position: tuple[int, int] | None, fullscreen: bool
) -> HeadsetDisplay:
    """Connect to the headset, with a mirror window of this size. Use it in a `with` block."""
    if sys.platform == "darwin":
        raise OrndroidsError("macOS has no OpenXR. For a headset, use Windows or Linux.")
    if sys.platform == "linux":
        # Runtimes take OpenGL through GLX, so on Wayland both libraries must load as for X11.
        os.environ.update(PYGLFW_LIBRARY_VARIANT="x11", PYOPENGL_PLATFORM="glx")
    import_extra("xr", "headset", "A headset")

    from orndroids.rooms.headset.openxr import OpenXRSession, Runtime

    layout, runtime = load_layout("cube"), Runtime()
    with ExitStack() as undo:
        undo.callback(runtime.close)
        # The headset sets the pace, and the monitor must not.
        window = Window(
            "Orndroids",
            size,
            position=position,
            fullscreen=fullscreen,
            vsync=False,
            gl_version=runtime.gl_version,
        )
        undo.callback(window.destroy)

        def connect(runtime: Runtime | None = None) -> OpenXRSession:
            return OpenXRSession(runtime or Runtime(), window.ctx, np.array(layout.head))

        display = HeadsetDisplay(window, layout, Link(connect(runtime), connect))
        undo.pop_all()
    return display
