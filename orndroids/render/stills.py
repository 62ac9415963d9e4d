"""Single pictures of frames, drawn in one OpenGL context that is kept for the life of the process.

The context lives on a thread of its own. So any thread may ask for a picture, and the caller's own
context, such as a game's window or a clip that is being recorded, stays current.
"""

import os
import threading
from concurrent.futures import Future
from contextlib import ExitStack
from queue import SimpleQueue

import moderngl
from PIL import Image

from orndroids.base.frame import Frame
from orndroids.base.look import CameraMode
from orndroids.render.camera.ground import GroundController
from orndroids.render.camera.rig import CameraRig
from orndroids.render.camera.view import Camera
from orndroids.render.gl.context import driver_errors, headless_context
from orndroids.render.gl.target import Target
from orndroids.render.renderer import Renderer

Size = tuple[int, int]

_SAMPLES = 8  # a pixel, as in a clip
_MOST_SIZES = 4  # whose framebuffers are kept

_lock = threading.Lock()
_painters: dict[int, "_Painter"] = {}  # by process, since a fork copies no thread


def draw_still(
    frame: Frame, size: Size, camera: CameraMode | None = None, orn: int | None = None
) -> Image.Image:
    """The frame through a camera, which may go with one `orn`. Earlier calls leave no trace."""
    cameras = CameraRig(GroundController(size), camera)
    cameras.update(frame, 0, watched=orn)
    with _lock:
        if os.getpid() not in _painters:
            _painters[os.getpid()] = _Painter()
    picture: Future[Image.Image] = Future()
    _painters[os.getpid()].orders.put((picture, frame, size, cameras.camera))
    return picture.result()


class _Painter:
    """Draws the `orders`, one at a time."""

    def __init__(self) -> None:
        self.orders: SimpleQueue[tuple[Future, Frame, Size, Camera]] = SimpleQueue()
        self._context = ExitStack()
        self._renderer: Renderer | None = None
        self._targets: list[Target] = []  # The last was used last.
        # An executor would refuse other threads' orders once the main thread had ended.
        threading.Thread(target=self._serve, name="orndroids-pictures", daemon=True).start()

    def _serve(self) -> None:
        with self._context:
            while True:
                picture, *order = self.orders.get()
                try:
                    with driver_errors():
                        picture.set_result(self._draw(*order))  # type: ignore[arg-type]
                except Exception as error:
                    picture.set_exception(error)

    def _draw(self, frame: Frame, size: Size, camera: Camera) -> Image.Image:
        if self._renderer is None:
            # A program's own call of moderngl.get_context must not find ours.
            theirs = moderngl._store.default_context  # type: ignore[attr-defined]
            ctx = self._context.enter_context(headless_context())
            moderngl._store.default_context = theirs  # type: ignore[attr-defined]
            self._renderer = Renderer(ctx, live=False)
        renderer = self._renderer
        target = next((each for each in self._targets if each.size == size), None)
        if target is None and len(self._targets) == _MOST_SIZES:
            target = self._targets[0]
        target = target or Target(renderer.ctx, (1, 1), _SAMPLES)
        self._targets = [*(each for each in self._targets if each is not target), target]
        target.resize(size)
        renderer.forget()
        renderer.upload(frame)
        renderer.draw(camera.view(target.viewport), target)
        return target.read()
