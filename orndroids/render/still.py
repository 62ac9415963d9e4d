"""One frame as a PNG, which is how a notebook shows a simulation."""

import io

from orndroids.core.frame import Frame
from orndroids.render.camera_rig import CameraRig
from orndroids.render.context import headless_context
from orndroids.render.ground_camera import GroundController
from orndroids.render.presenter import Presenter


def png_of(frame: Frame, size: tuple[int, int] = (800, 450)) -> bytes:
    """The frame from the orbit camera, drawn with no display."""
    with headless_context() as ctx:
        presenter, cameras = (
            Presenter(ctx, samples=8, live=False),
            CameraRig(GroundController(size)),
        )
        cameras.update(frame, 0)
        presenter.upload(frame)
        presenter.resize(size)
        view = cameras.camera.view(presenter.target.viewport)
        presenter.draw(lambda _, target: presenter.renderer.draw(view, target))
        file = io.BytesIO()
        presenter.target.read().save(file, "PNG")
        return file.getvalue()
