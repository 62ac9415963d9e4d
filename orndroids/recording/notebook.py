"""Pictures and clips from Python, which show inline in a notebook."""

import base64
import html
import io
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from orndroids.core.frame import Frame
from orndroids.recording.footage import Flight
from orndroids.recording.shot import plan_shot
from orndroids.recording.studio import Perspective, open_studio
from orndroids.recording.writers import VIDEOS, numbered
from orndroids.render import Renderer, Target, headless_context

if TYPE_CHECKING:
    from orndroids.simulation import Simulation

MAX_INLINE_BYTES = 50_000_000  # A notebook holds what it shows, and a larger clip would choke it.


@dataclass(frozen=True)
class Clip:
    """What `record` made. In a notebook, it plays."""

    path: Path | None
    _kind: str = field(repr=False)
    _data: bytes | None = field(repr=False)

    def _repr_html_(self) -> str:
        if self._data is None:
            return f"<code>{html.escape(str(self.path))}</code> is too large to show here."
        data = base64.b64encode(self._data).decode()
        if f".{self._kind}" in VIDEOS:
            source = f"data:video/{self._kind};base64,{data}"
            return f'<video src="{source}" controls autoplay loop muted playsinline></video>'
        return f'<img src="data:image/{self._kind};base64,{data}" alt="A flock of Orns">'


def record(
    sim: "Simulation",
    path: str | Path | None = None,
    *,
    seconds: float | None = None,
    fps: float | None = None,
    size: tuple[int, int] | None = None,
) -> Clip:
    """Fly a simulation on from where it is, and film it with no display.

    `path` ends in .gif, .webp, .mp4 or .webm for a clip, of five seconds unless `seconds` says
    otherwise, or in .png for a still or, with `seconds`, numbered pictures. With no path the clip
    is only shown in a notebook.
    """
    with tempfile.TemporaryDirectory() as folder:
        shot = plan_shot(Path(path or Path(folder, "clip.webp")), seconds, fps, size)
        with open_studio(shot) as studio:
            studio.film(Flight(sim))
        kind = shot.path.suffix.lower()[1:]
        shown = numbered(shot.path, 0) if kind == "png" and shot.frames else shot.path
        data = None if path and shown.stat().st_size > MAX_INLINE_BYTES else shown.read_bytes()
        return Clip(shot.path if path else None, kind, data)


def png_of(frame: Frame, size: tuple[int, int] = (800, 450)) -> bytes:
    """A picture of one frame, as a notebook wants it."""
    with headless_context() as ctx:
        renderer, target, lens = Renderer(ctx, live=False), Target(ctx, size, 8), Perspective()
        renderer.upload(frame)
        lens.follow(frame, 0)
        lens.draw(renderer, target)
        file = io.BytesIO()
        target.read().save(file, "PNG")
        return file.getvalue()
