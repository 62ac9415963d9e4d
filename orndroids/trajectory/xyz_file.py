"""Extended XYZ, as ASE and OVITO read it."""

import io
import json
import logging
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote, unquote

import numpy as np

from orndroids.core.errors import InputError
from orndroids.core.files import read_text
from orndroids.core.frame import Frame
from orndroids.trajectory.about import About, fitted_about, read_about, spread
from orndroids.trajectory.playback import Rows, Source
from orndroids.trajectory.table import MAX_TEXT_BYTES

log = logging.getLogger("orndroids")

_PROPERTIES = "species:S:1:pos:R:3:velo:R:3:id:I:1:tribe:I:1:heading:R:3:state:I:1"
_ROW = "X" + " %.9g" * 6 + " %d %d" + " %.7g" * 3 + " %d\n"
_RENAMED = {"pos": "position", "velo": "velocity", "vel": "velocity", "velocities": "velocity"}


def xyz_text(frame: Frame, about: About | None) -> str:
    """One frame's lines. The first frame is given the `about`."""
    size, wraps = frame.stage.size, frame.stage.edges == "wrap"
    comment = f"Properties={_PROPERTIES} Time={frame.time!r} Tick={frame.tick}"
    if wraps:
        comment += f' Lattice="{size} 0 0 0 {size} 0 0 0 {size}"'
        comment += f' Origin="{-size / 2} {-size / 2} {-size / 2}"'
    comment += ' pbc="T T T"' if wraps else ' pbc="F F F"'
    if about:
        # Percent-encoded, so that no name can end the value in anybody's parser.
        written = json.dumps(about.written(with_scene=False), separators=(",", ":"))
        comment += f' Orndroids="{quote(written, safe=":")}"'
    table = np.column_stack(
        [frame.position, frame.velocity, frame.id, frame.tribe, frame.heading, frame.state]
    )
    return f"{len(table)}\n{comment}\n" + _ROW * len(table) % tuple(table.ravel().tolist())


def read_xyz(path: Path) -> Source:
    """Index the frames, and parse each when it is asked for."""
    with path.open("rb") as head:
        start = head.read(256)
    # Only what an editor has saved again, say as UTF-16, is held in memory.
    plain = re.match(rb"[ \t]*\d+[ \t]*\r?\n", start)
    resaved = None if plain else read_text(path, MAX_TEXT_BYTES).encode()

    def opened() -> BinaryIO:
        return path.open("rb") if resaved is None else io.BytesIO(resaved)

    with opened() as file:
        frames = list(_index(path, file))

    def rows(index: int) -> Rows:
        offset, count, keys = frames[index]
        with opened() as file:
            file.seek(offset)
            return _parse(list(islice(file, count)), keys.get("properties", "species:S:1:pos:R:3"))

    try:
        times = [float(keys.get("time", index / 30)) for index, (*_, keys) in enumerate(frames)]
        ticks = [int(keys.get("tick", index)) for index, (*_, keys) in enumerate(frames)]
        if frames and "orndroids" in frames[0][2]:
            about = read_about(path, json.loads(unquote(frames[0][2]["orndroids"])))
        else:
            some = list(map(rows, spread(len(frames))))
            tribes = max(
                (int(at["tribe"].max(initial=0)) for at in some if "tribe" in at), default=0
            )
            samples = ((at["position"], at.get("velocity", 0 * at["position"])) for at in some)
            with np.errstate(all="ignore"):
                about = fitted_about(path, samples, list(map(str, range(min(tribes, 9999) + 1))))
        return Source(np.array(times), np.array(ticks, np.int64), rows, about)
    except InputError:
        raise
    except (ValueError, KeyError, OverflowError, RecursionError) as error:
        raise InputError(f"{path}: damaged extended XYZ ({error}). Record it again.") from error


def _index(path: Path, file: BinaryIO) -> Iterator[tuple[int, int, dict[str, str]]]:
    """Each whole frame's offset, count and keys."""
    number, ours = 0, False
    for line in file:
        number += 1
        if not line.strip():
            continue
        if not re.fullmatch(rb"\s*\d{1,9}\s*", line):
            raise InputError(
                f"{path}, line {number}: a frame of extended XYZ starts with its number of rows, "
                f"not {line[:30].decode(errors='replace').strip()!r}. Mend that line."
            )
        last = file.readline()
        pairs = re.findall(r'(?<!\w)(\w+) ?= ?(?:"([^"]*)"|(\S+))', last.decode(errors="replace"))
        keys = {key.lower(): quoted or bare for key, quoted, bare in pairs}
        ours = ours or "orndroids" in keys
        offset, count, found = file.tell(), int(line), 0
        for row in islice(file, count):
            last, found = row, found + 1
        # Our rows end in a whole number, so with every cell there, only a newline can be missing.
        cut = ours and not last.endswith(b"\n") and len(last.split()) != len(_ROW.split())
        if found < count or not last or cut:
            log.warning("%s: the last frame is cut short, and is left out.", path)
            return
        number += 1 + count
        yield offset, count, keys


def _parse(lines: list[bytes], properties: str) -> Rows:
    fields = properties.lower().split(":")
    widths = [int(width) for width in fields[2::3]]
    cells = [line.split() for line in lines]
    if min(widths, default=0) < 1 or any(len(row) != sum(widths) for row in cells):
        raise ValueError("its rows do not match its Properties")
    table = np.array(cells, dtype=object).reshape(len(cells), sum(widths))
    rows, first = {}, 0
    for name, kind, width in zip(fields[::3], fields[1::3], widths, strict=True):
        if kind in ("r", "i"):
            column = table[:, first : first + width].astype(np.float64)
            rows[_RENAMED.get(name, name)] = column[:, 0] if width == 1 else column
        first += width
    return rows
