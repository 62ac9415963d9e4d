"""Windows that show moments: the common part, and a window of real walls."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import cast, get_args

import numpy as np

from orndroids.core.errors import InputError
from orndroids.core.frame import Frame
from orndroids.core.look import StereoMode
from orndroids.cube.moment import Moment
from orndroids.cube.projection import pixel_box, wall_views
from orndroids.cube.unfolded import Unfolded
from orndroids.cube.walls.layout import Layout
from orndroids.render import Renderer, Target, default_samples
from orndroids.render.stereo import Stereo
from orndroids.window import Window

# Where windows go that their file does not place: in this much of the desktop, title bars apart.
_DESKTOP = (1200, 720)
_CORNER = (40, 60)
_TITLE_BAR = 32


class Screen(ABC):
    """A window with a renderer of its own. Closing the window frees all that it made."""

    def __init__(self, window: Window, stereo: StereoMode | None, samples: int) -> None:
        self.window = window
        self.renderer = Renderer(window.ctx)
        self._target = Target(window.ctx, window.pixels, 0 if stereo else samples)
        self._stereo = Stereo(window.ctx, stereo, samples=samples) if stereo else None
        self._uploaded: Frame | None = None

    @abstractmethod
    def paint(self, moment: Moment, side: int, picture: Target) -> None:
        """Draw all that one eye sees."""

    def draw(self, moment: Moment) -> None:
        """Get the picture ready for the window's next swap."""
        window, stereo = self.window, self._stereo
        window.make_current()
        if moment.frame is not self._uploaded:  # Even when minimised, so that trails match.
            self.renderer.upload(moment.frame)
            self._uploaded = moment.frame
        if window.minimised:
            return
        self._target.resize(window.pixels)
        if stereo is None:
            self.paint(moment, 0, self._target)
        else:
            stereo.draw(self._target, lambda side, picture: self.paint(moment, side, picture))
        if stereo and stereo.mode == "quad-buffer":
            stereo.left.present(window.screen("left"))
            stereo.right.present(window.screen("right"))
        else:
            self._target.present(window.screen())

    def swap(self) -> None:
        """Show the picture."""
        self.window.make_current()
        self.window.swap()


class WallScreen(Screen):
    """One of a layout's windows, each of its walls in its viewport."""

    def __init__(self, window: Window, layout: Layout, index: int) -> None:
        self._layout, self._output = layout, layout.outputs[index]
        self._walls = layout.walls_of(index)
        stereo = cast(StereoMode | None, self._output.stereo)
        super().__init__(window, stereo, default_samples(window.ctx))

    def paint(self, moment: Moment, side: int, picture: Target) -> None:
        boxes = np.array([wall.viewport for wall in self._walls]) * np.tile(picture.size, 2)
        boxes[:, 2:] += boxes[:, :2]
        placed = zip(self._walls, map(pixel_box, boxes), strict=True)
        moment = replace(moment, swap_eyes=moment.swap_eyes != self._output.swap_eyes)
        picture.framebuffer.clear(0, 0, 0, 1)
        for view in wall_views(self._layout, placed, moment, side):
            self.renderer.draw(view, picture, moment.blend)


def wall_window(layout: Layout, index: int, order: int = 0) -> Window:
    """Open a layout's window. `order` counts those that this computer has opened before it."""
    output = layout.outputs[index]
    size, position = output.size, output.position
    if size is None:
        size, position = _default_place(layout, index)
    window = Window(
        f"Orndroids: {wall_names(layout, index)}",
        size,
        position=output.position or position,
        decorated=output.border,
        quad_buffer=output.stereo == "quad-buffer",
        vsync=order == 0,  # Each window that waits for the display would halve the frame rate.
    )
    if output.fullscreen:
        window.fill_monitor(order if output.monitor is None else output.monitor)
    window.cursor = output.border and not output.fullscreen
    return window


def wall_names(layout: Layout, index: int) -> str:
    """What to call one of a layout's windows."""
    return ", ".join(wall.name for wall in layout.walls_of(index))


def arranged(layout: Layout, stereo: str | None, fullscreen: bool) -> Layout:
    """The layout with the command line's choices in place of its file's."""
    outputs = []
    for index, output in enumerate(layout.outputs):
        mode = None if stereo == "off" else stereo or output.stereo
        if mode not in (None, *get_args(StereoMode)):
            raise InputError(
                f'wall "{wall_names(layout, index)}": its stereo is "{mode}", which Orndroids '
                f"lacks. Choose --stereo off, {', '.join(get_args(StereoMode))}."
            )
        outputs.append(replace(output, stereo=mode, fullscreen=fullscreen or output.fullscreen))
    walls = [replace(wall, eye="both") if stereo == "off" else wall for wall in layout.walls]
    return replace(layout, walls=tuple(walls), outputs=tuple(outputs))


def _default_place(layout: Layout, index: int) -> tuple[tuple[int, int], tuple[int, int]]:
    first = next(at for at, wall in enumerate(layout.walls) if wall.output == index)
    _, (x, y, width, height) = Unfolded(layout).placed(_DESKTOP)[first]
    if (width > height) != np.greater(*layout.walls[first].size):  # It lies turned in the net.
        width, height = height, width
    top = _DESKTOP[1] - y - height
    top += round(top / max(height, 1)) * _TITLE_BAR * layout.outputs[index].border
    return (max(width, 1), max(height, 1)), (_CORNER[0] + x, _CORNER[1] + top)
