"""Choosing a device to draw on with no display, and what is said when a driver refuses."""

import ctypes
import sys

import moderngl
import pytest

from orndroids.base.errors import OrndroidsError
from orndroids.render import headless_context
from orndroids.render.gl import context
from orndroids.render.gl.resources import GLResources

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux draws through EGL")

SOFTWARE, BROKEN = "llvmpipe (LLVM 15)", None


class FakeContext:
    error = "GL_NO_ERROR"

    def __init__(self, renderer):
        self.info, self.bound, self.released = {"GL_RENDERER": renderer}, True, False

    def __enter__(self):
        self.bound = True

    def __exit__(self, *_):
        self.bound = False

    def release(self):
        self.released = True


@pytest.fixture
def machine(monkeypatch):
    """Give EGL these devices, and GLX one. Returns the contexts that are made."""

    def install(*devices, glx=BROKEN):
        made = []

        def create_context(require, standalone, backend=None, device_index=0):
            assert not any(each.bound for each in made)
            renderer = devices[device_index] if backend == "egl" else glx
            if renderer is BROKEN:
                raise Exception("eglInitialize failed" if backend else "cannot open display")
            made.append(FakeContext(renderer))
            return made[-1]

        monkeypatch.setattr(context, "egl_device_count", lambda: len(devices))
        monkeypatch.setattr(moderngl, "create_context", create_context)
        return made

    return install


@pytest.mark.parametrize(
    ("devices", "chosen", "warned"),
    [
        (("first GPU", "second GPU", SOFTWARE), "first GPU", False),
        ((BROKEN, "GPU", SOFTWARE), "GPU", False),
        ((SOFTWARE, BROKEN, "GPU"), "GPU", False),
        ((SOFTWARE, "softpipe"), SOFTWARE, False),
        ((BROKEN, SOFTWARE), SOFTWARE, True),
        ((BROKEN, BROKEN), "through GLX", False),
    ],
)
def test_the_first_gpu_that_starts_is_preferred(machine, devices, chosen, warned, caplog):
    made = machine(*devices, glx="through GLX")
    with headless_context() as ctx:
        assert ctx.info["GL_RENDERER"] == chosen
        assert [each for each in made if each.bound] == [ctx]
        assert [each for each in made if not each.released] == [ctx]
    assert ctx.released
    assert ("(eglInitialize failed), so drawing is in software" in caplog.text) == warned


def test_with_no_device_the_first_cause_is_given(machine):
    machine(BROKEN, BROKEN)
    cause = r"not available \(eglInitialize failed\)\.\nOn Debian"
    with pytest.raises(OrndroidsError, match=cause), headless_context():
        pass


def test_devices_are_counted_as_glcontext_counts_them(monkeypatch):
    monkeypatch.delenv("GLCONTEXT_DEVICE_INDEX", raising=False)
    count = context.egl_device_count()
    with pytest.raises(Exception, match=f"found {count} devices"):
        moderngl.create_context(standalone=True, backend="egl", device_index=count)


def test_a_device_that_the_user_chose_is_the_only_one_tried(monkeypatch):
    monkeypatch.setenv("GLCONTEXT_DEVICE_INDEX", "2")
    monkeypatch.delattr(ctypes, "CDLL")
    assert context.egl_device_count() == 1


def test_a_drivers_refusal_names_the_fix():
    refusal = r"(?s)could not draw: .*Update the driver"
    with pytest.raises(OrndroidsError, match=refusal), headless_context() as ctx:
        ctx.framebuffer([ctx.texture((1, 1), 4), ctx.texture((2, 2), 4)])
    with headless_context() as ctx, pytest.raises(OrndroidsError, match=refusal):
        GLResources(ctx).whole_picture("post/resolve.frag")  # without its SAMPLES


def test_an_opengl_error_fails_a_test():
    with headless_context() as ctx:
        ctx.enable_direct(0xFFFF)
        with pytest.raises(AssertionError, match="GL_INVALID_ENUM"):
            ctx.simple_framebuffer((1, 1)).clear()
