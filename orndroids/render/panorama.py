"""Pictures all round an eye inside the flock: cube maps, equirectangular ones and dome masters."""

from typing import Literal

import moderngl
import numpy as np

from orndroids.core.frame import Frame
from orndroids.render.context import largest_picture
from orndroids.render.extent import Extent, body_length
from orndroids.render.programs import Owner, set_uniforms
from orndroids.render.renderer import Renderer
from orndroids.render.target import Target
from orndroids.render.view import View, frustum

PanoramaKind = Literal["cubemap", "equirect", "fisheye"]

# Where each face looks and its up, in reading order over three columns and two rows: right, left,
# up, down, front and back. This is the layout that FFmpeg calls c3x2. Forward is -z.
_FORWARD = np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, -1), (0, 0, 1)], float)
_UP = np.array([(0, 1, 0), (0, 1, 0), (0, 0, 1), (0, 0, -1), (0, 1, 0), (0, 1, 0)], float)
_TURNS = np.stack([np.cross(_FORWARD, _UP), _UP, -_FORWARD], axis=2)  # from the world to a face


class Panorama(Owner):
    """The eye is a little in front of the flock's middle, and faces it."""

    def __init__(self, ctx: moderngl.Context, kind: PanoramaKind) -> None:
        super().__init__(ctx)
        self.kind = kind
        self.eye = np.zeros(3)
        self._extent = Extent()
        self._body = 1.0
        self._faces: Target | None = None
        self._unwrap = self.whole_picture("panorama.frag")

    def follow(self, frame: Frame, seconds: float) -> None:
        """Keep the eye in the flock, `seconds` after the last call."""
        self._extent.follow(frame, seconds)
        self._body = body_length(frame.stage)
        # A dome shows only what is overhead, and a level flock seen from its own level is a line.
        height = -0.3 if self.kind == "fisheye" else 0.15 if frame.stage.plane == "xz" else 0.0
        self.eye = self._extent.centre + self._extent.radius * np.array([0, height, 0.35])

    def draw(self, renderer: Renderer, target: Target, side: int = 0, blend: float = 1.0) -> None:
        """Fill `target`. Side -1 or 1 is an eye of a head that turns to face each point."""
        if self.kind == "cubemap":
            self._draw_faces(renderer, target, side, blend)
            return
        # Enough for the faces' centres to be as sharp as the picture.
        across = max(target.size[0], 2 * target.size[1])
        across = 2 * min(target.size) if self.kind == "fisheye" else across
        face = min(across // 3 + 2, largest_picture(self.ctx) // 3)
        self._faces = self._faces or self.own(Target(self.ctx, (1, 1), target.samples))
        self._faces.resize((3 * face, 2 * face))
        self._draw_faces(renderer, self._faces, side, blend)
        self._faces.texture.use(0)
        target.use()
        set_uniforms(
            self._unwrap.program,
            u_turns=_TURNS,
            u_fisheye=self.kind == "fisheye",
            u_shape=np.divide(target.size, min(target.size)),
        )
        self._unwrap.render()

    def _draw_faces(self, renderer: Renderer, target: Target, side: int, blend: float) -> None:
        near = 0.05 * self._body
        projection = frustum(-near, near, -near, near, near, 1000 * self._extent.radius)
        xs = [target.size[0] * n // 3 for n in range(4)]
        ys = [target.size[1], target.size[1] // 2, 0]
        for index, turn in enumerate(_TURNS):
            row, column = divmod(index, 3)
            viewport = xs[column], ys[row + 1], xs[column + 1] - xs[column], ys[row] - ys[row + 1]
            matrix = np.eye(4)
            matrix[:3, :3], matrix[3, :3] = turn, -self.eye @ turn
            view = View(matrix, projection, viewport, ys[1] / 2 + 1, swivel=side * self._body / 12)
            renderer.draw(view, target, blend)
