"""Obstacles from model files and height maps, and the shadows that fall on them.

It is imported only for a scene that has one.
"""

from collections.abc import Callable
from typing import Any

import moderngl
import numpy as np

from orndroids.base.colours import srgb
from orndroids.base.frame import Stage, Volume
from orndroids.base.orientation import rotate
from orndroids.formats.meshes.asset import Asset
from orndroids.formats.meshes.obstacle import fit, obstacle_asset_or_notice
from orndroids.render.gl.resources import OVER, GLResources, set_uniforms
from orndroids.render.orns.instances import Instances
from orndroids.render.themes import THEMES

_SCENERY_PIXELS, _ORN_PIXELS = 2048, 1024  # along a side of each shadow map
_MAX_SHADOWS = 4096  # In a larger flock, each shadow is darker and stands for several Orns.
_UNITS = {"u_texture": 10, "u_scenery_shadows": 11, "u_orn_shadows": 12}
_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1
_VERTEX = "3f 3f 3f 2f", "in_vertex", "in_normal", "in_colour", "in_uv"
_ADD: Any = moderngl.ONE, moderngl.ONE


class _Buffers(GLResources):
    """An asset on the GPU, however many obstacles share it."""

    def __init__(self, ctx: moderngl.Context, asset: Asset, *programs: moderngl.Program) -> None:
        super().__init__(ctx)
        rows = np.hstack([asset.vertices, asset.normals, asset.colours, asset.uv])
        content = [(self.own(ctx.buffer(rows)), *_VERTEX)]
        faces = self.own(ctx.buffer(asset.faces))
        self.arrays = {
            program.glo: self.own(ctx.vertex_array(program, content, faces, skip_errors=True))
            for program in programs
        }
        pixels = np.full((1, 1, 4), 255, np.uint8) if asset.texture is None else asset.texture
        self.texture = self.own(ctx.texture((pixels.shape[1], pixels.shape[0]), 4, pixels))
        self.texture.build_mipmaps()


class MeshObstacles(GLResources):
    """Draws a stage's meshes. shaders/scenery/sun_map.glsl describes its two shadow maps."""

    def __init__(self, ctx: moderngl.Context, instances: Instances) -> None:
        super().__init__(ctx)
        self._instances = instances
        self._lit = self.program("scenery/mesh.vert", "scenery/mesh.frag", PASS=0)
        self._flattened = self.program("scenery/mesh.vert", "scenery/mesh_shadow.frag", PASS=1)
        self._from_sun = self.program("scenery/mesh.vert", "scenery/mesh_shadow.frag", PASS=2)
        self._blobs = self.bare_array("scenery/mesh_blob.vert", "scenery/mesh_blob.frag")
        self._depths = self.own(ctx.depth_texture((_SCENERY_PIXELS,) * 2))
        self._orn_shadows = self.own(ctx.texture((_ORN_PIXELS,) * 2, 2, dtype="f2"))
        # OpenGL 3.3 takes depths alone only with the read buffer off, which moderngl cannot ask.
        unused = self.own(ctx.renderbuffer(self._depths.size, 1))
        self._scenery_map = self.own(ctx.framebuffer([unused], self._depths))
        self._orn_map = self.own(ctx.framebuffer([self._orn_shadows]))
        self._buffers: dict[Asset, _Buffers] = {}
        self._placed: list[tuple[_Buffers, dict[str, Any]]] = []
        self._corners = np.zeros((0, 3))  # of the meshes' boxes
        self._sun_uniforms: dict[str, Any] = {}
        self._stage: Stage | None = None
        self._scenery_drawn_for: object = None

    def upload(self, stage: Stage) -> None:
        """Take a new stage, and keep the buffers that it still needs."""
        if stage is self._stage:  # An equal one may have been read since its files changed.
            return
        old, self._buffers = self._buffers, {}
        self._placed = []
        corners: list[np.ndarray] = [np.zeros((0, 3))]
        for volume in stage.obstacles:
            asset = obstacle_asset_or_notice(volume) if volume.file else None
            if asset is None:
                continue
            if asset not in self._buffers:
                programs = self._lit, self._flattened, self._from_sun
                kept = old.pop(asset, None)
                self._buffers[asset] = kept or self.own(_Buffers(self.ctx, asset, *programs))
            self._placed.append((self._buffers[asset], _placement_uniforms(stage, volume, asset)))
            corners.append(rotate(volume.rotation, _CORNERS * volume.half_size) + volume.centre)
        self._corners, self._stage = np.vstack(corners), stage
        for buffers in old.values():
            self.free(buffers)

    def map_shadows(
        self, uniforms: dict[str, Any], draw_others: Callable[[dict[str, Any]], None]
    ) -> None:
        """Redraw both shadow maps. `draw_others` draws the rest of the scenery from the sun."""
        if not (self._placed and self._stage):
            return
        shadows = self._stage.look.shadows
        matrix = _sun_matrix(self._corners, uniforms["u_sun"])
        self._sun_uniforms = {"u_sun_matrix": matrix, "u_shadow_strength": float(shadows), **_UNITS}
        uniforms = uniforms | self._sun_uniforms
        scenery = self._stage.obstacles, list(self._buffers), tuple(uniforms["u_sun"])
        if scenery != self._scenery_drawn_for:
            self._scenery_drawn_for = scenery
            self._scenery_map.use()
            self._scenery_map.clear()
            self.ctx.enable_only(moderngl.DEPTH_TEST)
            self._draw(self._from_sun, uniforms)
            draw_others(uniforms)
        self._orn_map.use()
        self._orn_map.clear()
        if shadows:
            self.ctx.enable_only(moderngl.BLEND | moderngl.PROGRAM_POINT_SIZE)
            self.ctx.blend_func = _ADD
            self._instances.draw_shadows(self._blobs, _MAX_SHADOWS, _ORN_PIXELS, uniforms)
            self.ctx.blend_func = OVER

    def draw(self, uniforms: dict[str, Any]) -> None:
        """Draw the meshes, lit."""
        self._depths.use(_UNITS["u_scenery_shadows"])
        self._orn_shadows.use(_UNITS["u_orn_shadows"])
        self._draw(self._lit, uniforms | self._sun_uniforms)

    def draw_shadows(self, uniforms: dict[str, Any]) -> None:
        """Draw the meshes flat on the ground's shadow map."""
        self._draw(self._flattened, uniforms | _UNITS)

    def _draw(self, program: moderngl.Program, uniforms: dict[str, Any]) -> None:
        set_uniforms(program, **uniforms)
        self.ctx.disable(moderngl.CULL_FACE)  # The triangles in users' files may face either way.
        for buffers, own in self._placed:
            buffers.texture.use(_UNITS["u_texture"])
            set_uniforms(program, **own)
            buffers.arrays[program.glo].render()
        self.ctx.enable(moderngl.CULL_FACE)


def _placement_uniforms(stage: Stage, volume: Volume, asset: Asset) -> dict[str, Any]:
    middle, scale = fit(volume, asset)
    turn = rotate(volume.rotation, np.eye(3))
    placement = np.eye(4)
    placement[:3, :3] = scale[:, None] * turn
    placement[3, :3] = volume.centre - middle @ placement[:3, :3]
    colour = volume.colour
    if not colour and not asset.coloured:
        colour = THEMES[stage.look.theme].obstacle
    return {
        "u_model": placement,
        "u_normal_matrix": (scale.min() / scale)[:, None] * turn,
        "u_paint": (*srgb(colour), 1) if colour else (0, 0, 0, 0),
    }


def _sun_matrix(points: np.ndarray, sun: np.ndarray) -> np.ndarray:
    """An orthographic view from the sun that just holds some points, with square pixels."""
    right = np.cross((0.01, 1, 0), sun)
    axes = np.column_stack([right, np.cross(sun, right), -sun])
    axes /= np.linalg.norm(axes, axis=0)
    low, high = (points @ axes).min(axis=0), (points @ axes).max(axis=0)
    half, matrix = 0.51 * (high - low).max(), np.eye(4)
    matrix[:3, :3], matrix[3, :3] = axes / half, -(low + high) / 2 / half
    return matrix
