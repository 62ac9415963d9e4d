"""The page in Debian's Firefox, which draws with Mesa under Xvfb and is driven by Marionette."""

import base64
import io
import json
import os
import signal
import socket
import subprocess
import time

import pytest
from PIL import Image

from tests.export.outside.scenes import PAGE_SCENES, source_of
from tests.export.test_in_chromium import difference

PREFERENCES = {
    "marionette.port": 0,  # any that is free, which it writes in the profile
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "webgl.force-enabled": True,
}
SHIFT, CONTROL = "\ue008", "\ue009"  # as WebDriver writes them


class Firefox:
    """A Marionette client. Each message is its length, a colon and JSON."""

    def __init__(self, connection):
        self._stream = connection.makefile("rwb")
        self._receive()
        self.send("NewSession")
        self.send("SetTimeouts", script=120_000)

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def send(self, name, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{name}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result

    def run(self, script):
        return self.send("ExecuteScript", script=f"return (async () => {{ {script} }})()")["value"]

    def embed(self, page):
        """Open a page in an iframe of 640x360, within a long one."""
        outer = page.with_name("outer.html")
        outer.write_text(
            '<body style="margin: 0; height: 3000px">'
            f'<iframe src="{page.name}#t=1.5" width="640" height="360" frameborder="0"></iframe>'
        )
        self.send("Navigate", url=outer.as_uri())
        self.send("SwitchToFrame", id=0)
        notice = self.run("""
            const notice = document.getElementById("notice");
            while (notice.textContent === "Loading…") await new Promise(requestAnimationFrame);
            return notice.textContent;
        """)
        assert notice == ""

    def picture(self):
        text = self.run("""
            for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
            return document.querySelector("canvas").toDataURL().split(",")[1];
        """)
        return Image.open(io.BytesIO(base64.b64decode(text))).convert("RGB")

    def act(self, kind, *actions):
        self.send("PerformActions", actions=[{"type": kind, "id": kind, "actions": actions}])

    def press(self, *keys):
        """Hold the keys together, and let go."""
        self.act("key", *({"type": t, "value": key} for t in ("keyDown", "keyUp") for key in keys))


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    profile = tmp_path_factory.mktemp("firefox")
    lines = (f'user_pref("{key}", {json.dumps(value)});\n' for key, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = ["xvfb-run", "-a", "-s", "-screen 0 1024x768x24", "firefox-esr", "--marionette"]
    command = ["env", "MOZ_REMOTE_SETTINGS_DEVTOOLS=1", *command]  # Or it ignores that server.
    with subprocess.Popen([*command, "--profile", profile], start_new_session=True) as process:
        try:
            port = profile / "MarionetteActivePort"
            while not (port.exists() and port.read_text()):
                assert process.poll() is None
                time.sleep(0.2)
            with socket.create_connection(("127.0.0.1", int(port.read_text())), 300) as connection:
                yield Firefox(connection)
        finally:
            os.killpg(process.pid, signal.SIGTERM)


@pytest.mark.parametrize("name", PAGE_SCENES)
def test_its_picture_is_that_of_render(name, firefox, command, tmp_path):
    scene = [source_of(name, tmp_path), "--seconds=1.6", "--fps=10", "--set=look.legend=false"]
    command("export", *scene, "-o", "page.html")
    command("render", *scene, "-o", "%d.png", "--size=640x360")
    firefox.embed(tmp_path / "page.html")
    box = 0, 70, 640, 360  # below any caption
    shown = firefox.picture()
    shown.save(tmp_path / "page.png")
    mean, far_out = difference(shown.crop(box), Image.open(tmp_path / "15.png").crop(box))
    print(f"\n{name}: {mean:.2f} levels from render's picture, and {far_out:.2%} of pixels far out")
    assert mean < 1.5 and far_out < 0.003


def test_the_mouse_and_keys_move_the_view_and_the_wheel_scrolls_the_page(
    firefox, command, tmp_path
):
    command("export", "classic", "--seconds=2", "-o", "page.html")
    firefox.embed(tmp_path / "page.html")
    pictures = [firefox.picture()]
    start, end = ({"type": "pointerMove", "x": x, "y": 100} for x in (100, 180))
    down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
    wheel = {"type": "scroll", "x": 100, "y": 100, "deltaX": 0, "deltaY": 100}
    firefox.act("pointer", start, down, end, up)
    pictures.append(firefox.picture())
    for keys in "w", SHIFT + "d":
        firefox.press(*keys)
        pictures.append(firefox.picture())
    firefox.act("key", {"type": "keyDown", "value": CONTROL})
    firefox.act("wheel", wheel)
    firefox.send("ReleaseActions")
    pictures.append(firefox.picture())
    assert len({each.tobytes() for each in pictures}) == 5

    firefox.run('document.getElementById("reset").focus()')
    firefox.press(" ")
    assert firefox.picture() == pictures[0]
    firefox.act("wheel", wheel)
    assert firefox.picture() == pictures[0]
    firefox.send("SwitchToParentFrame")
    assert firefox.run("while (!scrollY) await new Promise(requestAnimationFrame); return scrollY")
