"""The solid things in a scene: the origin, obstacles, lights, food and the world's edge."""

from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

import moderngl
import numpy as np

from orndroids.base.frame import Frame, Stage
from orndroids.render.camera.framing import body_length
from orndroids.render.gl.meshes import Batch, batch_row, box, cylinder, grid, sphere
from orndroids.render.gl.resources import GLResources, set_uniforms
from orndroids.render.orns.instances import Instances
from orndroids.render.themes import ORIGIN, THEMES

if TYPE_CHECKING:
    from orndroids.render.scenery.mesh_obstacles import MeshObstacles

_LIGHT_COLOUR = "#f4f8ff"
# How much of its colour a thing keeps in shade and fog. A lamp gives out light as well.
_LIT, _GLOWING, _LAMP = 0.0, 1.0, 2.0


class Props(GLResources):
    """Draws them, with one instanced call for each shape.

    The dots on the `rim` of a flat world help in a window, and have no place in a film. The `rods`
    round a wrapping world say why Orns vanish there, so only a cut-out goes without them.
    """

    def __init__(self, ctx: moderngl.Context, instances: Instances, rim: bool, rods: bool) -> None:
        super().__init__(ctx)
        self._rim, self._rods = rim, rods
        self.has_food = False  # whether this stage has had any, though none may be ripe now
        self._instances = instances
        self._meshes: MeshObstacles | None = None  # made when a stage first has one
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
        self._halo = self.program("scenery/lamp.vert", "orns/halo.frag")
        self._halos = Batch(self, grid(1), self._halo)
        self._stage: Stage | None = None

    def upload(self, frame: Frame) -> None:
        """Send the food, and the rest only when the stage has changed."""
        stage = frame.stage
        if stage is not self._stage and stage != self._stage:
            self._stage, self.has_food = stage, False
            for name, rows in scenery_rows(stage, self._rim, self._rods).items():
                self._scenery[name].fill(rows)
            self._halos.fill(_lamps(stage))
            if not self._meshes and any(obstacle.file for obstacle in stage.obstacles):
                from orndroids.render.scenery.mesh_obstacles import MeshObstacles

                self._meshes = self.own(MeshObstacles(self.ctx, self._instances))
        if self._meshes:
            self._meshes.upload(stage)
        self.has_food |= len(frame.food) > 0
        radius, colour = 0.17 * body_length(stage), THEMES[stage.look.theme].food
        food = np.tile(batch_row((0, 0, 0), (radius,) * 3, colour, 0.3), (len(frame.food), 1))
        food[:, :3] = frame.food
        self._food.fill(food)

    def draw(self, uniforms: dict[str, Any]) -> None:
        """Draw everything, lit."""
        set_uniforms(self._lit, **uniforms)
        for batch in (*self._scenery.values(), self._food):
            batch.draw(self._lit)
        if self._meshes:
            self._meshes.draw(uniforms)

    def draw_halos(self, uniforms: dict[str, Any]) -> None:
        """Draw the light around each lamp, premultiplied."""
        set_uniforms(self._halo, **uniforms)
        self._halos.draw(self._halo)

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


def scenery_rows(
    stage: Stage, rim: bool = False, rods: bool = True
) -> dict[str, list[list[float]]]:
    """A `batch_row` for each piece of a stage's scenery, by shape. Meshes and food are left out."""
    theme = THEMES[stage.look.theme]
    rows: dict[str, list[list[float]]] = {"sphere": [], "box": [], "cylinder": [], "bead": []}
    for obstacle in stage.obstacles:
        if obstacle.shape in rows:
            colour = obstacle.colour or theme.obstacle
            rows[obstacle.shape].append(
                batch_row(obstacle.centre, obstacle.half_size, colour, _LIT, obstacle.rotation)
            )
    rows["sphere"] += _lamps(stage)
    if rods and stage.edges == "wrap":
        rows["box"] += [batch_row(*edge, theme.obstacle, _GLOWING) for edge in _edges(stage)]
    elif rim and stage.edges == "soft" and stage.plane != "none":
        rows["bead"] = [
            batch_row(at, (stage.size / 500,) * 3, theme.obstacle, _GLOWING) for at in _rim(stage)
        ]
    return rows


def _lamps(stage: Stage) -> list[list[float]]:
    """A `batch_row` for the sphere at the origin, and for each of the scene's lights."""
    radius = origin_radius(stage)
    origin = [batch_row((0, 0, 0), (radius,) * 3, ORIGIN, _LAMP)] if stage.look.origin else []
    return origin + [
        batch_row(at, (0.7 * radius,) * 3, _LIGHT_COLOUR, _LAMP) for at in stage.lights
    ]


def _rim(stage: Stage) -> np.ndarray:
    """Points around the edge of a flat, round world."""
    angles = np.linspace(0, 2 * np.pi, 120, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)]) * stage.size / 2
    return np.insert(circle, 1 if stage.plane == "xz" else 2, 0, axis=1)


def _edges(stage: Stage) -> list[tuple[np.ndarray, np.ndarray]]:
    """The centre and half size of a thin rod along each edge of a wrapping world."""
    in_world = [stage.plane == "none" or axis in stage.plane for axis in "xyz"]
    half = np.where(in_world, stage.size / 2, 0)
    # The middles of the edges, among the corners and the middles of the faces.
    centres = {tuple(half * signs) for signs in product((-1, 0, 1), repeat=3)}
    rods = []
    for centre in np.array(sorted(centres)):
        half_size = np.where(centre == 0, half, 0)
        if np.count_nonzero(half_size) == 1:
            rods.append((centre, half_size + stage.size / 800))
    return rods
