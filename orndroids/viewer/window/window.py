"""A GLFW window with its OpenGL context and a queue of events, and a clock to pace it."""

import ctypes
import os
import signal
import sys
import threading
import time
from types import SimpleNamespace
from typing import Any, Literal, Self

import glfw
import moderngl
from moderngl_window.context.glfw import Window as GlfwWindow

from orndroids.base.errors import OrndroidsError
from orndroids.render.gl.context import read_info
from orndroids.viewer.window.events import (
    Blur,
    Button,
    ButtonName,
    CursorLeave,
    CursorMove,
    Event,
    Key,
    Text,
    Wheel,
)

_WITHOUT_A_WINDOW = "To draw without a window, run: orndroids render default -o flock.png"

LONGEST_FRAME = 0.1  # Time beyond this was a stall, and is dropped rather than caught up.

_KEY_NAMES = {
    code: name[4:].lower()
    for name, code in vars(glfw).items()
    if name.startswith("KEY_") and name != "KEY_LAST"
}
_BUTTON_NAMES: dict[int, ButtonName] = {0: "left", 1: "right", 2: "middle"}
_MODIFIERS: dict[int, Any] = {
    glfw.MOD_CONTROL: "ctrl",
    glfw.MOD_SUPER: "cmd",
    glfw.MOD_SHIFT: "shift",
}
BACK_BUFFERS = {"left": 0x0402, "right": 0x0403, "both": 0x0405}  # OpenGL's constants


class Window(GlfwWindow):
    """moderngl-window's GLFW window, with the loop left to its user.

    Each frame: `poll()`, draw to `back_buffer()` unless `minimised`, then `swap()`. `size` is in
    points, unless a `position` is given: a placed window has exactly that many screen units.
    """

    def __init__(
        self,
        title: str,
        size: tuple[int, int] = (1280, 720),
        *,
        position: tuple[int, int] | None = None,
        decorated: bool = True,
        fullscreen: bool = False,
        stereo: str | None = None,
        vsync: bool = True,
        gl_version: tuple[int, int] = (3, 3),
    ) -> None:
        PLATFORM.acquire()
        quad_buffer = stereo == "quad-buffer"
        self._events: list[Event] = []
        self._cursor_at: CursorMove | None = None
        glfw.default_window_hints()
        glfw.window_hint(glfw.DECORATED, decorated)
        glfw.window_hint(glfw.STEREO, quad_buffer)
        try:
            super().__init__(
                title=title, size=size, gl_version=gl_version, vsync=vsync, visible=position is None
            )
        except Exception as cause:  # moderngl raises the bare Exception.
            error = _no_quad_buffer() if quad_buffer else PLATFORM.no_opengl(cause)
            PLATFORM.release()
            raise error from None
        PLATFORM.current = self
        if position is not None:
            self.position, self.size = position, size
            self.visible = True
        if fullscreen:
            self.fullscreen = True
        self._measure()

    def init_mgl_context(self) -> None:
        # After a process's first context, moderngl looks for one through GLX, which Wayland lacks.
        loader = SimpleNamespace(load_opengl_function=lambda name: glfw.get_proc_address(name) or 0)
        moderngl.init_context(loader)
        self._ctx = moderngl.get_context()
        read_info(self._ctx)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.destroy()

    @property
    def closing(self) -> bool:
        """Whether the close button, `close()` or Ctrl-C has asked for the end."""
        return bool(self.is_closing) or PLATFORM.interrupted

    @property
    def minimised(self) -> bool:
        """Whether there is nothing to draw on."""
        return not self.visible or 0 in self.pixels

    @property
    def refresh_rate(self) -> float:
        """Frames a second of the fastest monitor, and 60 at least."""
        modes = map(glfw.get_video_mode, glfw.get_monitors())
        return max([60.0, *(mode.refresh_rate for mode in modes if mode)])

    def poll(self, keep: bool = False) -> list[Event]:
        """This window's events since the last call that did not `keep` them.

        It also updates `pixels`, `points` and `scale`.
        """
        glfw.poll_events()
        self._measure()
        events = list(self._events)
        if not keep:
            self._events.clear()
        return events

    def fill_monitor(self, number: int) -> None:
        """Go fullscreen on a monitor, counted from 0, and stay so when another has the focus."""
        monitors = glfw.get_monitors()
        if not 0 <= number < len(monitors):
            raise OrndroidsError(f"there is no monitor {number}: choose 0 to {len(monitors) - 1}.")
        mode = glfw.get_video_mode(monitors[number])
        glfw.set_window_attrib(self._window, glfw.AUTO_ICONIFY, False)
        glfw.set_window_monitor(self._window, monitors[number], 0, 0, *mode.size, mode.refresh_rate)

    def make_current(self) -> None:
        """Send OpenGL calls to this window, where there are several."""
        if PLATFORM.current is not self:
            glfw.make_context_current(self._window)
            PLATFORM.current = self

    def back_buffer(
        self, eye: Literal["left", "right", "both"] | None = None
    ) -> moderngl.Framebuffer:
        """The window's framebuffer, in use at its present size. `eye` picks a quad buffer."""
        screen = self.ctx.screen
        screen.viewport = screen.scissor = (0, 0, *self.pixels)
        screen.use()
        if eye:  # moderngl has no call for this.
            draw_buffer: Any = glfw.get_proc_address("glDrawBuffer")
            ctypes.CFUNCTYPE(None, ctypes.c_uint)(draw_buffer)(BACK_BUFFERS[eye])
        return screen

    def swap(self) -> None:
        """Show what has been drawn."""
        self.make_current()
        glfw.swap_buffers(self._window)

    def destroy(self) -> None:
        """Close this window and leave the others open."""
        glfw.destroy_window(self._window)
        PLATFORM.release()

    def _measure(self) -> None:
        # Asked afresh each frame: the sizes that callbacks report are wrong on HiDPI screens.
        self.pixels: tuple[int, int] = glfw.get_framebuffer_size(self._window)
        self.scale: float = glfw.get_window_content_scale(self._window)[0] or 1.0
        self.points = (self.pixels[0] / self.scale, self.pixels[1] / self.scale)

    def _in_points(self, x: float, y: float) -> CursorMove:
        self._measure()
        per_unit = self.points[0] / max(1, glfw.get_window_size(self._window)[0])
        return CursorMove(x * per_unit, y * per_unit)

    def glfw_key_event_callback(
        self, window: Any, key: Any, scancode: int, action: Any, mods: Any
    ) -> None:
        # Letters follow the keyboard's layout; other keys go by their place.
        printed = glfw.get_key_name(key, scancode) or ""
        name = printed if printed.isascii() and printed.isalpha() else _KEY_NAMES.get(key, "")
        pressed = action != glfw.RELEASE
        modifier: Any = next((word for bit, word in _MODIFIERS.items() if mods & bit), "")
        self._events.append(Key(name, pressed, action == glfw.REPEAT, modifier))

    def glfw_mouse_event_callback(self, window: Any, xpos: float, ypos: float) -> None:
        self._cursor_at = self._in_points(xpos, ypos)
        self._events.append(self._cursor_at)

    def glfw_cursor_enter(self, window: Any, enter: int) -> None:
        if not enter:
            self._events.append(CursorLeave())
        elif self._cursor_at:  # GLFW reports no move if it comes back where it was.
            self._events.append(self._cursor_at)

    def glfw_mouse_button_callback(self, window: Any, button: Any, action: Any, mods: Any) -> None:
        # By now the cursor may be far from where the button was pressed; the last move is not.
        at = self._cursor_at or self._in_points(*glfw.get_cursor_pos(window))
        if button in _BUTTON_NAMES:
            self._events.append(Button(_BUTTON_NAMES[button], action == glfw.PRESS, at.x, at.y))

    def glfw_mouse_scroll_callback(self, window: Any, x_offset: float, y_offset: float) -> None:
        self._events.append(Wheel(y_offset))

    def glfw_char_callback(self, window: Any, codepoint: int) -> None:
        self._events.append(Text(chr(codepoint)))

    def glfw_window_focus(self, window: Any, focused: int) -> None:
        if not focused:
            self._events.append(Blur())

    def glfw_window_resize_callback(self, window: Any, width: int, height: int) -> None:
        # The base class divides by the height, which is zero when minimised on Windows.
        self._width, self._height = width, height


class FrameClock:
    """Measures the frame rate, and caps it where the driver ignores vsync."""

    def __init__(self, most_per_second: float = 60.0) -> None:
        self._shortest = 1 / most_per_second
        self._last = time.perf_counter()
        self._mean = self._shortest

    @property
    def rate(self) -> float:
        """Frames a second, smoothed over about half a second."""
        return 1 / self._mean

    def wait(self) -> float:
        """Sleep out the frame, and return its seconds with any stall left out."""
        # Waking a little early leaves the timing to vsync, where there is one.
        time.sleep(max(0.0, self._last + 0.95 * self._shortest - time.perf_counter()))
        return self.count(time.perf_counter() - self._last)

    def count(self, seconds: float) -> float:
        """Note a frame that has just ended, and return its seconds with any stall left out."""
        self._last = time.perf_counter()
        self._mean += (seconds - self._mean) * min(1.0, 2 * seconds)
        return min(seconds, LONGEST_FRAME)


class Platform:
    """What all of a process's windows share: GLFW itself, its errors, and Ctrl-C.

    It starts with the first window and stops with the last.
    """

    def __init__(self) -> None:
        self.interrupted = self.wayland = False
        self.current: object = None  # The window whose OpenGL context is in use.
        self._windows = 0
        self._last_error = ""
        self._earlier_handler: Any = None

    def acquire(self) -> None:
        """Get ready for one more window, or say why there can be none."""
        if not self._windows:
            glfw.set_error_callback(self._note_error)
            if not glfw.init():
                raise self._no_display()
            self.interrupted = False
            self.wayland = glfw.get_platform() == glfw.PLATFORM_WAYLAND
            # A KeyboardInterrupt raised inside one of GLFW's callbacks would be swallowed.
            if threading.current_thread() is threading.main_thread():
                self._earlier_handler = signal.signal(signal.SIGINT, self._note_interrupt)
        self._windows += 1
        self._last_error = ""

    def release(self) -> None:
        """Account for a window that has gone."""
        self._windows -= 1
        if not self._windows:
            glfw.terminate()
            if self._earlier_handler is not None:
                signal.signal(signal.SIGINT, self._earlier_handler)
                self._earlier_handler = None

    def no_opengl(self, cause: Exception) -> OrndroidsError:
        """The error for a display on which no window with OpenGL would open."""
        fix = "Install or update the graphics driver."
        if sys.platform == "linux":
            packages = "libegl1 libwayland-egl1" if self.wayland else "libgl1 libegl1"
            fix = f"On Debian or Ubuntu, run: sudo apt install {packages} libgl1-mesa-dri"
        return OrndroidsError(
            f"no window with OpenGL 3.3 would open ({self._last_error or cause}).\n"
            f"{fix}\n{_WITHOUT_A_WINDOW}"
        )

    def _no_display(self) -> OrndroidsError:
        named = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        cause = f" ({self._last_error})" if named or sys.platform != "linux" else ""
        return OrndroidsError(
            f"there is no display to open a window on{cause}. "
            f"Start from a desktop, or connect with ssh -X.\n{_WITHOUT_A_WINDOW}"
        )

    def _note_error(self, _code: int, description: Any) -> None:
        self._last_error = description.decode(errors="replace")

    def _note_interrupt(self, *_: object) -> None:
        self.interrupted = True


PLATFORM = Platform()


def _no_quad_buffer() -> OrndroidsError:
    return OrndroidsError(
        "this graphics driver offers no quad-buffer stereo. Switch stereo on in its settings, "
        "or use --stereo anaglyph, side-by-side, top-bottom or interlaced."
    )
