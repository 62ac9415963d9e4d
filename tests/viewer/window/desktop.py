"""A private X display, and a user's hands and eyes for the programs that run on it."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress

import numpy as np
import psutil
from PIL import ImageGrab

PATIENCE = 120  # Seconds. Only a failing test waits this long.
MISSING = [tool for tool in ("Xvfb", "xdotool") if not shutil.which(tool)]


def wait_for(condition, what="the condition", timeout=PATIENCE):
    """Return the first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.04)
    return value


def difference(first, second):
    """The share of pixels that plainly differ."""
    if first.shape != second.shape:
        return 1.0
    return (np.abs(first.astype(np.int16) - second).max(axis=2) > 12).mean()


class Desktop:
    """An Xvfb on a free display number. It closes the programs that it launched."""

    def __init__(self, size=(1600, 1000), dpi=None, options=()):
        reader, writer = os.pipe()
        screen = ["-screen", "0", f"{size[0]}x{size[1]}x24", "-nolisten", "tcp", "-noreset"]
        self._server = subprocess.Popen(
            ["Xvfb", "-displayfd", str(writer), *screen, *options],
            pass_fds=[writer],
            stderr=subprocess.DEVNULL,
        )
        os.close(writer)
        with os.fdopen(reader) as announced:
            self.display = f":{int(announced.readline())}"
        self.env = {k: v for k, v in os.environ.items() if k != "WAYLAND_DISPLAY"}
        self.env |= {"DISPLAY": self.display, "XDG_SESSION_TYPE": "x11"}
        self.programs = []
        if dpi:
            self._announce_dpi(dpi)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for program in self.programs:
            program.end()
        self._server.terminate()
        self._server.wait()

    def _announce_dpi(self, dpi):
        name = "RESOURCE_MANAGER"
        command = ["xprop", "-root", "-f", name, "8s", "-set", name, f"Xft.dpi: {dpi}"]
        subprocess.run(command, env=self.env, check=True)

    def xdotool(self, *arguments):
        """Run xdotool, and return what it printed."""
        command = ["xdotool", *map(str, arguments)]
        done = subprocess.run(command, env=self.env, capture_output=True, timeout=PATIENCE)
        return done.stdout.decode(errors="replace").strip()

    def windows(self, title="Orndroids"):
        """The ids of the visible windows whose titles match a regular expression."""
        return self.xdotool("search", "--onlyvisible", "--name", title).split()

    def pixels(self, box=None):
        """The screen, or a (left, top, right, bottom) part of it, as (rows, columns, 3) bytes."""
        return np.asarray(ImageGrab.grab(box, xdisplay=self.display).convert("RGB"))

    def start(self, command, cwd=None, env=None):
        """Start any command on this display, without waiting."""
        return Program(self, command, cwd, env or {})

    def launch(self, *arguments, cwd=None, env=None, title="Orndroids"):
        """Run `orndroids ARGUMENTS`, and wait for its window."""
        command = [sys.executable, "-m", "orndroids", *arguments]
        return self.start(command, cwd, env).attach(title)


class Program:
    """A running program and one of its windows. Places are in that window's pixels."""

    def __init__(self, desktop, command, cwd, env):
        self.desktop = desktop
        self.window = None
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self.process = subprocess.Popen(
            list(map(str, command)),
            cwd=cwd,
            env=desktop.env | env,
            stdout=self._log,
            stderr=self._log,
        )
        desktop.programs.append(self)

    @property
    def output(self):
        """All that it has printed, on either stream."""
        return os.pread(self._log.fileno(), 1 << 22, 0).decode(errors="replace")

    def wait_for(self, condition, what="the condition", timeout=PATIENCE):
        """As `wait_for`, but failing at once if the program ends."""

        def check():
            assert self.process.poll() is None, f"ended before {what}:\n{self.output}"
            return condition()

        try:
            return wait_for(check, what, timeout)
        except AssertionError as error:
            error.add_note(f"Title: {self.window and self.title}\nOutput: {self.output}")
            raise

    def attach(self, title="Orndroids"):
        """Wait for a window, and give it the keyboard."""
        self.window = self.wait_for(lambda: self.desktop.windows(title), "a window")[0]
        self.desktop.xdotool("windowfocus", self.window)
        return self

    @property
    def title(self):
        return self.desktop.xdotool("getwindowname", self.window)

    @property
    def box(self):
        """The window's (left, top, right, bottom) on the screen."""
        shown = self.desktop.xdotool("getwindowgeometry", "--shell", self.window)
        at = {key: int(value) for key, value in (line.split("=") for line in shown.split())}
        return at["X"], at["Y"], at["X"] + at["WIDTH"], at["Y"] + at["HEIGHT"]

    def pixels(self):
        return self.desktop.pixels(self.box)

    def wait_for_title(self, text):
        return self.wait_for(lambda: text in self.title, f'"{text}" in the title')

    def wait_for_output(self, text):
        return self.wait_for(lambda: text in self.output, f'"{text}" in the output')

    def wait_for_picture(self, test=lambda pixels: pixels.std() > 5, what="a picture"):
        """Return the first picture that passes `test`; by default, any that is not blank."""
        return self.wait_for(lambda: test(seen := self.pixels()) and [seen], what)[0]

    def wait_for_change(self, before, share=0.002):
        """Return the first picture that differs from `before`."""
        return self.wait_for_picture(lambda seen: difference(seen, before) > share, "a change")

    def key(self, *names):
        self.desktop.xdotool("key", *names)

    @contextmanager
    def holding(self, name):
        self.desktop.xdotool("keydown", name)
        yield
        self.desktop.xdotool("keyup", name)

    def _to(self, x, y):
        return "mousemove", "--window", self.window, round(x), round(y)

    def move(self, x, y):
        self.desktop.xdotool(*self._to(x, y))

    def click(self, x, y, button=1):
        """Button 1 is the left and 3 the right; 4 and 5 turn the wheel."""
        self.desktop.xdotool(*self._to(x, y), "mousedown", button, "mouseup", button)

    def drag(self, *places, button=1):
        """Press at the first place, pass through the others, and release."""
        moves = [word for place in places[1:] for word in self._to(*place)]
        self.desktop.xdotool(*self._to(*places[0]), "mousedown", button, *moves, "mouseup", button)

    def resize(self, width, height):
        self.desktop.xdotool("windowsize", self.window, width, height)

    def finish(self, status=0):
        """Wait for the program to end, cleanly and with this status."""
        assert self.process.wait(PATIENCE) == status, self.output
        assert "Traceback" not in self.output, self.output

    def quit(self):
        self.key("Escape")
        self.finish()

    def end(self):
        """Stop it if it still runs. Asking first lets a launcher stop its own children."""
        children = []
        if self.process.poll() is None:
            children = psutil.Process(self.process.pid).children(recursive=True)
        self.process.terminate()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        self._log.close()
