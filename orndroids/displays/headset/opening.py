"""Opening a headset and its mirror window, or saying why there is none."""

import os
import sys
from contextlib import ExitStack
from typing import TYPE_CHECKING

import numpy as np

from orndroids.core.errors import OrndroidsError, import_extra
from orndroids.displays.cube.walls import load_layout

if TYPE_CHECKING:
    from orndroids.displays.headset.display import HeadsetDisplay


def open_headset(
    size: tuple[int, int], position: tuple[int, int] | None, fullscreen: bool
) -> "HeadsetDisplay":
    """The arguments are the mirror window's. Use the display in a `with` block."""
    if sys.platform == "darwin":
        raise OrndroidsError("macOS has no OpenXR. For a headset, use Windows or Linux.")
    if sys.platform == "linux":
        # Runtimes take OpenGL through GLX, so on Wayland both libraries must load as for X11.
        os.environ.update(PYGLFW_LIBRARY_VARIANT="x11", PYOPENGL_PLATFORM="glx")
    import_extra("xr", "headset", "A headset")

    from orndroids.displays.headset.display import HeadsetDisplay
    from orndroids.displays.headset.link import Link
    from orndroids.displays.headset.openxr.runtime import Runtime
    from orndroids.displays.headset.openxr.session import OpenXRSession
    from orndroids.ui.window import Window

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
