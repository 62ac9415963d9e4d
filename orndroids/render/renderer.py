"""The renderer: `upload` a frame once, then `draw` it from any number of views."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import moderngl
import numpy as np

from orndroids.base.colours import srgb
from orndroids.base.frame import STANDING_GAP, STANDING_SHARE, Frame, Stage
from orndroids.base.timeline import with_value
from orndroids.render.camera.framing import (
    Extent,
    body_length,
    field_of_view,
    grid_cell,
    ground_level,
    ground_obstacle,
    starting_elevation,
)
from orndroids.render.camera.view import View
from orndroids.render.gl.context import is_software
from orndroids.render.gl.meshes import FEET
from orndroids.render.gl.resources import OVER, GLResources, set_uniforms
from orndroids.render.gl.target import Target
from orndroids.render.orns.bodies import BodyPass
from orndroids.render.orns.colours import NumberScale, Rgb, legend, rgb_of, tribe_colours
from orndroids.render.orns.halos import Halos, adding_light
from orndroids.render.orns.instances import Instances
from orndroids.render.orns.shade import Shade
from orndroids.render.orns.silhouettes import SilhouettePass
from orndroids.render.orns.trails import Trails
from orndroids.render.rows import BIRDS
from orndroids.render.scenery.backdrop import Backdrop, is_glossy
from orndroids.render.scenery.marsh import Marsh
from orndroids.render.scenery.places import Places
from orndroids.render.scenery.props import Props, origin_radius
from orndroids.render.scenery.scents import Scents
from orndroids.render.themes import THEMES

_GROUND_TINT = 0.6  # the share of a ground obstacle's colour; the rest is the theme's
_AFTERGLOW = 3.0  # how much brighter than its colour it is, on the horizon
_LAMP_LIGHT = np.array([16.0, 5.0, 0.8])  # of the sphere at the origin
_LAMP_REACH = 6.3  # in its radii


class Renderer(GLResources):
    """Draws a frame's scenery and Orns.

    Light, fog and detail depend on where the eye is, and never on where it looks, so that views
    which meet at an edge match. A `live` renderer must keep up with a screen, and so draws less
    detail in software. A `transparent` one leaves out the sky and the ground.
    """

    def __init__(self, ctx: moderngl.Context, live: bool = True, transparent: bool = False) -> None:
        super().__init__(ctx)
        self.overlay: Callable[[View, Target], None] | None = None  # draws over each view
        self.overrides: dict[str, Any] = {}  # uniforms that replace a frame's own
        self._blank = self.whole_picture("common/blank.frag") if transparent else None
        self._instances = self.own(Instances(ctx))
        self._backdrop = self.own(Backdrop(ctx, self._instances))
        self._props = self.own(Props(ctx, self._instances, rim=live, rods=not transparent))
        self._places = self.own(Places(ctx))
        self._scents = self.own(Scents(ctx))
        self._live, self._cheap = live, live and is_software(ctx)
        self._bodies = self.own(BodyPass(ctx, self._instances, live))
        self._trails = self.own(Trails(ctx, self._instances))
        self._halos = self.own(Halos(ctx, self._instances))
        self._shade = self.own(Shade(ctx))
        self._fade = self.own(_Fade(ctx))
        self._extent = Extent()
        self._frame_uniforms: dict[str, Any] = {}
        self._shadows_at: float | None = None  # the lag for which the shadow maps were drawn
        self._flush_target: moderngl.Framebuffer | None = None
        if is_software(ctx):
            self._flush_target = self.own(ctx.framebuffer([self.own(ctx.texture((1, 1), 4))]))

    @cached_property
    def _marsh(self) -> Marsh:
        return self.own(Marsh(self.ctx, self._cheap))

    @cached_property
    def _silhouettes(self) -> SilhouettePass:
        water = self._blank is None
        return self.own(
            SilhouettePass(self.ctx, self._instances, self._live, self._props.draw, water)
        )

    @property
    def columns(self) -> dict[str, np.ndarray]:
        """The uploaded Orns, as shaders/orns/orn.glsl reads them."""
        return self._instances.columns

    @property
    def scale(self) -> NumberScale:
        """The range over which Orns are coloured by a number."""
        return self._instances.scale

    def legend(self, frame: Frame) -> list[tuple[str, Rgb]]:
        """A label for each colour in which an uploaded frame is drawn, and last for its food."""
        colour = rgb_of(THEMES[frame.stage.look.theme].food)
        food = [("food", colour)] if self._props.has_food else []
        return legend(frame, self.scale) + food

    def upload(self, frame: Frame) -> None:
        """Make `frame` the one to draw. The last one is kept, to interpolate from."""
        last = self._instances.frame
        self._instances.upload(frame)
        self._trails.record(frame)
        self._props.upload(frame)
        self._places.upload(frame.stage)
        self._scents.upload(frame)
        self._fade.upload(frame)
        self._extent.follow(frame, abs(frame.time - last.time) if last else 0.0)
        self._frame_uniforms = _frame_uniforms(frame.stage, self._extent) | self.overrides
        self._frame_uniforms["u_reach"] = self._instances.reach
        self._shade.upload(frame, self._extent, self._frame_uniforms["u_sun"])
        self._shadows_at = None

    def forget(self) -> None:
        """Have the next frame drawn as if it were the first, with nothing carried over."""
        self._instances.forget()
        self._extent = Extent()

    def draw(self, view: View, target: Target, lag: float = 0.0) -> None:
        """Replace the view's part of `target` with the flock `lag` seconds before the frame.

        The target is left in use with its depths, so that more can be drawn into the scene.
        """
        frame, ctx = self._instances.frame, self.ctx
        if frame is None:
            raise RuntimeError("upload a frame before drawing")
        elapsed = self._instances.elapsed
        lag = min(max(lag, 0.0), elapsed)
        time = frame.time - lag
        uniforms = self._frame_uniforms | self._view_uniforms(view)
        uniforms["u_lag"] = lag / elapsed if lag else 0.0
        uniforms["u_time"] = time % 3600  # A float32 would lose its precision after that.
        uniforms["u_body_shadow"] = 0.0 if self._blank else uniforms["u_shadow"]
        ctx.blend_func = OVER
        target.use(view.viewport)
        theme = THEMES[frame.stage.look.theme]
        only_birds = BIRDS.issuperset(self._instances.shapes) and not self._instances.body_models
        bodies = self._silhouettes if only_birds and theme.silhouettes else self._bodies
        bodies.prepare(view, frame.stage, self._extent, uniforms | self._shade.use())
        if lag != self._shadows_at:
            self._backdrop.cast_shadows(frame.stage, self._props, uniforms)
            self._props.map_shadows(uniforms)
            self._shadows_at = lag

        target.use(view.viewport)
        target.clear_depths(view.viewport)
        if self._blank:
            ctx.enable_only(moderngl.NOTHING)
            self._blank.render()
        elif theme.marsh and frame.stage.look.ground:
            self._marsh.draw(frame.stage, uniforms)
        else:
            self._backdrop.draw(frame.stage, uniforms)
        self._draw_scenery(frame.stage, uniforms)
        if not self._blank:  # A lamp's halo is light on the sky, and would stain other footage.
            with adding_light(ctx, theme):
                self._props.draw_halos(uniforms)
        self._flush()
        ctx.enable(moderngl.BLEND | moderngl.CULL_FACE | moderngl.PROGRAM_POINT_SIZE)
        bodies.draw(view)
        ctx.disable(moderngl.CULL_FACE)
        self._trails.draw(time, frame.stage.look.trails, uniforms)
        if frame.stage.look.glow:
            with adding_light(ctx, theme):
                self._halos.draw(uniforms, mirror=is_glossy(frame.stage) and not self._blank)
        if not self._blank:
            self._backdrop.draw_specks(frame.stage.look, uniforms)
        self._fade.draw(uniforms["u_lag"])
        ctx.enable_only(moderngl.NOTHING)
        if self.overlay:
            self.overlay(view, target)

    def _flush(self) -> None:
        """Start a software driver's threads on the scenery, while this one prepares the Orns.

        moderngl has no glFlush, but switching to another framebuffer does the same.
        """
        if self._flush_target:
            self._flush_target.clear()
            self.ctx.fbo.use()  # Clearing leaves the other's masks in force.

    def _draw_scenery(self, stage: Stage, uniforms: dict[str, Any]) -> None:
        """Scents and places come before the Orns and leave no depths, and so never hide one."""
        self.ctx.enable_only(moderngl.BLEND)
        self._scents.draw(uniforms)
        if stage.plane != "none":
            self._places.draw(uniforms)
        self.ctx.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        self._props.draw(uniforms)
        if stage.plane == "none":
            self.ctx.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND)
            self._places.draw(uniforms)

    def _view_uniforms(self, view: View) -> dict[str, Any]:
        to_centre = float(np.linalg.norm(view.eye - self._extent.centre))
        return view.subject_uniforms | {
            "u_matrix": view.matrix,
            "u_eye": view.eye,
            "u_eye_offset": view.eye_offset,
            "u_pixels_per_radian": view.pixels_per_radian,
            "u_fog_start": max(to_centre - 0.6 * self._extent.radius, 0.0),
        }


class _Fade(GLResources):
    """Fades the picture to black, interpolating the brightness between frames."""

    def __init__(self, ctx: moderngl.Context) -> None:
        super().__init__(ctx)
        self._before = self._now = 1.0

    def upload(self, frame: Frame) -> None:
        self._before, self._now = self._now, frame.brightness

    def draw(self, lag: float) -> None:
        """Darken the viewport. `lag` is the share of the way back to the frame before."""
        brightness = self._now + (self._before - self._now) * lag
        if brightness < 1:
            self.ctx.enable_only(moderngl.BLEND)
            self.ctx.blend_func = OVER
            cover = self.once(self.whole_picture, "post/fade.frag")
            set_uniforms(cover.program, u_brightness=brightness)
            cover.render()


def _frame_uniforms(stage: Stage, extent: Extent) -> dict[str, Any]:
    """The uniforms that all views of a frame share. shaders/common/scene.glsl describes them."""
    look, theme = stage.look, THEMES[stage.look.theme]
    ground = ground_obstacle(stage)
    tint = srgb(ground.colour if ground and ground.colour else theme.ground)
    floor = ground_level(stage, extent)
    level = max(floor, -0.6 * body_length(stage)) if stage.plane == "xz" else 0.0
    themed = _theme_uniforms(look.theme)
    sun = themed["u_sun"]
    shadow_centre = extent.centre - sun * (extent.centre[1] - floor) / sun[1]
    standing = FEET - STANDING_SHARE / look.scale, -STANDING_GAP
    footing = (FEET, level) if stage.plane == "xz" else standing
    return themed | {
        "u_ground": srgb(theme.ground) + (tint - srgb(theme.ground)) * _GROUND_TINT,
        "u_fog_density": look.fog * theme.fogginess / extent.radius,
        "u_radius": extent.radius,
        "u_floor": floor,
        "u_solid_floor": floor if ground else -1e3 * stage.size,
        "u_plane_level": level,
        "u_footing": footing,
        "u_size": stage.size,
        "u_hills": theme.hills if look.ground else 0.0,
        "u_afterglow": srgb(theme.afterglow) ** 2.2 * _AFTERGLOW * look.ground,
        "u_lamp": (
            *(_LAMP_LIGHT * theme.lamp * look.origin),
            1 / (_LAMP_REACH * origin_radius(stage)),
        ),
        "u_bed": look.ground,
        "u_surface": extent.centre[1] + 1.25 * extent.radius,
        "u_cell": grid_cell(stage),
        "u_shadow": theme.shadow if look.ground and look.shadows else 0.0,
        "u_shadow_map": (shadow_centre[0], shadow_centre[2], 1.8 * extent.radius),
        "u_upright_plane": stage.plane == "xy",
        "u_level_plane": stage.plane == "xz",
    }


@cache
def _theme_uniforms(name: str) -> dict[str, Any]:
    theme = THEMES[name]
    return {
        "u_zenith": srgb(theme.zenith),
        "u_horizon": srgb(theme.horizon),
        "u_glow": srgb(theme.glow),
        "u_cloud": srgb(theme.cloud),
        "u_sun": np.array(theme.sun) / np.linalg.norm(theme.sun),
        "u_fog": srgb(theme.fog) ** 2.2,
        "u_beak": srgb(theme.beak) ** 2.2,
        "u_far_beak": srgb(theme.beak),
        "u_daylight": theme.daylight,
        "u_key": srgb(theme.key) ** 2.2 * theme.daylight * theme.sunshine,
        "u_fill": srgb(theme.fill) ** 2.2 * theme.daylight,
        "u_rim": srgb(theme.rim) ** 2.2 * theme.daylight * 2,
        "u_lamp_halo": 1.0 if theme.is_dark else 0.4,
        "u_overcast": theme.overcast,
        "u_stars": theme.stars,
        "u_scent_core": theme.scent_core,
        "u_grid": theme.grid,
        "u_under_water": theme.backdrop == "sea",
        "u_haze": theme.haze,
        "u_pool": theme.pool,
    }


def default_of(key: str, stage: Stage) -> float | str | None:
    """The angle or tribe's colour that is drawn when a key is unset. None for any other key."""
    steps = key.split(".")
    stage = with_value(stage, steps, None)
    match steps:
        case ["tribes", index, "colour"]:
            colour = tribe_colours(stage)[int(index)]
            return "#" + bytes(round(255 * channel) for channel in colour).hex()
        case ["look", "field_of_view"]:
            return field_of_view(stage)
        case ["look", "elevation"]:
            return starting_elevation(stage, None)
    return None
