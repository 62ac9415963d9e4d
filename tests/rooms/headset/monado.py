"""Monado, a real OpenXR runtime, with a headset and controllers that a keyboard works."""

import importlib.util
import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from tests.viewer.window.desktop import Program

MANIFEST = Path("/usr/share/openxr/1/openxr_monado.json")
NEEDS = {
    "the headset extra": importlib.util.find_spec("xr"),
    "monado-service": shutil.which("monado-service"),
    "libopenxr1-monado": MANIFEST.exists(),
}
MISSING = [name for name, found in NEEDS.items() if not found]

PARTS = {
    "trigger": ("mouse", 1),
    "grip": ("mouse", 2),
    "menu": ("key", "n"),
    "stick right": ("key", "h"),
    "stick forward": ("key", "t"),
    "head up": ("key", "Up"),
}


class Monado:
    """A service of the test's own. Programs find it by `env`, and its window shows both lenses."""

    def __init__(self, desktop):
        self.desktop = desktop
        self._folder = tempfile.TemporaryDirectory()  # A socket's path must be short.
        home = self._folder.name
        self.env = {"XDG_RUNTIME_DIR": home, "XR_RUNTIME_JSON": str(MANIFEST)}
        self._settings = self.env | {
            "XDG_CONFIG_HOME": home,
            "XRT_NO_STDIN": "1",
            "XRT_COMPOSITOR_FORCE_XCB": "1",
            "XRT_COMPOSITOR_SCALE_PERCENTAGE": "50",
            "XRT_COMPOSITOR_DEFAULT_FRAMERATE": "10",  # It draws in software too.
            "QWERTY_ENABLE": "1",
            "XRT_DEBUG_GUI": "1",
        }

    def start(self):
        socket = Path(self._folder.name, "monado_comp_ipc")
        socket.unlink(missing_ok=True)
        # As root it would take real-time priority, and starve all else.
        unprivileged = ["setpriv", "--bounding-set=-sys_nice"] * (os.geteuid() == 0)
        command = [*unprivileged, "monado-service"]
        self.service = Program(self.desktop, command, self._folder.name, self._settings)
        self.service.wait_for(socket.exists, "its socket")
        # This window hears the keys and the mouse, and is slow to draw at its full size.
        self.service.attach("^Monado!").resize(40, 40)
        self.desktop.xdotool("windowmove", self.service.window, 0, 400)

    def lenses(self):
        """The left and right halves of the headset's screen."""
        return np.hsplit(self.desktop.pixels((0, 0, 640, 360)).astype(int), 2)

    @contextmanager
    def pressing(self, part):
        """Hold a part of the right controller, or turn the head."""
        self.desktop.xdotool("windowfocus", self.service.window)
        self.service.move(3, 35)
        device, name = PARTS[part]
        self.desktop.xdotool(f"{device}down", name)
        yield
        self.desktop.xdotool(f"{device}up", name)
