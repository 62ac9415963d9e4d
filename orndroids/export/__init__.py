"""A flight as an animated glTF, a USD point instancer or a web page."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from orndroids.base.outputs import replacing, unfinished_path
from orndroids.export.plan import Export, Sample, check_size, is_export, plan_export, samples
from orndroids.viewer.player.player import Player

__all__ = ["Export", "is_export", "plan_export", "write_export"]


class Writer(Protocol):
    """Holds a flight until it is saved. An interrupted `add` must not spoil the earlier frames."""

    def add(self, sample: Sample) -> None:
        """Take the next frame."""

    def save(self, path: Path, frames: int) -> None:
        """Write the first `frames` frames."""


def write_export(
    export: Export,
    player: Player,
    start: float,
    name: str,
    advance: Callable[[int], None] = lambda _: None,
) -> None:
    """Write the file from a simulated time on, calling `advance(1)` for each frame.

    An older file is replaced only by a whole export. Ctrl-C keeps the frames so far.
    """
    writer = _writer(export, name)
    frames = poses = 0
    try:
        for sample in samples(export, player, start):
            poses += len(sample.frame.id)
            check_size(export.path, len(sample.frame.id), poses)  # Births can outgrow the plan.
            writer.add(sample)
            frames += 1
            advance(1)
    except KeyboardInterrupt:
        if frames:
            path = unfinished_path(export.path)
            with replacing(path) as draft:
                writer.save(draft, frames)
            logging.getLogger("orndroids").warning("%s keeps the %d frames so far.", path, frames)
        raise
    with replacing(export.path) as draft:
        writer.save(draft, frames)


def _writer(export: Export, name: str) -> Writer:
    match export.path.suffix.lower():
        case ".glb":
            from orndroids.export.glb import GlbWriter

            return GlbWriter(export, name)
        case ".html":
            from orndroids.export.page import PageWriter

            return PageWriter(export, name)
        case _:
            from orndroids.export.usd import UsdWriter

            return UsdWriter(export, name)
