"""The sky and the ground, or the sea, and the shadows that fall on them."""

from typing import Any, NamedTuple

import moderngl

from orndroids.core.look import Look
from orndroids.render import textures
from orndroids.render.instances import Instances
from orndroids.render.meshes import dome, sphere
from orndroids.render.props import Props
from orndroids.render.resources import GLResources, set_uniforms
from orndroids.render.surfaces import Mesh
from orndroids.render.themes import THEMES

SPECKS = 1500  # of six vertices each, which speck.vert makes from nothing but their numbers
_MAP_PIXELS = 512
_MAX_SHADOWS = 2048  # In a larger flock, each shadow is darker and stands for several Orns.
_DETAIL_UNIT = 2  # of textures


class Layer(NamedTuple):
    """A part of the globe. It reads the clouds or the shadows, and perhaps the map of detail."""

    vertex_shader: str
    fragment_shader: str

    def mesh(self) -> Mesh:
        """Directions from the eye. The sea's has a side for each shaft of light."""
        if self.vertex_shader == "sea.vert":
            return sphere(240, rings=24)
        return dome(96 if self.vertex_shader == "sky.vert" else 32)


_SKY = Layer("sky.vert", "sky.frag")


def layers(look: Look) -> tuple[Layer, ...]:
    """What covers the globe."""
    kind = THEMES[look.theme].backdrop
    if kind == "sea":
        return (Layer("sea.vert", "sea.frag"),)
    ground = "grass.frag" if kind == "grass" else "ground.frag"
    return _SKY, Layer("ground.vert", ground if look.ground else "smooth.frag")


class Backdrop(GLResources):
    """An endless globe around the eye, behind everything else. Parts are made when first drawn."""

    def __init__(self, ctx: moderngl.Context, instances: Instances) -> None:
        super().__init__(ctx)
        self._instances = instances
        self._layers: dict[Layer, moderngl.VertexArray] = {}
        self._specks: moderngl.VertexArray | None = None
        self._detail: moderngl.Texture | None = None
        self._clouds = self.own(ctx.texture((textures.PIXELS,) * 2, 1, textures.clouds()))
        self._shadows = self.own(ctx.texture((_MAP_PIXELS,) * 2, 1))
        self._shadows.repeat_x = self._shadows.repeat_y = False
        self._shadow_map = self.own(ctx.framebuffer([self._shadows]))
        self._blobs = self.bare_array("shadow.vert", "shadow.frag")

    def cast_shadows(self, props: Props, uniforms: dict[str, Any]) -> None:
        """Redraw the map of shadows, which every view of this instant shares."""
        if not uniforms["u_shadow"]:
            return
        self._shadow_map.use()
        self._shadow_map.clear()
        self.ctx.enable_only(moderngl.CULL_FACE | moderngl.BLEND | moderngl.PROGRAM_POINT_SIZE)
        props.draw_shadows(uniforms)
        if count := min(self._instances.count, _MAX_SHADOWS):
            each = self._instances.count / count
            set_uniforms(self._blobs.program, **uniforms, u_each=each, u_map_pixels=_MAP_PIXELS)
            rows = self._instances.first(count)
            self._instances.draw_instances(self._blobs, rows, moderngl.POINTS, 1)

    def draw(self, look: Look, uniforms: dict[str, Any]) -> None:
        """Paint over the whole viewport."""
        self.ctx.enable_only(moderngl.NOTHING)
        for layer in layers(look):
            array = self._array(layer)
            if array.program.get("u_detail_map", None):
                self._use_detail()
            (self._clouds if layer == _SKY else self._shadows).use(0)
            set_uniforms(array.program, **uniforms, u_detail_map=_DETAIL_UNIT)
            array.render()

    def draw_specks(self, look: Look, uniforms: dict[str, Any]) -> None:
        """Blend in what drifts in the sea, among the depths that are already drawn."""
        if THEMES[look.theme].backdrop != "sea":
            return
        if not self._specks:
            self._specks = self.bare_array("speck.vert", "speck.frag")
        set_uniforms(self._specks.program, **uniforms)
        self.ctx.fbo.depth_mask = False
        self._specks.render(vertices=6 * SPECKS)
        self.ctx.fbo.depth_mask = True

    def _array(self, layer: Layer) -> moderngl.VertexArray:
        if layer not in self._layers:
            mesh, program, ctx = layer.mesh(), self.program(*layer), self.ctx
            content = [(self.own(ctx.buffer(mesh.vertices)), "3f 24x", "in_vertex")]
            triangles = self.own(ctx.buffer(mesh.triangles))
            self._layers[layer] = self.own(ctx.vertex_array(program, content, triangles))
        return self._layers[layer]

    def _use_detail(self) -> None:
        if not self._detail:
            self._detail = self.own(self.ctx.texture((textures.PIXELS,) * 2, 4, textures.detail()))
            self._detail.build_mipmaps()
            # Blending two levels would take a fifth of the sea's time in software.
            self._detail.filter = moderngl.LINEAR_MIPMAP_NEAREST, moderngl.LINEAR
        self._detail.use(_DETAIL_UNIT)
