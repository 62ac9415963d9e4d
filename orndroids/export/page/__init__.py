"""A flight as one web page, which replays the real renderer's calls in WebGL.

recorder.py notes the calls, steps.py turns them into the page's steps, and packing.py stores them
with the flock's columns. The page's own code is in web/.
"""

import base64
import hashlib
import html
from collections import defaultdict
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from string import Template
from typing import Any, cast

import moderngl
import numpy as np

from orndroids.base import __version__
from orndroids.base.frame import Floats, Frame, Volume
from orndroids.base.prompts import without_prompts
from orndroids.export.page.packing import ColumnPacker, UniqueList, compressed, pack
from orndroids.export.page.recorder import SIZE, Framebuffer, Recorder, RecordingView
from orndroids.export.page.steps import Steps
from orndroids.export.plan import Export, Sample
from orndroids.render import Camera, Renderer, Target
from orndroids.render.camera.framing import Extent, body_length, ground_obstacle, tracks_flock
from orndroids.render.orns.colours import legend_title
from orndroids.render.rows import lengths_of

_SCRIPTS = "flight", "camera", "flock", "resources", "replay", "controls", "cards", "main"
_TERRAIN_CELLS = 64  # along each side of the grid that keeps the eye above a height map


class PageWriter:
    """Collects samples, and saves them as a page. A frame holds only what has changed."""

    def __init__(self, export: Export, name: str) -> None:
        self._export, self._name = export, name
        self._recorder = Recorder()
        ctx = cast(moderngl.Context, self._recorder)
        self._target = Target(ctx, SIZE)
        self._renderer = Renderer(ctx, live=False)
        self._blobs = UniqueList()
        self._steps = Steps(cast(Framebuffer, self._target.framebuffer))
        self._packers: dict[str, ColumnPacker] = defaultdict(partial(ColumnPacker, self._blobs))
        self._widths: dict[str, int] = {}
        self._extent = Extent()
        self._first_camera: Camera | None = None
        self._breadths: list[float] = []  # of a flock that the camera tracks
        self._frames: list[dict[str, Any]] = []
        self._last: dict[str, Any] = {"uniforms": {}}

    def add(self, sample: Sample) -> None:
        frame, camera = sample.frame, sample.camera
        self._first_camera = self._first_camera or camera
        view = RecordingView(replace(self._first_camera, subject=camera.subject))
        self._renderer.upload(frame)
        self._renderer.draw(view, self._target)
        calls = self._recorder.take()
        if sample.cut:
            self._steps.start_shot()
        script, uniforms = self._steps.add(calls, view, frame.time)
        self._extent.follow(frame, 1 / self._export.fps if self._frames else 0)
        place = camera.eye, camera.target, camera.up, camera.fov, self._extent.centre
        stage, orbiting = frame.stage, sample.camera_mode == "orbit"
        if orbiting and tracks_flock(stage) and len(frame.id):
            self._breadths.append(_breadth(frame, camera))
        legend = self._renderer.legend(frame) if frame.stage.look.legend else []
        whole: dict[str, Any] = {
            "script": script,
            "painted": self._steps.painted_earlier(script, len(self._frames)),
            "camera": np.hstack(place).tolist(),
            "cut": sample.cut,
            "ground": bool(stage.look.ground or ground_obstacle(stage)),
            "terrain": [_terrain(each) for each in stage.obstacles if each.shape == "heightmap"],
            "clearance": 0.3 * body_length(stage),
            "grounded": orbiting and stage.look.from_ground,
            # These cameras fill a wide picture, and a narrower one must take in as much.
            "wide": orbiting and (stage.look.from_ground or stage.plane == "xz"),
            "trails": frame.stage.look.trails,
            "captions": without_prompts(frame.captions),
            "legend": [legend_title(frame), legend],
            "count": len(frame.id),
            "before": pack(np.diff(sample.before, prepend=0).astype("i4"), self._blobs),
        }
        columns = {}
        for name, values in _stored_columns(self._renderer.columns).items():
            self._widths[name] = values.shape[1]
            precision = _precision(name, values, frame)
            columns[name] = self._packers[name].pack(values, sample.before, precision)
        changed = {"uniforms": _changes(uniforms, self._last["uniforms"]), "columns": columns}
        self._frames.append(_changes(whole, self._last) | changed)
        self._last = whole | {"uniforms": self._last["uniforms"] | uniforms}

    def save(self, path: Path, frames: int) -> None:
        flight = self._steps.tables() | {
            "fps": self._export.fps,
            # A picture that is narrower than this takes in more, so as to keep the flock's sides.
            "aspect": max(float(np.quantile(self._breadths or [1], 0.9)), 1),
            "widths": self._widths,
            "frames": self._frames[:frames],
        }
        sources = self._steps.sources.entries
        text = _page_text(self._name, sources, compressed(flight, self._blobs, self._steps.assets))
        path.write_bytes(text.encode(errors="replace"))


def _breadth(frame: Frame, camera: Camera) -> float:
    """The width over the height of a picture that holds all but the flock's stragglers."""
    view = camera.view((0, 0, 1, 1)).view
    right, _, back = (frame.position @ view[:3, :3] + view[3, :3]).T
    slope = np.quantile(abs(right) / np.maximum(-back, 1e-9), 0.97)
    return float(slope / np.tan(np.radians(camera.fov / 2)))


@lru_cache(maxsize=8)
def _terrain(volume: Volume) -> dict[str, Any]:
    """A height map's levels at the corners of square cells, by z and x. Beyond its edge, None."""
    from orndroids.formats.meshes.obstacle import terrain_height

    reach = float(np.hypot(*volume.half_size[::2]))
    across = np.linspace(-reach, reach, _TERRAIN_CELLS + 1)
    x, z = np.meshgrid(across, across)
    points = np.column_stack([x.ravel(), np.zeros(x.size), z.ravel()]) + volume.centre
    heights = terrain_height(volume, points).reshape(x.shape).round(3)
    levels = np.where(np.isfinite(heights), heights, np.array(None)).tolist()
    return {"corner": points[0].tolist(), "cell": 2 * reach / _TERRAIN_CELLS, "levels": levels}


def _stored_columns(columns: dict[str, np.ndarray]) -> dict[str, Floats]:
    """(N, width) each attribute of this frame. Only a velocity's length is needed."""
    colour = columns["colour"][:, None].view(np.uint8)
    gait = columns.get("gait", np.zeros((len(colour), 2)))  # Legs may come and go in a flight.
    columns = columns | {
        "velocity": lengths_of(columns["velocity"]),
        "colour": colour,
        "gait": gait,
    }
    return {
        f"in_{name}": (values if values.ndim > 1 else values[:, None]).astype("f4")
        for name, values in columns.items()
        if not name.endswith("_before")
    }


def _changes(new: dict[str, Any], old: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in new.items() if key not in old or value != old[key]}


def _precision(name: str, values: Floats, frame: Frame) -> float:
    """How closely a column is kept. One that is not named here is kept exactly."""
    tribes = frame.stage.tribes
    precisions = {
        "in_position": min((t.length for t in tribes), default=1) * frame.stage.look.scale / 128,
        "in_gait": 1 / 1024,
        "in_glow": 1 / 128,
        "in_orientation": 1 / 1024,
        "in_velocity": min((t.max_speed or 1 for t in tribes), default=1) / 128,
    }
    if name in precisions:
        return precisions[name]
    return 1.0 if np.array_equal(values, values.round()) else 0.0


def _page_text(title: str, programs: list[tuple[str, str]], data: bytes) -> str:
    """The whole page. Its policy lets no other script run, and lets nothing be fetched."""
    script = '"use strict";\n' + "\n".join(_read(f"{name}.js") for name in _SCRIPTS)
    style = _read("page.css")
    shaders = []
    for vertex, fragment in programs:
        shaders.append(f'<script type="x-shader/x-vertex">{vertex}</script>')
        shaders.append(f'<script type="x-shader/x-fragment">{fragment}</script>')
    return Template(_read("page.html")).substitute(
        title=html.escape(title),
        version=__version__,
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        shaders="\n".join(shaders),
        data=base64.b64encode(data).decode(),
    )


def _read(name: str) -> str:
    return (Path(__file__).with_name("web") / name).read_text("utf-8")


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
