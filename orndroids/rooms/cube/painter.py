"""Drawing walls: flat or domed, with the flock or the test pattern, corrected or as they are."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial

import moderngl
import numpy as np
from PIL import Image, ImageDraw

from orndroids.base.frame import Viewport
from orndroids.render import Renderer, Target
from orndroids.render.gl.resources import GLResources, set_uniforms
from orndroids.render.lettering import SEMIBOLD, Font
from orndroids.render.panorama import FisheyeView, Panorama
from orndroids.rooms.cube.packet import FramePacket
from orndroids.rooms.cube.projection import eye_side, fitted_viewport, wall_views
from orndroids.rooms.cube.signs import SignPass
from orndroids.rooms.walls.layout import Layout, Wall
from orndroids.rooms.walls.projector import drawn_cells, mask_levels, mesh_nodes

# A warp mesh of one cell that changes nothing: x, y, u, v and intensity at each corner.
_UNWARPED = np.array([[(2 * u - 1, 2 * v - 1, u, v, 1) for u in (0, 1)] for v in (0, 1)], "f4")
_MAX_SIDE = 4096  # of a picture that is enlarged for a mesh that shows only a part of it

_GREYS = (0, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 100)  # per cent of the full signal
_SPACINGS = np.outer(10.0 ** np.arange(-2, 4), (1, 2, 5)).ravel()  # metres
_CARD_SIZE = (780, 210)
_BLACK, _SILVER, _WHITE = (0, 0, 0), (192, 192, 192), (255, 255, 255)


class WallPainter(GLResources):
    """Draws the frame that a renderer holds onto walls. Its passes are made on first use."""

    def __init__(self, renderer: Renderer, layout: Layout) -> None:
        super().__init__(renderer.ctx)
        self._renderer, self._layout = renderer, layout
        self._panoramas: dict[Wall, Panorama] = {}
        self._corrections: dict[Wall, _Correction] = {}
        renderer.own(self)

    @cached_property
    def _pattern(self) -> "_TestPattern":
        return self.own(_TestPattern(self.ctx, self._layout))

    @cached_property
    def _signs(self) -> SignPass:
        return SignPass(self._renderer)

    def draw(
        self,
        placed: Iterable[tuple[Wall, Viewport]],
        target: Target,
        packet: FramePacket,
        side: int = 0,
        window: tuple[int, int] | None = None,
    ) -> None:
        """Draw one eye's pictures. Given the size of their `window`, they are for projectors."""
        self._signs.place(packet.sign, packet.transform, packet.frame.brightness)
        for wall, viewport in placed:
            if min(viewport[2:]) < 1:
                continue
            paint = partial(self._paint, wall, packet, side)
            if window and wall.projector.corrections:
                if wall not in self._corrections:
                    self._corrections[wall] = self.own(_Correction(self.ctx, wall))
                aspect = window[0] * wall.viewport[2] / (window[1] * wall.viewport[3])
                self._corrections[wall].draw(paint, target, viewport, aspect)
            else:
                paint(target, fitted_viewport(wall, viewport))
            if packet.test_pattern:
                self._pattern.draw_card(wall, eye_side(wall, packet, side), target, viewport)

    def _paint(
        self,
        wall: Wall,
        packet: FramePacket,
        side: int,
        target: Target,
        box: Viewport | None = None,
    ) -> None:
        if packet.test_pattern:
            self._pattern.draw_grids(wall, target, box or target.viewport)
            return
        self._signs.in_stereo = side != 0 or wall.eye != "both"
        for view in wall_views(self._layout, [(wall, box or target.viewport)], packet, side):
            if isinstance(view, FisheyeView):
                if wall not in self._panoramas:
                    self._panoramas[wall] = self.own(Panorama(self.ctx, "fisheye"))
                self._panoramas[wall].draw_view(self._renderer, view, target, packet.lag)
            else:
                self._renderer.draw(view, target, packet.lag)


class _Correction(GLResources):
    """The last pass before a projector: its warp mesh, blend mask and soft edges."""

    def __init__(self, ctx: moderngl.Context, wall: Wall) -> None:
        super().__init__(ctx)
        self._wall, projector = wall, wall.projector
        vertices = drawn_cells(mesh_nodes(projector.mesh) if projector.mesh else _UNWARPED)
        spans = np.maximum(np.ptp(vertices.reshape(-1, 5), axis=0), 1e-3)
        self._place_span, self._texel_span = spans[:2], spans[2:4]
        content = [(self.own(ctx.buffer(vertices)), "2f 2f 1f", "in_place", "in_texel", "in_level")]
        self._mesh = self.own(
            ctx.vertex_array(self.program("rooms/warp.vert", "rooms/warp.frag"), content)
        )
        levels = mask_levels(projector.mask) if projector.mask else np.full((1, 1, 3), 255, "u1")
        dtype = "f1" if levels.itemsize == 1 else "nu2"
        height, width, _ = levels.shape
        self._mask = self.own(ctx.texture((width, height), 3, levels, dtype=dtype))
        self._mask.repeat_x = self._mask.repeat_y = False
        self._picture = self.own(Target(ctx, (1, 1)))
        set_uniforms(
            self._mesh.program,
            u_mask=1,
            u_soft_edges=projector.soft_edges,
            u_gamma=projector.gamma,
            u_mask_gamma=1.0 if projector.gamma_corrected else projector.gamma,
        )

    def draw(
        self, paint: Callable[[Target], None], target: Target, viewport: Viewport, aspect: float
    ) -> None:
        """Have `paint` fill a scratch picture, and draw that corrected into a viewport.

        `aspect` is the viewport's, before stereo squeezes it.
        """
        pixels = np.array(viewport[2:])
        if self._wall.projector.mesh:
            middle, scale = np.zeros(2), np.array([1 / aspect, 1])
            # As many pixels to the metre as the projector has, in whichever direction has more.
            needed = pixels * (scale * self._place_span / 2) / self._texel_span
            size = (needed / self._wall.size).max() * np.array(self._wall.size)
            size *= min(1, max(_MAX_SIDE, *pixels) / size.max())
        else:
            x, y, width, height = fitted_viewport(self._wall, viewport)
            size = np.array([width, height])
            middle = (2 * np.subtract((x, y), viewport[:2]) + size) / pixels - 1
            scale = size / pixels
        self._picture.resize((round(size[0]), round(size[1])), target.wanted_samples)
        paint(self._picture)
        self._picture.texture.use(0)
        self._mask.use(1)
        target.use(viewport)
        self.ctx.enable_only(moderngl.NOTHING)
        set_uniforms(self._mesh.program, u_middle=middle, u_scale=scale)
        self._mesh.render(moderngl.TRIANGLES)


class _TestPattern(GLResources):
    """Grids, names and greys for lining projectors up.

    The grids depend only on the place in the room, so they carry on from one projector to the next.
    """

    def __init__(self, ctx: moderngl.Context, layout: Layout) -> None:
        super().__init__(ctx)
        self._head = layout.head
        wanted = np.median([min(wall.size) for wall in layout.walls]) / 8
        self._spacing = float(_SPACINGS[np.abs(np.log(_SPACINGS / wanted)).argmin()])
        self._grids = self.whole_picture("rooms/pattern.frag")
        self._copy = self.whole_picture("post/copy.frag")
        self._cards: dict[tuple[str, int], moderngl.Texture] = {}

    def draw_grids(self, wall: Wall, target: Target, viewport: Viewport) -> None:
        """Draw in place of the wall's picture."""
        program, dome = self._grids.program, wall.dome
        set_uniforms(program, u_is_dome=bool(dome), u_spacing=self._spacing, u_head=self._head)
        set_uniforms(program, u_corners=wall.corners[[0, 1, 3]])
        if dome:
            set_uniforms(program, u_window=dome.window, u_rim=np.radians(dome.aperture / 2))
        target.use(viewport)
        self.ctx.enable_only(moderngl.NOTHING)
        self._grids.render()

    def draw_card(self, wall: Wall, eye: int, target: Target, viewport: Viewport) -> None:
        """Draw the wall's name, the eye's and the grey levels, just under the viewport's middle."""
        if (wall.name, eye) not in self._cards:
            words = "lines every 10°" if wall.dome else f"squares of {self._spacing:g} m"
            card = pattern_card(wall.name, words, eye).transpose(Image.Transpose.FLIP_TOP_BOTTOM)
            texture = self.own(self.ctx.texture(_CARD_SIZE, 3, card.tobytes()))
            texture.build_mipmaps()
            texture.repeat_x = texture.repeat_y = False
            self._cards[wall.name, eye] = texture
        x, y, width, height = viewport
        wide = round(min(0.45 * width, 0.7 * height))
        high = wide * _CARD_SIZE[1] // _CARD_SIZE[0]
        self._cards[wall.name, eye].use(0)
        target.use((x + (width - wide) // 2, y + round(0.45 * height) - high, wide, high))
        self._copy.render()


def pattern_card(name: str, words: str, eye: int = 0) -> Image.Image:
    card = Image.new("RGB", _CARD_SIZE)
    width, height = _CARD_SIZE
    pen, small = ImageDraw.Draw(card), Font(SEMIBOLD, 26)
    size = min(72, 72 * (width - 40) / max(Font(SEMIBOLD, 72).length(name), 1))
    Font(SEMIBOLD, size).draw(card, (width / 2, 48), name, _WHITE, "mm")
    small.draw(card, (width / 2, 108), words, _SILVER, "mm")
    if eye:  # Each at its own side, so that both can be read where the eyes' pictures overlap.
        label = "LEFT EYE" if eye < 0 else "RIGHT EYE"
        Font(SEMIBOLD, 46).draw(card, (width / 2 + 260 * eye, 106), label, _WHITE, "mm")
    step = width // len(_GREYS)
    for index, percent in enumerate(_GREYS):
        level = round(2.55 * percent)
        pen.rectangle((index * step, 135, (index + 1) * step, height), (level, level, level))
        ink = _BLACK if percent > 50 else _WHITE
        small.draw(card, ((index + 0.5) * step, 192), str(percent), ink, "mm")
    return card
