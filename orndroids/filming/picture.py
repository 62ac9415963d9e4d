"""`orndroids.picture`: one instant as an array of pixels, for a program's own loop."""

import numpy as np
from numpy.typing import NDArray

from orndroids.base.errors import InputError
from orndroids.base.frame import Frame
from orndroids.base.look import CameraMode
from orndroids.filming.shot import parse_size
from orndroids.render.stills import draw_still
from orndroids.simulation import Simulation
from orndroids.viewer.showing import check_camera


def picture(
    sim: Simulation | Frame,
    size: tuple[int, int] = (84, 84),
    camera: CameraMode = "orbit",
    *,
    orn: int | None = None,
) -> NDArray[np.uint8]:
    """Draw this instant, with no display. Only the first call is slow, and any thread may call.

    The same instant always gives the same picture, so it has no trails. Nor has it any text.
    Your own OpenGL context stays current. "orbit" holds still in a wrapping world, in a level one
    with edges, and with `look.fixed_camera`. Elsewhere it frames the Orns of that instant.

    Parameters
    ----------
    sim
        A simulation, which is not changed, or a frame.
    size
        (width, height), in pixels.
    camera
        "orbit" for the whole flock, "follow" for a tribe, "chase" for the view from behind an Orn,
        "eyes" for its own, or "timeline" for the scene's keyframes.
    orn
        The id of the Orn that "follow", "chase" and "eyes" go with. Omitted: one of the first
        tribe.

    Returns
    -------
    (height, width, 3) uint8
        Red, green and blue, with the top row first.

    Examples
    --------
    >>> orndroids.picture(sim, size=(96, 64), camera="eyes", orn=3).shape  # doctest: +SKIP
    (64, 96, 3)
    """
    if not isinstance(sim, Simulation | Frame):
        raise InputError(f"picture takes a Simulation or a Frame, not {type(sim).__name__}.")
    frame = sim if isinstance(sim, Frame) else sim.shared_frame()
    check_camera(camera)
    check_orn(frame, orn)
    return np.array(draw_still(frame, parse_size(size), camera, orn))


def check_orn(frame: Frame, orn: int | None) -> None:
    """Refuse an id that is not in the frame."""
    if orn is not None and (np.ndim(orn) or orn not in frame.id):
        raise InputError(f"orn: no living Orn has the id {orn!r}. See frame().id.")
