"""The windows of real walls, and the loop of a computer that draws one under MPI."""

import logging
from dataclasses import replace
from typing import cast, get_args

import moderngl
import numpy as np

from orndroids.base.errors import InputError
from orndroids.base.look import StereoMode
from orndroids.render import Target, default_samples
from orndroids.render.gl.resources import set_uniforms
from orndroids.rooms.cube.cluster import Cluster
from orndroids.rooms.cube.packet import FramePacket
from orndroids.rooms.cube.painter import WallPainter
from orndroids.rooms.cube.projection import fitted_viewport, pixel_box, wall_views
from orndroids.rooms.cube.unfolding import Unfolded
from orndroids.rooms.cube.wands import WandPass
from orndroids.rooms.walls.layout import Layout, warn_if_stretched
from orndroids.rooms.walls.projector import mesh_nodes
from orndroids.viewer.window import Window
from orndroids.viewer.window.bindings import is_quit
from orndroids.viewer.window.display import Screen
from orndroids.viewer.window.window import PLATFORM

# Windows that their file does not place share this much of the desktop, from this corner.
_DESKTOP = (1200, 720)
_CORNER = (40, 60)
_TITLE_BAR = 32

log = logging.getLogger("orndroids")


class WallScreen(Screen):
    """One of a layout's windows, each of its walls in its viewport."""

    def __init__(self, layout: Layout, index: int, order: int = 0) -> None:
        self._layout, self._output = layout, layout.outputs[index]
        self._walls = layout.walls_of(index)
        window = _wall_window(layout, index, order)
        stereo = cast(StereoMode | None, self._output.stereo)
        super().__init__(window, stereo, default_samples(window.ctx))
        self._painter = WallPainter(self.presenter.renderer, layout)
        self._wands = WandPass(self.presenter.renderer)
        self._is_shape_checked = not self._output.fullscreen  # A monitor's is not in the file.
        if any(self._output.mirror):
            self._unmirrored = self.presenter.own(Target(window.ctx, (1, 1)))
            self._mirror = self.presenter.whole_picture("rooms/mirror.frag")

    def draw(self, packet: FramePacket) -> None:
        """Draw the picture for the next `present`."""
        if not self.begin(packet.frame):
            return
        if not self._is_shape_checked:
            self._is_shape_checked = True
            for wall in self._walls:
                warn_if_stretched(wall, self.window.pixels, self.stereo)
        self._wands.place(packet.wands, packet.transform)
        fractions = np.array([wall.viewport for wall in self._walls])
        boxes = fractions * np.tile(self.presenter.eye_size, 2)
        boxes[:, 2:] += boxes[:, :2]  # from widths and heights to right and top edges
        placed = list(zip(self._walls, map(pixel_box, boxes), strict=True))
        packet = replace(packet, swap_eyes=packet.swap_eyes != self._output.swap_eyes)

        def paint(side: int, target: Target) -> None:
            target.framebuffer.clear(0, 0, 0, 1)
            self._painter.draw(placed, target, packet, side, self.presenter.target.size)

        def paint_mirrored(side: int, target: Target) -> None:
            self._unmirrored.resize(target.size, target.wanted_samples)
            paint(side, self._unmirrored)
            self._unmirrored.texture.use(0)
            target.use()
            self.window.ctx.enable_only(moderngl.NOTHING)
            set_uniforms(self._mirror.program, u_mirror=self._output.mirror)
            self._mirror.render()

        # No view tells where a warp or a mirror puts things, so such a wall cannot be pointed at.
        is_mirrored = any(self._output.mirror)
        plain = [
            (wall, fitted_viewport(wall, box)) for wall, box in placed if not wall.projector.mesh
        ]
        self.views = [] if is_mirrored else list(wall_views(self._layout, plain, packet))
        self.presenter.draw(
            paint_mirrored if is_mirrored else paint, self._eyes_change_places, packet.view_fields()
        )

    @property
    def _eyes_change_places(self) -> bool:
        """Whether the left eye belongs where the presenter would put the right."""
        if self.stereo == "interlaced":  # The presenter counts rows from the top.
            return self._output.rows_from_bottom and self.window.pixels[1] % 2 == 0
        across, upward = self._output.mirror
        return {"side-by-side": across, "top-bottom": upward}.get(self.stereo or "", False)


def run_wall(cluster: Cluster, kiosk: bool = False) -> None:
    """Draw one window of the room that rank 0 announces, until anyone leaves."""
    with cluster.ending_together():
        if (layout := cluster.hear_layout()) is None:
            return
        screen = WallScreen(layout, cluster.rank - 1)
        with screen.window as window:
            if kiosk:
                window.cursor = False
            while True:
                quit_pressed = any(is_quit(event, kiosk) for event in window.poll())
                if not cluster.roll_call(leaving=quit_pressed or window.closing):
                    break
                screen.draw(cluster.receive())
                if not window.minimised:
                    screen.present()
                window.ctx.finish()  # or the barrier would pass with the picture still unpainted
                cluster.barrier()
                window.swap()


def arranged(layout: Layout, stereo: str | None, fullscreen: bool) -> Layout:
    """The layout with the command line's choices in place of its file's."""
    outputs = []
    for index, output in enumerate(layout.outputs):
        mode = None if stereo == "off" else (stereo or output.stereo)
        if mode not in (None, *get_args(StereoMode)):
            raise InputError(
                f'wall "{layout.name_of(index)}": its stereo is "{mode}", which Orndroids '
                f"lacks. Choose --stereo off, {', '.join(get_args(StereoMode))}."
            )
        outputs.append(replace(output, stereo=mode, fullscreen=fullscreen or output.fullscreen))
    walls = [replace(wall, eye="both") if stereo == "off" else wall for wall in layout.walls]
    return replace(layout, walls=tuple(walls), outputs=tuple(outputs))


def _wall_window(layout: Layout, index: int, order: int) -> Window:
    """Open a layout's window. `order` counts those that this computer has opened before it."""
    output = layout.outputs[index]
    size, position = output.size, output.position
    if size is None:
        size, position = _default_place(layout, index)
    window = Window(
        f"Orndroids: {layout.name_of(index)}",
        size,
        position=output.position or position,
        decorated=output.border,
        stereo=output.stereo,
        vsync=order == 0,  # Each window that waits for the display would halve the frame rate.
    )
    if PLATFORM.wayland and not output.fullscreen and index == 0:
        log.warning(
            "Wayland lets no program place its windows. Move them by hand, give each wall a "
            "monitor and --fullscreen, or set XDG_SESSION_TYPE=x11 to go through XWayland."
        )
    if output.fullscreen:
        window.fill_monitor(order if output.monitor is None else output.monitor)
    window.cursor = output.border and not output.fullscreen
    return window


def _default_place(layout: Layout, index: int) -> tuple[tuple[int, int], tuple[int, int]]:
    """The size and position of a window that its file does not place, as in the unfolded room."""
    first = next(at for at, wall in enumerate(layout.walls) if wall.output == index)
    _, (x, y, width, height) = Unfolded(layout).placed(_DESKTOP)[first]
    if (width > height) != np.greater(*layout.walls[first].size):  # It is turned when unfolded.
        width, height = height, width
    top = _DESKTOP[1] - y - height
    if mesh := layout.walls[first].projector.mesh:  # It was made for a projector of this shape.
        aspect = float(np.clip(np.abs(mesh_nodes(mesh)[..., 0]).max(), 0.25, 4))
        width, height = min(width, round(height * aspect)), min(height, round(width / aspect))
    if layout.outputs[index].border:
        rows_above = round(top / max(height, 1))
        top += rows_above * _TITLE_BAR
    return (max(width, 1), max(height, 1)), (_CORNER[0] + x, _CORNER[1] + top)
