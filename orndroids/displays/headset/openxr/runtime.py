"""Finding the OpenXR runtime and its headset."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import xr

from orndroids.displays.headset.link import HeadsetError

_NO_RUNTIME = (
    "no OpenXR runtime is running. Start SteamVR, Meta Quest Link, Monado or WiVRn, "
    "and make it the active OpenXR runtime in its settings."
)
_NO_OPENGL = (
    "the active OpenXR runtime takes no OpenGL. Make one that does active, such as SteamVR."
)
_NO_HEADSET = "the OpenXR runtime finds no headset. Connect one, and switch it on."


class Runtime:
    """A connection to the active runtime. Closing it frees all that was made from it."""

    def __init__(self) -> None:
        info = xr.InstanceCreateInfo(
            application_info=xr.ApplicationInfo("Orndroids"),
            enabled_extension_names=[xr.KHR_OPENGL_ENABLE_EXTENSION_NAME],
        )
        try:
            with _quiet():
                self.instance = xr.create_instance(info)
        except xr.ExtensionNotPresentError as error:
            raise HeadsetError(_NO_OPENGL) from error
        except xr.XrException as error:
            raise HeadsetError(_NO_RUNTIME) from error
        try:
            self.system = xr.get_system(self.instance, xr.SystemGetInfo())
            self.gl_version = max((3, 3), self._least_opengl())
        except xr.XrException as error:
            self.close()
            raise HeadsetError(_NO_HEADSET) from error

    def _least_opengl(self) -> tuple[int, int]:
        """No session may be made until this is asked. pyopenxr's wrapper loads only on Windows."""
        address = xr.get_instance_proc_addr(self.instance, "xrGetOpenGLGraphicsRequirementsKHR")
        ask = ctypes.cast(address, xr.PFN_xrGetOpenGLGraphicsRequirementsKHR)
        needs = xr.GraphicsRequirementsOpenGLKHR()
        result = xr.check_result(xr.Result(ask(self.instance, self.system, ctypes.byref(needs))))
        if result.is_exception():
            raise result
        return needs.min_api_version_supported.major, needs.min_api_version_supported.minor

    def close(self) -> None:
        """Disconnect, even from a runtime that has gone."""
        if self.instance:
            with suppress(xr.XrException), _quiet():
                xr.destroy_instance(self.instance)
        self.instance = None


@contextmanager
def reported() -> Iterator[None]:
    """Raise OpenXR's failures as HeadsetError, with its name for each."""
    try:
        yield
    except xr.ResultException as error:
        result = error.get_result_enum()
        raise HeadsetError(f"XR_{result.name}" if result else str(error)) from error


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the pages that loaders and runtimes print at each failed try, unless they are wanted."""
    if "XR_LOADER_DEBUG" in os.environ or not sys.stderr:
        yield
        return
    sys.stderr.flush()
    stderr, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
        os.close(nowhere)
