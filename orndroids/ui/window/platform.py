"""What all of a process's windows share: GLFW itself, its errors, and Ctrl-C."""

import os
import signal
import sys
import threading
from typing import Any

import glfw

from orndroids.core.errors import OrndroidsError

_WITHOUT_A_WINDOW = "To draw without a window, run: orndroids render default -o flock.png"


class Platform:
    """Starts with the first window and stops with the last."""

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
        self._windows, self._last_error = self._windows + 1, ""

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
