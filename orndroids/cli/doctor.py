"""The command `doctor`: what works on this machine, and the fix for what does not."""

import os
import platform
import sys
from collections.abc import Iterator

from orndroids.base import __version__
from orndroids.base.errors import OrndroidsError

_OPTIONAL = (
    ("Panel", "slimgui", "the viewer runs without its panel"),
    ("Video", "av", 'for .mp4 and .webm, run: pip install ".[video]"'),
    ("Plots", "matplotlib", 'for plots, run: pip install ".[plot]"'),
    ("Notebook", "jupyter_rfb", 'for a live view in Jupyter, run: pip install ".[notebook]"'),
    ("Workbooks", "python-calamine", 'for .xlsx, run: pip install ".[tracks]"'),
    ("HDF5", "h5py", 'for .h5 and .slp, run: pip install ".[tracks]"'),
    ("USD", "usd-core", 'for .usdc, run: pip install ".[usd]"'),
    ("Models", "trimesh", 'for .obj and .stl, run: pip install ".[models]"'),
    ("Headset", "pyopenxr", 'for cube --headset, run: pip install ".[headset]"'),
    ("MPI", "mpi4py", 'for many machines, run: pip install ".[mpi]"'),
)


def doctor() -> None:
    """Check this machine: OpenGL, the display and the extras."""
    for heading, line in _findings():
        print(f"{heading:<12}{line}", flush=True)


def _findings() -> Iterator[tuple[str, str]]:
    """A heading and a line for each part. Raises OrndroidsError last, if there is no OpenGL."""
    from importlib import metadata

    from orndroids.render import Renderer, headless_context, is_software
    from orndroids.render.gl.context import largest_picture

    yield "Orndroids", __version__
    yield "Python", f"{platform.python_version()} on {platform.system()} {platform.machine()}"
    yield "Simulation", _simulation()
    for heading, package, fix in _OPTIONAL:
        try:
            yield heading, f"{package} {metadata.version(package)}"
        except metadata.PackageNotFoundError:
            yield heading, f"{package} is not installed: {fix}"
    yield "Display", _display()
    with headless_context() as ctx:
        yield "OpenGL", ctx.info["GL_VERSION"]
        kind = "software, so the viewer uses lighter settings" if is_software(ctx) else "a GPU"
        yield "Renderer", f"{ctx.info['GL_RENDERER']}: {kind}"
        Renderer(ctx).release()
        side = largest_picture(ctx)
        yield "Pictures", f"the shaders compile; up to {side}x{side}, {ctx.max_samples} samples"


def _simulation() -> str:
    from importlib import metadata

    try:
        from orndroids.jit.threads import thread_count
    except ImportError as error:
        raise OrndroidsError(f"numba cannot be loaded ({error}). Install it again.") from error
    numba, numpy = metadata.version("numba"), metadata.version("numpy")
    return f"numba {numba}, NumPy {numpy}, {thread_count()} threads"


def _display() -> str:
    if sys.platform != "linux":
        return "the system's own"
    if name := os.environ.get("WAYLAND_DISPLAY") or os.environ.get("DISPLAY"):
        return name
    return "none, so no window can open: `orndroids render -o flock.png` needs none"
