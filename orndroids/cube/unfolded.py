"""The walls unfolded into one picture."""

import numpy as np

from orndroids.cube.moment import Moment
from orndroids.cube.net import unfold
from orndroids.cube.projection import pixel_box, wall_views
from orndroids.cube.walls.layout import Layout, Wall
from orndroids.render import Renderer, Target
from orndroids.render.view import Viewport

PAGE = (0.043, 0.051, 0.075)  # the colour around the walls


class Unfolded:
    """A room's net, as large as fits in the middle of a picture."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._leaves = unfold(layout)
        boxes = np.array([leaf.box for leaf in self._leaves])
        self._boxes = boxes - np.tile(boxes[:, :2].min(axis=0), 2)
        self.size = self._boxes[:, 2:].max(axis=0)  # metres

    def placed(self, size: tuple[int, int]) -> list[tuple[Wall, Viewport]]:
        """Each wall, turned as it lies, and its part of a picture of this size."""
        # The first wall gets a whole number of pixels, so that walls of one size come out alike.
        width = self._leaves[0].wall.size[0]
        per_metre = (size / self.size).min()
        per_metre = np.floor(per_metre * width + 1e-6) / width or per_metre
        corner = np.tile((size - per_metre * self.size + 1e-6) // 2, 2)
        return [
            (leaf.wall, pixel_box(corner + per_metre * box))
            for leaf, box in zip(self._leaves, self._boxes, strict=True)
        ]

    def draw(self, renderer: Renderer, target: Target, moment: Moment, side: int = 0) -> None:
        """Fill `target` with the frame that the renderer holds, as one eye sees it."""
        target.framebuffer.clear(*PAGE, 1.0)
        for view in wall_views(self.layout, self.placed(target.size), moment, side):
            renderer.draw(view, target, moment.blend)
