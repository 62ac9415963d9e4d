"""`orndroids.record`: pictures, clips, exports and recordings from Python."""

import base64
import html
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from orndroids.base.look import CameraMode
from orndroids.base.outputs import check_output, stopping_like_ctrl_c
from orndroids.export import is_export, plan_export, write_export
from orndroids.filming.offline import open_renderer
from orndroids.filming.picture import check_orn
from orndroids.filming.shot import DEFAULT_SECONDS, check_shot, plan_shot
from orndroids.formats.opening import is_trajectory
from orndroids.formats.pictures.clips import VIDEOS, numbered
from orndroids.formats.recordings.writing import check_format
from orndroids.lab.running import BeforeTick, record_trajectory
from orndroids.scene.inputs import scene_inputs
from orndroids.simulation import Simulation
from orndroids.viewer.player.live import LiveSource
from orndroids.viewer.player.player import Player
from orndroids.viewer.showing import check_before_tick, check_camera

MAX_INLINE_BYTES = 50_000_000  # A notebook holds what it shows, and a larger clip would choke it.


@dataclass(frozen=True)
class Clip:
    """What `record` made. As the last value of a notebook's cell, it plays there.

    Attributes
    ----------
    path
        The file that was written, or None if `record` was given none.

    Examples
    --------
    >>> orndroids.record(sim, "flight.csv", seconds=0.1).path.name
    'flight.csv'
    """

    path: Path | None
    _kind: str = field(repr=False)  # the file's ending, without its dot
    _data: bytes | None = field(repr=False)  # None if it is not to be shown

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
    camera: CameraMode | None = None,
    orn: int | None = None,
    motion_blur: bool = False,
    before_tick: BeforeTick | None = None,
    force: bool = False,
) -> Clip:
    """Fly a simulation on from where it is, and record it with no display.

    Parameters
    ----------
    sim
        The simulation. It is left where the recording ends.
    path
        The file to write. Its ending chooses what is made:

        - .gif, .webp, .mp4 or .webm: a clip;
        - .png: a still or, with `seconds`, numbered pictures;
        - .glb, .usdc or .html: an export, for a 3D tool or a browser;
        - .gsd, .csv or .xyz: a trajectory, for `load_trajectory`.

        With no path, a clip is made only to be shown in a notebook.
    seconds
        Simulated seconds to record. Omitted: 5, or none for a .png.
    fps
        Frames per second. Omitted: 30, but 25 for a GIF, and every tick for a trajectory.
    size
        (width, height) of a picture or a clip, in pixels. Omitted: (1280, 720), or half of that
        for a .gif or a .webp.
    camera
        "orbit", "follow", "chase", "eyes", "tour" or "timeline". Omitted: the timeline's keyframes
        if there are any, and otherwise "orbit".
    orn
        The id of the Orn that "follow", "chase" and "eyes" go with, in a picture or a clip.
    motion_blur
        Blur what moves in a picture or a clip, as a film camera does.
    before_tick
        A function that is called with the simulation before each tick. It may steer, add or remove
        Orns, but not step or go back in time.
    force
        Let a trajectory replace a file that is not one of our recordings.

    Returns
    -------
    Clip
        It has the file's `path`, and plays in a notebook.

    Examples
    --------
    >>> clip = orndroids.record(sim, "flight.gsd", seconds=1, fps=10)
    >>> len(orndroids.load_trajectory(clip.path))
    11
    >>> orndroids.record(sim, "flock.gif", seconds=3, size=(480, 270))  # doctest: +SKIP
    """
    check_camera(camera)
    check_orn(sim.shared_frame(), orn)
    check_before_tick(before_tick)

    def player() -> Player:
        return Player(LiveSource(sim, before_tick=before_tick))

    def film(path: Path) -> Path:
        """Draw a picture or a clip, and return its file: of numbered pictures, the first."""
        shot = plan_shot(path, seconds, fps, size, camera=camera, motion_blur=motion_blur, orn=orn)
        check_shot(shot, *scene_inputs(sim.scene))
        with open_renderer(shot) as renderer:
            renderer.write(player(), sim.time)
        return numbered(path, 0) if shot.is_numbered else path

    if not path:
        with tempfile.TemporaryDirectory() as folder:
            return Clip(None, "webp", film(Path(folder, "clip.webp")).read_bytes())

    path = Path(path)
    kind = path.suffix.lower().removeprefix(".")
    if is_trajectory(path):
        check_format(path)
        check_output(path, *scene_inputs(sim.scene), kind="recording", force=force)
        length = DEFAULT_SECONDS if seconds is None else seconds
        record_trajectory(sim, path, length, fps, before_tick)
        return Clip(path, kind, None)
    if is_export(path):
        export = plan_export(path, len(sim.frame().id), seconds, fps, camera)
        check_output(path, *scene_inputs(sim.scene))
        write_export(export, player(), sim.time, path.stem)
        shown = path
    else:
        shown = film(path)
    fits_inline = shown.stat().st_size <= MAX_INLINE_BYTES
    return Clip(path, kind, shown.read_bytes() if fits_inline else None)
