"""The tables in binary files: .npy, workbooks, and the HDF5 of SLEAP and idtracker.ai.

Nothing here unpickles.
"""

import csv
import io
import json
import re
import zipfile
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orndroids.base.errors import InputError, import_extra
from orndroids.formats.streams import MAX_BYTES, opener, read_bytes
from orndroids.formats.tracks.arrays import ArrayTable, Columns, array_table, as_cell
from orndroids.formats.tracks.table import Table

_TOO_LARGE = f"unpacked, it is larger than the limit of {MAX_BYTES / 1e6:g} MB."


def npy_table(path: Path) -> Table:
    """The table of an array of frames by individuals."""
    data = io.BytesIO(read_bytes(path))
    try:
        array = np.lib.format.read_array(data, allow_pickle=False)
    except (ValueError, TypeError, SyntaxError, TokenError, OverflowError, MemoryError) as error:
        if "allow_pickle" not in str(error):
            raise InputError(f"{path}: this is damaged, or no .npy file. Save it again.") from error
        raise InputError(
            f"{path}: it holds a pickle, which could run code, and is not read. Use the tracker's "
            ".h5 or CSV, or save the array of positions alone with numpy.save."
        ) from None
    return array_table(path, array)


def sheets_as_csv(path: Path) -> dict[str, str]:
    """By name, each visible sheet of a workbook that holds anything. Its rows become lines."""
    calamine = import_extra("python_calamine", "tracks", f"{path}: reading a workbook")
    data, sheets = io.BytesIO(read_bytes(path)), {}
    try:
        entries = zipfile.ZipFile(data).infolist() if zipfile.is_zipfile(data) else []
        if sum(entry.file_size for entry in entries) > MAX_BYTES:
            raise InputError(f"{path}: {_TOO_LARGE}")
        data.seek(0)
        book = calamine.CalamineWorkbook.from_filelike(data)
        for sheet in book.sheets_metadata:
            if sheet.visible != calamine.SheetVisibleEnum.Visible:
                continue
            text = io.StringIO()
            writer = csv.writer(text, lineterminator="\n")
            cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
            for row in cells.to_python(skip_empty_area=False):
                writer.writerow(" ".join(as_cell(cell).splitlines()) for cell in row)
            if text.getvalue().strip():
                sheets[sheet.name] = text.getvalue()
    except (calamine.CalamineError, zipfile.BadZipFile, OSError) as error:
        raise InputError(
            f"{path}: this workbook is damaged, or has a password. Save it again."
        ) from error
    return sheets


def hdf5_table(path: Path) -> Table:
    """The table of SLEAP's analysis file or .slp, or of idtracker.ai's trajectories."""
    h5py = import_extra("h5py", "tracks", f"{path}: reading HDF5")
    try:
        with opener(path)() as stream, h5py.File(stream, "r") as file:
            if {"tracks", "node_names"} <= set(file):
                return _sleap_analysis(path, file)
            if {"frames", "instances", "tracks_json"} <= set(file):
                return _sleap_labels(path, file)
            if "trajectories" in file and "frames_per_second" in file.attrs:
                names = list(map(_text, file.attrs.get("identities_labels", ())))
                table = array_table(path, _whole(path, file["trajectories"]), names)
                table.comments = f"fps: {file.attrs['frames_per_second']}"
                return table
            names, load = list(file), f'h5py.File({str(path)!r})["NAME"][:]'
            if any("pandas_type" in getattr(item, "attrs", ()) for item in file.values()):
                load = f"pandas.read_hdf({str(path)!r})"
    except InputError:
        raise
    except (OSError, LookupError, ValueError, TypeError, AttributeError, RuntimeError) as error:
        raise InputError(f"{path}: this is damaged, or no HDF5 file. Save it again.") from error
    raise InputError(
        f"{path}: this HDF5 is not SLEAP's or idtracker.ai's. It holds {', '.join(names[:12])}. In "
        "Python, load a table, or an array of (frames, individuals, 2 or 3):\n"
        f"    positions = {load}\n    tracks = orndroids.load_trajectory(positions, rate=30)"
    )


def _sleap_analysis(path: Path, file: Any) -> Table:
    stored = ["track", "xy", "node", "frame"]
    if not file.attrs.get("transpose", True):
        stored = ["frame", "node", "xy", "track"]
    if "dims" in file["tracks"].attrs:
        stored = json.loads(file["tracks"].attrs["dims"])
    order = [stored.index(axis) for axis in ("track", "frame", "node", "xy")]
    points = _whole(path, file["tracks"]).transpose(order)
    track, frame = np.nonzero(np.isfinite(points).any(axis=(2, 3)))
    names = [_text(name) for name in file["track_names"]] or [""] * len(points)
    columns = [("frame_idx", frame), ("track", np.array(names, object)[track])]
    nodes = list(map(_text, file["node_names"]))
    video = _text(file.attrs.get("video_backend_metadata", ""))
    return _sleap_table(path, columns, nodes, points[track, frame], video)


def _sleap_labels(path: Path, file: Any) -> Table:
    """A row for each instance. One that a user placed replaces its track's predicted one."""
    described = json.loads(_text(file["metadata"].attrs["json"]))
    if len(described["skeletons"]) != 1:
        raise InputError(f"{path}: it needs one skeleton. Export an analysis file from SLEAP.")
    skeleton = described["skeletons"][0].get("nx_graph", described["skeletons"][0])
    nodes = [described["nodes"][node["id"]]["name"] for node in skeleton["nodes"]]
    frames, instances = _whole(path, file["frames"]), _whole(path, file["instances"])
    instances = instances[np.argsort(instances["instance_type"], kind="stable")]  # the user's first
    slot = instances["frame_id"].astype(np.int64) << 32 | (instances["track"].astype(np.int64) + 1)
    is_predicted = instances["instance_type"] == 1
    instances = instances[~is_predicted | ~np.isin(slot, slot[~is_predicted])]
    blocks = []
    for kind, name in enumerate(["points", "pred_points"]):
        starts = instances["point_id_start"][instances["instance_type"] == kind].astype(np.int64)
        if len(starts):
            stored = _whole(path, file[name])[starts[:, None] + np.arange(len(nodes))]
            xy = np.stack([stored["x"], stored["y"]], axis=2)
            blocks.append(np.where(stored["visible"][:, :, None], xy, np.nan))
    names = [json.loads(track)[1] for track in file["tracks_json"]] + [""]  # No track is -1.
    frame = frames[instances["frame_id"].astype(np.int64)]
    columns = [("frame_idx", frame["frame_idx"]), ("video", frame["video"])]
    columns.append(("track", np.array(names, object)[instances["track"].astype(np.int64)]))
    points = np.concatenate(blocks or [np.zeros((0, len(nodes), 2))])
    return _sleap_table(path, columns, nodes, points, "".join(map(_text, file["videos_json"])))


def _sleap_table(
    path: Path, columns: Columns, nodes: list[str], points: NDArray, videos: str
) -> Table:
    """The table that SLEAP would export, of (rows, nodes, 2) points. `videos` may state a rate."""
    for at, node in enumerate(nodes):
        columns += [(f"{node}.x", points[:, at, 0]), (f"{node}.y", points[:, at, 1])]
    table = ArrayTable(path, columns)
    table.lines, table.unit = columns[0][1], "frame"
    rates = set(re.findall(r'"fps": ?([\d.]+)', videos))
    table.comments = f"fps: {rates.pop()}" if len(rates) == 1 else ""
    return table


def _whole(path: Path, dataset: Any) -> NDArray:
    if dataset.nbytes > MAX_BYTES:
        raise InputError(f"{path}: {_TOO_LARGE}")
    return np.asarray(dataset)


def _text(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
