"""CSV that spreadsheets and the csv module open as it is. The tracks reader reads it back."""

import json
import re

import numpy as np

from orndroids.core.frame import Frame
from orndroids.trajectory.about import About

HEADER = "tick,time,id,tribe,state,x,y,z,vx,vy,vz,hx,hy,hz,orndroids\n"
_FORMULA = re.compile(r"\s*[=+\-@]|['\t\r]")


def as_text(name: str) -> str:
    """A name that no spreadsheet takes for a formula, by the usual leading apostrophe."""
    return f"'{name}" if _FORMULA.match(name) else name


def from_text(cell: str) -> str:
    """The name that `as_text` was given."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def csv_text(frame: Frame, about: About | None) -> str:
    """One frame's rows. The first frame is given the `about`, which fills one cell."""
    tribes = np.array([_quoted(as_text(tribe.name)) for tribe in frame.stage.tribes], object)
    states = np.array([_quoted(as_text(name)) for name in frame.state_names], object)
    names = [frame.id.astype(object), tribes[frame.tribe], states[frame.state]]
    last = np.full(len(frame.id), "", object)
    if about:
        last[:1] = _quoted(json.dumps(about.written(with_scene=False), separators=(",", ":")))
    table = np.column_stack([*names, frame.position, frame.velocity, frame.heading, last])
    row = f"{frame.tick},{frame.time!r},%d,%s,%s" + ",%.9g" * 6 + ",%.7g" * 3 + ",%s\n"
    return (HEADER if about else "") + row * len(table) % tuple(table.ravel().tolist())
