"""Pictures and clips from Python, which show inline in a notebook."""

import base64
import html
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from orndroids.base.outputs import check_output, stopping_like_ctrl_c
from orndroids.export import is_export, plan_export, write_export
from orndroids.export.plan import DEFAULT_SECONDS
from orndroids.filming.offline import open_renderer
from orndroids.filming.shot import check_shot, plan_shot
from orndroids.formats.opening import is_trajectory
from orndroids.formats.pictures.clips import VIDEOS, numbered
from orndroids.formats.recordings.writing import check_format
from orndroids.lab.running import record_trajectory
from orndroids.scene.inputs import scene_inputs
from orndroids.simulation import Simulation
from orndroids.viewer.player.live import LiveSource
from orndroids.viewer.player.player import Player

MAX_INLINE_BYTES = 50_000_000  # A notebook holds what it shows, and a larger clip would choke it.


@dataclass(frozen=True)
class Clip:
    """What `record` made. In a notebook, it plays."""

    path: Path | None
    _kind: str = field(repr=False)
    _data: bytes | None = field(repr=False)

    def _repr_html_(self) -> str:
        if self._kind == "html" and self._data:
            page, size = html.escape(self._data.decode()), 'width="800" height="450"'
            return f'<iframe srcdoc="{page}" sandbox="allow-scripts" {size}></iframe>'
        if self.path and (is_export(self.path) or is_trajectory(self.path)):
            return f"Wrote <code>{html.escape(str(self.path))}</code>."
        if self._data is None:
            return f"<code>{html.escape(str(self.path))}</code> is too large to show here."
        data = base64.b64encode(self._data).decode()
        if f".{self._kind}" in VIDEOS:
            source = f"data:video/{self._kind};base64,{data}"
            return f'<video src="{source}" controls autoplay loop muted playsinline></video>'
        return f'<img src="data:image/{self._kind};base64,{data}" alt="A flock of Orns">'


@stopping_like_ctrl_c()
def record(
    sim: Simulation,
    path: str | Path | None = None,
    *,
    seconds: float | None = None,
    fps: float | None = None,
    size: tuple[int, int] | None = None,
    force: bool = False,
) -> Clip:
    """Fly a simulation on from where it is, and record it with no display.

    `path` ends in .gif, .webp, .mp4 or .webm for a clip, of five seconds unless `seconds` says
    otherwise, or in .png for a still or, with `seconds`, numbered pictures. With no path the clip
    is only shown in a notebook. A .glb, .usdc or .html is an export, which has no `size`. Nor
    has a .gsd, .csv or .xyz, which is a trajectory, of every tick unless `fps` is given. A
    trajectory replaces a file that is not one of our recordings only with `force`.
    """
    path = Path(path) if path else None
    inputs = scene_inputs(sim.scene)
    if path and is_trajectory(path):
        check_format(path)
        check_output(path, *inputs, kind="recording", force=force)
        record_trajectory(sim, path, DEFAULT_SECONDS if seconds is None else seconds, fps)
        return Clip(path, path.suffix.lower()[1:], None)
    if path and is_export(path):
        export = plan_export(path, len(sim.frame().id), seconds, fps)
        check_output(path, *inputs)
        write_export(export, Player(LiveSource(sim)), sim.time, path.stem)
        data = path.read_bytes() if path.stat().st_size <= MAX_INLINE_BYTES else None
        return Clip(path, path.suffix.lower()[1:], data)
    with tempfile.TemporaryDirectory() as folder:
        shot = plan_shot(path or Path(folder, "clip.webp"), seconds, fps, size)
        check_shot(shot, *inputs)
        with open_renderer(shot) as renderer:
            renderer.write(Player(LiveSource(sim)), sim.time)
        kind = shot.path.suffix.lower()[1:]
        shown = numbered(shot.path, 0) if kind == "png" and shot.frames else shot.path
        data = None if path and shown.stat().st_size > MAX_INLINE_BYTES else shown.read_bytes()
        return Clip(shot.path if path else None, kind, data)
