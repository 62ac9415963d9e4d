"""Drawing walls: flat or domed, with the flock or the test pattern, corrected or as they are."""

from collections.abc import Iterable
from functools import cached_property, partial

from orndroids.displays.cube.correction import Correction
from orndroids.displays.cube.packet import FramePacket
from orndroids.displays.cube.pattern import Pattern
from orndroids.displays.cube.projection import fitted, wall_views
from orndroids.displays.cube.walls.layout import Layout, Wall
from orndroids.render import Renderer, Target
from orndroids.render.fisheye import FisheyeView
from orndroids.render.panorama import Panorama
from orndroids.render.resources import GLResources
from orndroids.render.view import Viewport


class WallPainter(GLResources):
    """Draws the frame that a renderer holds. What a room does not use is never made."""

    def __init__(self, renderer: Renderer, layout: Layout) -> None:
        super().__init__(renderer.ctx)
        self._renderer, self._layout = renderer, layout
        self._panoramas: dict[Wall, Panorama] = {}
        self._corrections: dict[Wall, Correction] = {}
        renderer.own(self)

    @cached_property
    def _pattern(self) -> Pattern:
        return self.own(Pattern(self.ctx, self._layout))

    def draw(
        self,
        placed: Iterable[tuple[Wall, Viewport]],
        target: Target,
        packet: FramePacket,
        side: int = 0,
        window: tuple[int, int] | None = None,
    ) -> None:
        """Draw one eye's pictures. Given the size of their `window`, they are for projectors."""
        for wall, viewport in placed:
            if min(viewport[2:]) < 1:
                continue
            paint = partial(self._paint, wall, packet, side)
            if window and wall.projector.corrections:
                if wall not in self._corrections:
                    self._corrections[wall] = self.own(Correction(self.ctx, wall))
                aspect = window[0] * wall.viewport[2] / (window[1] * wall.viewport[3])
                self._corrections[wall].draw(paint, target, viewport, aspect)
            else:
                paint(target, fitted(wall, viewport))
            if packet.test_pattern:
                self._pattern.draw_card(wall, target, viewport)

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
        for view in wall_views(self._layout, [(wall, box or target.viewport)], packet, side):
            if isinstance(view, FisheyeView):
                if wall not in self._panoramas:
                    self._panoramas[wall] = self.own(Panorama(self.ctx, "fisheye"))
                self._panoramas[wall].draw_view(self._renderer, view, target, packet.lag)
            else:
                self._renderer.draw(view, target, packet.lag)
