"""A NumPy array of positions, of shape (frames, individuals, 2 or 3)."""

import io
from pathlib import Path
from tokenize import TokenError

import numpy as np

from orndroids.core.errors import InputError
from orndroids.trajectory.formats import read_bytes
from orndroids.trajectory.samples import erase_lost
from orndroids.trajectory.sequence import MAX_MAGNITUDE, FrameReader, ReadOptions
from orndroids.trajectory.tracks import gather, tracks_reader
from orndroids.trajectory.units import frame_rate


def read_npy(path: Path, options: ReadOptions) -> FrameReader:
    """Read the whole array. Where a position is NaN or infinite, the individual is absent."""
    data = io.BytesIO(read_bytes(path))
    try:
        array = np.lib.format.read_array(data, allow_pickle=False)
    except (ValueError, TypeError, SyntaxError, TokenError, OverflowError, MemoryError) as error:
        if "allow_pickle" not in str(error):
            raise InputError(f"{path}: this is damaged, or no .npy file. Save it again.") from error
        raise InputError(
            f"{path}: it holds a pickle, which could run code, and is not read. Use the tracker's "
            "CSV, or save the array of positions alone with numpy.save."
        ) from None
    if array.ndim != 3 or array.shape[2] not in (2, 3) or array.dtype.kind not in "fiu":
        raise InputError(
            f"{path}: it holds {array.dtype} of shape {array.shape}. Save numbers of shape "
            "(frames, individuals, 2 or 3)."
        )
    position = array.astype(float)
    position[~np.isfinite(position).all(axis=2)] = np.nan
    if np.isnan(position).all() or np.nanmax(np.abs(position)) >= MAX_MAGNITUDE / 10:
        raise InputError(f"{path}: its positions are missing, or too large. Save it again.")
    tick = np.arange(len(position))
    time = tick / frame_rate(options.rate)
    rows = {"id": np.zeros_like(tick), "tick": tick, "time": time, "position": position}
    erase_lost(path, rows)
    return tracks_reader(path, gather(rows, np.arange(array.shape[1])), options.up)
