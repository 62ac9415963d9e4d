"""pandas, which is an extra, and a frame as the columns of our CSV."""

from collections.abc import Iterable
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from orndroids.core.errors import import_extra

if TYPE_CHECKING:
    from orndroids.core.frame import Frame


def import_pandas() -> ModuleType:
    """pandas, or an error that says how to install it."""
    return import_extra("pandas", "pandas", "A DataFrame")


def frames_as_dataframe(frames: Iterable["Frame"], description: str = "") -> Any:
    """A row for each Orn in each frame. The first holds `description`, under `orndroids`."""
    pandas = import_pandas()
    parts = [_columns(frame) for frame in frames]
    table = {
        name: np.concatenate([part.get(name, np.full(len(part["id"]), np.nan)) for part in parts])
        for name in dict.fromkeys(name for part in parts for name in part)
    }
    table["orndroids"][:1] = description
    return pandas.DataFrame(table)


def _columns(frame: "Frame") -> dict[str, np.ndarray]:
    count = len(frame.id)
    columns = {
        "tick": np.full(count, frame.tick),
        "time": np.full(count, frame.time),
        "id": frame.id.astype(np.int64),
        "tribe": np.array([tribe.name for tribe in frame.stage.tribes], object)[frame.tribe],
        "state": np.array(frame.state_names, object)[frame.state],
    }
    for prefix, vectors, unknown in (
        ("", frame.position, []),
        ("v", frame.velocity, frame.unknown_velocity),
        ("h", frame.heading, frame.unknown_heading),
    ):
        known = np.where(np.isin(frame.id, unknown)[:, None], np.nan, vectors)
        columns |= {prefix + axis: values for axis, values in zip("xyz", known.T, strict=True)}
    columns["orndroids"] = np.full(count, "", object)
    for name, values in frame.extra.items():
        if values.ndim == 1 and values.dtype.kind in "biuf":
            columns[f"extra.{name}" if name in columns else name] = values
    return columns
