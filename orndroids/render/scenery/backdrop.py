"""The sky and the ground, or the sea, and the shadows that fall on them."""

from functools import cached_property
from typing import Any, NamedTuple

import moderngl

from orndroids.base.frame import Stage
from orndroids.base.look import Look
from orndroids.render.camera.framing import ground_obstacle
from orndroids.render.gl.meshes import Mesh, dome, sphere
from orndroids.render.gl.resources import GLResources, set_uniforms
from orndroids.render.orns.instances import Instances
from orndroids.render.scenery.noise import PIXELS, detail_texture
from orndroids.render.scenery.props import Props
from orndroids.render.scenery.sky import Sky
from orndroids.render.themes import THEMES

_SPECKS = 1500  # of six vertices each, which speck.vert makes from nothing but their numbers
_MAP_PIXELS = 512
_MAX_SHADOWS = 1024  # In a larger flock, each shadow is darker and stands for several Orns.
_DETAIL_UNIT = 2  # its texture unit


class _Layer(NamedTuple):
    """A part of the globe. It reads the shadows, and perhaps the sky or the map of detail."""

    vertex_shader: str
    fragment_shader: str

    def mesh(self) -> Mesh:
        """Directions from the eye. The sea's has a side for each shaft of light."""
        if self == _SEA:
            return sphere(240, rings=24)
        return dome(32, rings=3 if self.vertex_shader == "scenery/lake.vert" else 10)


_SEA = _Layer("scenery/sea.vert", "scenery/sea.frag")


class Backdrop(GLResources):
    """An endless globe around the eye, behind everything else. Parts are made when first drawn."""

    def __init__(self, ctx: moderngl.Context, instances: Instances) -> None:
        super().__init__(ctx)
        self._instances = instances
        self._shadows = self.own(ctx.texture((_MAP_PIXELS,) * 2, 1))
        self._shadows.repeat_x = self._shadows.repeat_y = False
        self._shadow_map = self.own(ctx.framebuffer([self._shadows]))
        self._blobs = self.bare_array("orns/shadow.vert", "orns/shadow.frag")

    @cached_property
    def _sky(self) -> Sky:
        return self.own(Sky(self.ctx))

    @cached_property
    def _hard_map(self) -> tuple[moderngl.Texture, moderngl.Framebuffer, moderngl.VertexArray]:
        """Where obstacles' shadows are drawn first, and what softens them."""
        texture = self.own(self.ctx.texture((2 * _MAP_PIXELS,) * 2, 1))
        texture.repeat_x = texture.repeat_y = False
        blur = self.whole_picture("scenery/shadow_blur.frag")
        return texture, self.own(self.ctx.framebuffer([texture])), blur

    def cast_shadows(self, stage: Stage, props: Props, uniforms: dict[str, Any]) -> None:
        """Redraw the map of shadows, which every view of this instant shares."""
        if not uniforms["u_shadow"]:
            return
        if any(obstacle.shape != "ground" for obstacle in stage.obstacles):
            hard, canvas, blur = self._hard_map
            canvas.use()
            canvas.clear()
            self.ctx.enable_only(moderngl.CULL_FACE | moderngl.BLEND)
            props.draw_shadows(uniforms)
            self._shadow_map.use()
            self.ctx.enable_only(moderngl.NOTHING)
            hard.use(0)
            blur.render()
        else:
            self._shadow_map.use()
            self._shadow_map.clear()
        self.ctx.enable_only(moderngl.BLEND | moderngl.PROGRAM_POINT_SIZE)
        self._instances.draw_shadows(self._blobs, _MAX_SHADOWS, _MAP_PIXELS, uniforms)

    def draw(self, stage: Stage, uniforms: dict[str, Any]) -> None:
        """Paint over the whole viewport."""
        self.ctx.enable_only(moderngl.NOTHING)
        layer = _layer(stage)
        if layer != _SEA:
            uniforms = uniforms | self._sky.use(stage.look, uniforms)
            self._sky.draw(stage.look, uniforms)
        array = self.once(self._array, layer)
        if array.program.get("u_detail_map", None):
            self._detail.use(_DETAIL_UNIT)
        self._shadows.use(0)
        set_uniforms(array.program, **uniforms, u_detail_map=_DETAIL_UNIT)
        array.render()

    def draw_specks(self, look: Look, uniforms: dict[str, Any]) -> None:
        """Blend in what drifts in the sea, among the depths that are already drawn."""
        if THEMES[look.theme].backdrop != "sea":
            return
        specks = self.once(self.bare_array, "scenery/speck.vert", "scenery/speck.frag")
        set_uniforms(specks.program, **uniforms)
        self.ctx.fbo.depth_mask = False
        specks.render(vertices=6 * _SPECKS)
        self.ctx.fbo.depth_mask = True

    def _array(self, layer: _Layer) -> moderngl.VertexArray:
        program, mesh = self.program(*layer), layer.mesh()
        return self.mesh_array(program, mesh.vertices, mesh.triangles, "3f 24x", "in_vertex")

    @cached_property
    def _detail(self) -> moderngl.Texture:
        detail = self.own(self.ctx.texture((PIXELS, PIXELS), 4, detail_texture()))
        detail.build_mipmaps()
        # Blending two levels would take a fifth of the sea's time in software.
        detail.filter = moderngl.LINEAR_MIPMAP_NEAREST, moderngl.LINEAR
        return detail


def _layer(stage: Stage) -> _Layer:
    """What lies under the sky, or for the sea all round."""
    kind = THEMES[stage.look.theme].backdrop
    if kind == "sea":
        return _SEA
    if not stage.look.ground:
        return _Layer("scenery/ground.vert", "scenery/no_ground.frag")
    if is_glossy(stage) and not ground_obstacle(stage):  # Nothing can stand on water.
        return _Layer("scenery/lake.vert", "scenery/lake.frag")
    surface = "scenery/grass.frag" if kind == "grass" else "scenery/ground.frag"
    return _Layer("scenery/ground.vert", surface)


def is_glossy(stage: Stage) -> bool:
    """Whether the ground reflects lights. In a level world they would lie on their reflections."""
    lake = THEMES[stage.look.theme].backdrop == "lake"
    return lake and stage.look.ground and stage.plane != "xz"
