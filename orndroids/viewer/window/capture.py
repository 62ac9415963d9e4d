"""Screenshots and clips, under names that are not yet taken."""

import importlib.util
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from PIL import Image

from orndroids.base.errors import OrndroidsError
from orndroids.base.outputs import check_output, unused_path
from orndroids.formats.pictures.clips import MAX_HELD_PIXELS, ClipWriter, open_clip, save_picture
from orndroids.viewer.player.source import command

VIDEO_FPS, ANIMATION_FPS = 30, 20
ANIMATION_SIDE = 720  # pixels; an animation is held in memory until it ends

log = logging.getLogger("orndroids")


class Capture:
    """Saves the pictures that have been asked for, as they are drawn."""

    def __init__(self) -> None:
        self._screenshots = 0
        self._clip_wanted = False
        self._clip: ClipWriter | None = None
        self._open = ExitStack()
        self._path = Path()
        self._fps = VIDEO_FPS
        self._most_frames = float("inf")
        self._seconds = 0.0

    @property
    def clip_seconds(self) -> float | None:
        """The length so far of the clip being recorded, if any."""
        return self._clip.frames / self._fps if self._clip else None

    @property
    def wants_picture(self) -> bool:
        """Whether the next picture goes to a screenshot or a clip."""
        return self._screenshots > 0 or self._clip_wanted

    @command
    def screenshot(self) -> None:
        """Save the next picture."""
        self._screenshots += 1

    @command
    def toggle_clip(self) -> None:
        """Start a clip with the next picture, or end the one that is running."""
        if self._clip_wanted:
            self.stop_clip()
        else:
            self._clip_wanted = True

    def paced(self, seconds: float) -> float:
        """A frame's seconds, capped during a clip so that a slow machine skips no frames."""
        return min(seconds, 1 / self._fps) if self._clip else seconds

    def take(self, read: Callable[[], Image.Image], seconds: float) -> None:
        """Call after each picture is drawn, with the real seconds since the last picture."""
        while self._screenshots:
            self._screenshots -= 1
            with _warning_on_failure():
                path = _dated_path(".png")
                check_output(path)
                save_picture(read(), path)
                log.info("Saved %s.", path)
        if self._clip_wanted:
            self._seconds += seconds
            self._clip_wanted = False  # It stays so if the frame cannot be written.
            with _warning_on_failure():
                self._clip = clip = self._clip or self._start(read())
                if self._seconds * self._fps > clip.frames - 0.5:
                    clip.write(read())
                self._clip_wanted = clip.frames < self._most_frames
            if not self._clip_wanted:
                self.stop_clip()

    def stop_clip(self) -> None:
        """Finish any clip."""
        clip, self._clip = self._clip, None
        self._clip_wanted = False
        with _warning_on_failure():
            self._open.close()
            if clip and clip.frames:
                log.info("Saved %s: %.1f seconds.", self._path, clip.frames / self._fps)

    def _start(self, first: Image.Image) -> ClipWriter:
        self._seconds = 0.0
        if importlib.util.find_spec("av"):
            self._path, self._fps = _dated_path(".mp4"), VIDEO_FPS
        else:
            self._path, self._fps = _dated_path(".webp"), ANIMATION_FPS
            first.thumbnail((ANIMATION_SIDE, ANIMATION_SIDE))
            self._most_frames = MAX_HELD_PIXELS // (first.width * first.height)
            log.info('Recording a small WebP. For MP4, run: pip install ".[video]"')
        return self._open.enter_context(open_clip(self._path, first.size, self._fps))


def _dated_path(suffix: str) -> Path:
    """A name in the current folder, from the date and time, that no file has."""
    return unused_path(Path(time.strftime("orndroids-%Y%m%d-%H%M%S") + suffix))


@contextmanager
def _warning_on_failure() -> Iterator[None]:
    """A full disk or a read-only folder loses the picture, but the viewer goes on."""
    try:
        yield
    except (OrndroidsError, OSError) as error:
        log.warning("%s", error)
