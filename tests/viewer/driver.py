"""A viewer on a test's display, with its controls known by name."""

import json
import os
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

from tests.viewer.window.desktop import Program

ROOT = Path(__file__).parents[2]


class ProbedViewer(Program):
    """`orndroids ARGUMENTS`, run by way of the probe. It is flying once this returns.

    `first` is Python code to run in its process before the command.
    """

    def __init__(self, desktop, *arguments, cwd, env=None, first=""):
        self._folder = tempfile.TemporaryDirectory()
        self._report = Path(self._folder.name, "report.json")
        env = env or {}
        path = os.pathsep.join(filter(None, [env.get("PYTHONPATH"), str(ROOT)]))
        program = (
            f"{first}\nimport runpy\nrunpy.run_module('tests.viewer.probe', run_name='__main__')"
        )
        command = [sys.executable, "-c", program, self._report, *arguments]
        super().__init__(desktop, command, cwd, env | {"PYTHONPATH": path})
        self.wait_for(self._report.exists, "the first frame")
        self.attach()

    @property
    def state(self):
        """What the probe saw after the latest frame."""
        return SimpleNamespace(**json.loads(self._report.read_text()))

    def until(self, test, what="a state"):
        """The first state that passes `test`."""
        return self.wait_for(lambda: test(state := self.state) and state, what)

    def settle(self):
        """The state once all the input so far has been acted on and drawn."""
        sent = self.state.frames
        heard = self.until(lambda state: state.frames > sent + 1 and state.idle).frames
        return self.until(lambda state: state.frames > heard + 2)

    def still(self):
        """The picture, once the input so far has been drawn."""
        self.settle()
        return self.pixels()

    def spot(self, control, share=0.5):
        """The pixel that lies a share of the way along a control."""
        state = self.until(lambda state: control in state.controls, f"the control {control}")
        left, top, right, bottom = state.controls[control]
        return (left + share * (right - left)) * state.scale, (top + bottom) / 2 * state.scale

    def press(self, control, share=0.5):
        """Click a control, and return the state that follows."""
        self.click(*self.spot(control, share))
        return self.settle()

    def end(self):
        super().end()
        self._folder.cleanup()
