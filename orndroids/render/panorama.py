"""Pictures all round an eye inside the flock: cube maps, equirectangular ones and dome masters."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import moderngl
import numpy as np
from numpy.typing import ArrayLike

from orndroids.base.errors import InputError
from orndroids.base.frame import Frame
from orndroids.base.look import ProjectionName
from orndroids.base.orientation import unit
from orndroids.render.camera.framing import Extent, body_length
from orndroids.render.camera.view import SHORTEST, Array, Camera, View, frustum, view_matrix
from orndroids.render.gl.context import largest_picture
from orndroids.render.gl.resources import GLResources, set_uniforms
from orndroids.render.gl.target import Target
from orndroids.render.renderer import Renderer

# Where each face looks and its up, in reading order over three columns and two rows: right, left,
# up, down, front and back. This is the layout that FFmpeg calls c3x2. Forward is -z.
_FORWARD = np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, -1), (0, 0, 1)], float)
_UP = np.array([(0, 1, 0), (0, 1, 0), (0, 0, 1), (0, 0, -1), (0, 1, 0), (0, 1, 0)], float)
_TURNS = np.stack([np.cross(_FORWARD, _UP), _UP, -_FORWARD], axis=2)  # from the head to a face
_DOWN = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class FisheyeView(View):
    """A view onto a dome. Depths are distances from the eye.

    Its `view` matrix leads to axes at the eye in which y is the zenith and −z the dome's front.
    Its `projection` is that of one face of a cube.
    """

    rim: float  # radians from the zenith
    window: Array  # the viewport's lower left and upper right, (2, 2); the rim's radius is 1
    off_centre: Array  # from the dome's centre to the eye, in radii

    @property
    def diameter(self) -> int:
        """Pixels from rim to rim."""
        pixels_per_radius = np.array(self.viewport[2:]) / np.ptp(self.window, axis=0)
        return round(2 * pixels_per_radius.max())

    @property
    def looks_down(self) -> bool:
        """Whether any of the picture is in the lowest face of a cube round the eye."""
        x, y, z = self.off_centre
        return bool(y - np.cos(self.rim) > (np.sin(self.rim) - np.hypot(x, z)) / np.sqrt(2))

    def project(self, points: ArrayLike) -> Array:
        offsets = np.asarray(points, float) @ self.view[:3, :3] + self.view[3, :3]
        distance = np.maximum(np.linalg.norm(offsets, axis=-1, keepdims=True), 1e-12)
        # Where each line of sight meets the dome, which is a unit sphere.
        along = (offsets / distance) @ self.off_centre[:, None]
        reach = np.sqrt(np.maximum(along**2 + 1 - self.off_centre @ self.off_centre, 0)) - along
        on_dome = self.off_centre + reach * offsets / distance
        level = np.maximum(np.linalg.norm(on_dome[..., ::2], axis=-1, keepdims=True), 1e-12)
        radius = np.arctan2(level, on_dome[..., 1:2]) / self.rim
        across = (on_dome[..., ::2] / level * radius - self.window[0]) / np.ptp(self.window, axis=0)
        depth = np.where(radius <= 1, distance, -distance) / np.linalg.norm(self.view[0, :3])
        return np.concatenate([self.viewport[:2] + across * self.viewport[2:], depth], axis=-1)

    def ray(self, pixel: tuple[float, float]) -> tuple[Array, Array]:
        across = np.subtract(pixel, self.viewport[:2]) / self.viewport[2:]
        place = self.window[0] + across * np.ptp(self.window, axis=0)
        angle = self.rim * min(float(np.hypot(*place)), 1 - 1e-6)
        x, z = unit(place, shortest=SHORTEST) * np.sin(angle)
        return self.eye, unit(self.view[:3, :3] @ ((x, np.cos(angle), z) - self.off_centre))


@dataclass(frozen=True)
class Dome:
    """A dome's forward tilt, and its angle from rim to rim, both in degrees."""

    tilt: float = 0.0
    aperture: float = 180.0

    def __post_init__(self) -> None:
        if not -90 <= self.tilt <= 90:
            raise InputError(f"--tilt: must be from -90 to 90 degrees, not {self.tilt:g}.")
        if not 10 <= self.aperture <= 360:
            raise InputError(f"--aperture: must be from 10 to 360 degrees, not {self.aperture:g}.")


class Panorama(GLResources):
    """Draws all round a camera's eye, with the camera's target at the front.

    With no camera, the eye is near the flock's middle, on the side that the look's camera
    settings give. It then faces the middle's bearing, and the horizon stays level.
    """

    def __init__(
        self, ctx: moderngl.Context, kind: ProjectionName, dome: Dome | None = None
    ) -> None:
        super().__init__(ctx)
        self.kind, self._dome = kind, dome or Dome()
        self.eye = np.zeros(3)
        self._turn = np.eye(3)  # from the world to the head
        self._extent = Extent()
        self._body = 1.0
        self._faces: _Faces | None = None
        self._unwrap = self.whole_picture("post/panorama.frag")

    def follow(self, frame: Frame, seconds: float, camera: Camera | None = None) -> None:
        """Keep the eye at the camera or in the flock, `seconds` after the last call."""
        self._extent.follow(frame, seconds)
        self._body = body_length(frame.stage)
        look = frame.stage.look
        if camera:
            self.eye, self._turn = camera.eye, camera.view((0, 0, 1, 1)).view[:3, :3]
            return
        # A dome shows only what is overhead, and a level flock seen from its own level is a line.
        height = 0.0
        if self.kind == "fisheye":
            height = -0.3
        elif frame.stage.plane == "xz":
            height = 0.15
        offset = np.array([0, height, 0.35])
        if look.elevation is not None:
            elevation = np.radians(look.elevation)
            offset = np.linalg.norm(offset) * np.array([0, np.sin(elevation), np.cos(elevation)])
        cos, sin = np.cos(np.radians(look.azimuth)), np.sin(np.radians(look.azimuth))
        self._turn = np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])
        offset = self._turn @ offset / look.zoom + look.pan
        self.eye = self._extent.centre + self._extent.radius * offset

    def draw(self, renderer: Renderer, target: Target, side: int = 0, lag: float = 0.0) -> None:
        """Fill `target`. Side -1 or 1 is an eye of a head that turns to face each point."""
        tilt, near = np.radians(self._dome.tilt), 0.05 * self._body
        cos, sin = np.cos(tilt), np.sin(tilt)
        turn = self._turn @ np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]])
        matrix = view_matrix(self.eye, turn)
        projection = frustum(-near, near, -near, near, near, 1000 * self._extent.radius)
        view = View(matrix, projection, target.viewport, eye_offset=side * self._body / 12)
        if self.kind == "fisheye":
            view = FisheyeView(
                matrix,
                projection,
                target.viewport,
                eye_offset=view.eye_offset,
                rim=np.radians(self._dome.aperture / 2),
                window=np.outer((-1, 1), target.size) / min(target.size),
                off_centre=np.zeros(3),
            )
        self.draw_view(renderer, view, target, lag)

    def draw_view(self, renderer: Renderer, view: View, target: Target, lag: float) -> None:
        """Draw all round the eye of a view, whose projection is that of one face of a cube."""
        if self.kind == "cubemap":
            for face in _face_views(view, target.size):
                renderer.draw(face, target, lag)
            return
        program = self._unwrap.program
        width, height = view.viewport[2:]
        across = max(width, 2 * height)
        if isinstance(view, FisheyeView):
            across = 2 * view.diameter
            set_uniforms(
                program, u_rim=view.rim, u_window=view.window, u_off_centre=view.off_centre
            )
        # Enough for the faces' centres to be as sharp as the picture.
        side = min(across // 3 + 2, largest_picture(self.ctx) // 3)
        if self._faces is None:
            self._faces = self.own(_Faces(self.ctx, target.transparent))
        self._faces.resize(side, target.wanted_samples)
        self._faces.draw(renderer, view, lag)
        self._faces.texture.use(0)
        target.use(view.viewport)
        set_uniforms(program, u_turns=_TURNS, u_fisheye=self.kind == "fisheye")
        self._unwrap.render()


class _Faces(GLResources):
    """A cube's six faces in one texture.

    They are drawn one at a time and copied in, so that only one has samples and depths.
    """

    def __init__(self, ctx: moderngl.Context, transparent: bool) -> None:
        super().__init__(ctx)
        self._face = self.own(Target(ctx, (1, 1), 0, transparent))
        self._storage = self.own(GLResources(ctx))
        self._size = 0, 0

    def resize(self, side: int, samples: int) -> None:
        self._face.resize((side, side), samples)
        size = 3 * side, 2 * side
        if size != self._size:
            self._storage.release()
            own = self._storage.own
            self.texture = own(self.ctx.texture(size, 4, dtype=self._face.dtype))
            self._framebuffer = own(self.ctx.framebuffer([self.texture]))
            self._size = size

    def draw(self, renderer: Renderer, view: View, lag: float) -> None:
        for face in _face_views(view, self._size):
            renderer.draw(replace(face, viewport=self._face.viewport), self._face, lag)
            self._framebuffer.viewport = face.viewport
            self._face.present(lambda: self._framebuffer)


def _face_views(view: View, size: tuple[int, int]) -> Iterator[View]:
    """The faces that `view` needs, each with its viewport in a picture of this size."""
    xs = [size[0] * n // 3 for n in range(4)]
    ys = [size[1], size[1] // 2, 0]
    pixels_per_radian = ys[1] / 2 + 1  # shared, so that levels of detail agree along the seams
    for index, turn in enumerate(_TURNS):
        if index == _DOWN and isinstance(view, FisheyeView) and not view.looks_down:
            continue
        row, column = divmod(index, 3)
        viewport = xs[column], ys[row + 1], xs[column + 1] - xs[column], ys[row] - ys[row + 1]
        matrix = np.column_stack([view.view[:, :3] @ turn, view.view[:, 3]])
        yield View(matrix, view.projection, viewport, pixels_per_radian, view.eye_offset)
