"""All that is not an Orn: the origin, obstacles, lights, food and the world's edge."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import moderngl
import numpy as np

from orndroids.base.frame import Frame, Stage, Volume
from orndroids.base.orientation import rotate
from orndroids.formats.meshes.asset import Asset
from orndroids.formats.meshes.obstacle import fit, obstacle_asset_or_notice
from orndroids.render.camera.framing import body_length
from orndroids.render.gl.meshes import Batch, row
from orndroids.render.gl.resources import OVER, GLResources, set_uniforms
from orndroids.render.orns.instances import Instances
from orndroids.render.orns.shapes import box, cylinder, sphere
from orndroids.render.themes import ORIGIN, THEMES, srgb

# Obstacles from files, meshes and height maps, and the shadows that fall on them.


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


class MeshProps(GLResources):
    """Draws a stage's meshes. shaders/common/sun_map.glsl describes its two shadow maps."""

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
        self._mapped: object = None  # what the scenery's shadows were last drawn for

    def upload(self, stage: Stage) -> None:
        """Take a new stage, and keep the buffers that it still needs."""
        if stage is self._stage:  # An equal one may have been read since its files changed.
            return
        old, self._buffers, self._placed = self._buffers, {}, []
        corners: list[np.ndarray] = [np.zeros((0, 3))]
        for volume in (each for each in stage.obstacles if each.file):
            if (asset := obstacle_asset_or_notice(volume)) is None:
                continue
            if asset not in self._buffers:
                programs = self._lit, self._flattened, self._from_sun
                kept = old.pop(asset, None)
                self._buffers[asset] = kept or _Buffers(self.ctx, asset, *programs)
            self._placed.append((self._buffers[asset], _uniforms(stage, volume, asset)))
            corners.append(rotate(volume.rotation, _CORNERS * volume.half_size) + volume.centre)
        self._corners, self._stage = np.vstack(corners), stage
        for buffers in old.values():
            buffers.release()

    def map_shadows(
        self, uniforms: dict[str, Any], others: Callable[[dict[str, Any]], None]
    ) -> None:
        """Redraw the maps for an instant. `others` draws the rest of the scenery from the sun."""
        if not (self._placed and self._stage):
            return
        shadows, matrix = self._stage.look.shadows, _sun_matrix(self._corners, uniforms["u_sun"])
        self._sun_uniforms = {"u_sun_matrix": matrix, "u_shadow_strength": float(shadows), **_UNITS}
        uniforms = uniforms | self._sun_uniforms
        if (wanted := (self._stage.obstacles, *self._buffers, *uniforms["u_sun"])) != self._mapped:
            self._mapped = wanted
            self._scenery_map.use()
            self._scenery_map.clear()
            self.ctx.enable_only(moderngl.DEPTH_TEST)
            self._draw(self._from_sun, uniforms)
            others(uniforms)
        self._orn_map.use()
        self._orn_map.clear()
        if shadows and (count := min(self._instances.count, _MAX_SHADOWS)):
            self.ctx.enable_only(moderngl.BLEND | moderngl.PROGRAM_POINT_SIZE)
            self.ctx.blend_func = _ADD
            each = self._instances.count / count
            set_uniforms(self._blobs.program, **uniforms, u_each=each, u_map_pixels=_ORN_PIXELS)
            rows = self._instances.first(count)
            self._instances.draw_instances(self._blobs, rows, moderngl.POINTS, 1)
            self.ctx.blend_func = OVER

    def draw(self, uniforms: dict[str, Any]) -> None:
        """Draw the meshes, lit."""
        self._depths.use(_UNITS["u_scenery_shadows"])
        self._orn_shadows.use(_UNITS["u_orn_shadows"])
        self._draw(self._lit, uniforms | self._sun_uniforms)

    def draw_shadows(self, uniforms: dict[str, Any]) -> None:
        """Draw the meshes flat on the ground's shadow map."""
        self._draw(self._flattened, uniforms | _UNITS)

    def release(self) -> None:
        """Free the meshes too."""
        for buffers in self._buffers.values():
            buffers.release()
        super().release()

    def _draw(self, program: moderngl.Program, uniforms: dict[str, Any]) -> None:
        set_uniforms(program, **uniforms)
        self.ctx.disable(moderngl.CULL_FACE)  # People's meshes face either way.
        for buffers, own in self._placed:
            buffers.texture.use(_UNITS["u_texture"])
            set_uniforms(program, **own)
            buffers.arrays[program.glo].render()
        self.ctx.enable(moderngl.CULL_FACE)


def _uniforms(stage: Stage, volume: Volume, asset: Asset) -> dict[str, Any]:
    middle, scale = fit(volume, asset)
    turn, model = rotate(volume.rotation, np.eye(3)), np.eye(4)
    model[:3, :3] = scale[:, None] * turn
    model[3, :3] = volume.centre - middle @ model[:3, :3]
    colour = volume.colour or (None if asset.coloured else THEMES[stage.look.theme].obstacle)
    return {
        "u_model": model,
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


_LIGHT_COLOUR = "#f4f8ff"
_LIT, _BRIGHT, _GLOWING = 0.0, 0.6, 1.0  # how much of its colour a thing keeps in shade and fog


class Props(GLResources):
    """One instanced draw for each kind of thing."""

    def __init__(self, ctx: moderngl.Context, instances: Instances) -> None:
        super().__init__(ctx)
        self._instances = instances
        self._meshes: MeshProps | None = None  # made when a stage first has one
        self._lit = self.program("scenery/prop.vert", "scenery/prop.frag")
        self._flattened = self.program("scenery/prop_shadow.vert", "common/tint.frag")
        self._from_sun = self.program("scenery/prop_sun.vert", "common/tint.frag")
        shapes = {
            "sphere": sphere(32),
            "box": box(),
            "cylinder": cylinder(),
            "bead": sphere(6),
        }
        self._scenery = {
            name: Batch(self, mesh, self._lit, self._flattened, self._from_sun)
            for name, mesh in shapes.items()
        }
        self._food = Batch(self, shapes["bead"], self._lit)
        self._stage: Stage | None = None

    def upload(self, frame: Frame) -> None:
        """Send the food, and the rest only when the stage has changed."""
        stage = frame.stage
        if stage is not self._stage and stage != self._stage:
            self._stage = stage
            for name, rows in scenery_rows(stage).items():
                self._scenery[name].fill(rows)
            if not self._meshes and any(obstacle.file for obstacle in stage.obstacles):
                self._meshes = self.own(MeshProps(self.ctx, self._instances))
        if self._meshes:
            self._meshes.upload(stage)
        radius, colour = 0.17 * body_length(stage), THEMES[stage.look.theme].food
        food = np.tile(row((0, 0, 0), (radius,) * 3, colour, 0.3), (len(frame.food), 1))
        food[:, :3] = frame.food
        self._food.fill(food)

    def draw(self, uniforms: dict[str, Any]) -> None:
        """Draw everything, lit."""
        set_uniforms(self._lit, **uniforms)
        for batch in (*self._scenery.values(), self._food):
            batch.draw(self._lit)
        if self._meshes:
            self._meshes.draw(uniforms)

    def draw_shadows(self, uniforms: dict[str, Any]) -> None:
        """Draw the scenery flat on the ground's shadow map."""
        if self._meshes:  # They replace what is there, so they go first.
            self._meshes.draw_shadows(uniforms)
        self._draw_scenery(self._flattened, uniforms)

    def map_shadows(self, uniforms: dict[str, Any]) -> None:
        """Redraw the shadows that fall on meshes, which every view of this instant shares."""
        if self._meshes:
            self._meshes.map_shadows(uniforms, partial(self._draw_scenery, self._from_sun))

    def _draw_scenery(self, program: moderngl.Program, uniforms: dict[str, Any]) -> None:
        set_uniforms(program, **uniforms)
        for batch in self._scenery.values():
            batch.draw(program)


def origin_radius(stage: Stage) -> float:
    """The size of the orange sphere, which stays easy to find in a world of any size."""
    return stage.size * (0.018 if stage.edges == "open" or stage.plane != "none" else 0.026)


def scenery_rows(stage: Stage) -> dict[str, list[list[float]]]:
    theme = THEMES[stage.look.theme]
    rows: dict[str, list[list[float]]] = {"sphere": [], "box": [], "cylinder": [], "bead": []}
    for obstacle in stage.obstacles:
        if obstacle.shape in rows:
            colour = obstacle.colour or theme.obstacle
            rows[obstacle.shape].append(
                row(obstacle.centre, obstacle.half_size, colour, _LIT, obstacle.rotation)
            )
    radius = origin_radius(stage)
    if stage.look.origin:
        rows["sphere"].append(row((0, 0, 0), (radius,) * 3, ORIGIN, _BRIGHT))
    rows["sphere"] += [row(at, (0.7 * radius,) * 3, _LIGHT_COLOUR, _GLOWING) for at in stage.lights]
    if stage.edges == "wrap":
        rows["box"] += [row(*edge, theme.obstacle, _GLOWING) for edge in _edges(stage)]
    elif stage.edges == "soft" and stage.plane != "none":
        rows["bead"] = [
            row(at, (stage.size / 500,) * 3, theme.obstacle, _GLOWING) for at in _rim(stage)
        ]
    return rows


def _rim(stage: Stage) -> np.ndarray:
    """Points around the edge of a flat, round world."""
    angles = np.linspace(0, 2 * np.pi, 120, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)]) * stage.size / 2
    return np.insert(circle, 1 if stage.plane == "xz" else 2, 0, axis=1)


def _edges(stage: Stage) -> list[tuple[np.ndarray, np.ndarray]]:
    """The centre and half size of a thin rod along each edge of a wrapping world."""
    half = (
        np.array([axis in stage.plane or stage.plane == "none" for axis in "xyz"]) * stage.size / 2
    )
    centres = {tuple(half * signs) for signs in product((-1, 0, 1), repeat=3)}
    along = [(np.array(centre), half * (np.array(centre) == 0)) for centre in sorted(centres)]
    return [(at, size + stage.size / 800) for at, size in along if np.count_nonzero(size) == 1]
