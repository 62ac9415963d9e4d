"""All that a wall needs to draw one picture, and the same as plain bytes for other computers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from orndroids.core.frame import Frame, Stage
from orndroids.cube.head import Head
from orndroids.cube.vantage import Vantage

Bytes = NDArray[np.uint8]

# Every computer runs the same Orndroids, which they check at the start, so there is no version.
HEADER = np.dtype(
    [
        ("body_bytes", "<i8"),  # zero when the frame is the one sent before
        ("cast_bytes", "<i8"),  # zero when the stage and the states' names are as before
        ("orns", "<i8"),
        ("morsels", "<i8"),
        ("tick", "<i8"),
        ("time", "<f8"),
        ("blend", "<f8"),
        ("origin", "<f8", 3),
        ("yaw", "<f8"),
        ("scale", "<f8"),
        ("head", "<f8", 3),
        ("rotation", "<f8", (3, 3)),
        ("swap_eyes", "?"),
    ]
)
_COLUMNS = {
    "id": np.dtype("<i8"),
    "position": np.dtype(("<f4", 3)),
    "velocity": np.dtype(("<f4", 3)),
    "heading": np.dtype(("<f4", 3)),
    "acceleration": np.dtype(("<f4", 3)),
    "tribe": np.dtype("<i2"),
    "state": np.dtype("<i2"),
}
BYTES_PER_ORN = sum(kind.itemsize for kind in _COLUMNS.values())

Cast = tuple[Stage, tuple[str, ...]]
_CAST = TypeAdapter(Cast)


@dataclass(frozen=True, eq=False)
class Moment:
    """A frame, how far to blend to it from the one before, and who looks at it from where."""

    frame: Frame
    blend: float
    vantage: Vantage
    head: Head
    swap_eyes: bool = False


class Packer:
    """Turns moments into a fixed header and a body, leaving out what was sent last time."""

    def __init__(self) -> None:
        self._frame: Frame | None = None
        self._cast: Cast | None = None

    def pack(self, moment: Moment) -> tuple[Bytes, Bytes]:
        """The header and the body, which is empty while the frame stays the same."""
        frame, vantage, head = moment.frame, moment.vantage, moment.head
        parts: list[np.ndarray] = [np.zeros(0, np.uint8)]
        cast = b""
        if frame is not self._frame:
            if (frame.stage, frame.state_names) != self._cast:
                self._cast = frame.stage, frame.state_names
                cast = _CAST.dump_json(self._cast)
            parts += [
                np.asarray(getattr(frame, name), kind.base) for name, kind in _COLUMNS.items()
            ]
            # The last byte keeps a frame of no Orns from looking like no frame.
            parts += [np.asarray(frame.food, "<f4"), np.frombuffer(cast + b"\0", np.uint8)]
            self._frame = frame
        body = np.concatenate([part.ravel().view(np.uint8) for part in parts])
        sizes = len(body), len(cast), len(frame.position), len(frame.food)
        clock = frame.tick, frame.time, moment.blend
        eyes = vantage.origin, vantage.yaw, vantage.scale, head.position, head.rotation
        header = np.array([(*sizes, *clock, *eyes, moment.swap_eyes)], HEADER)
        return header.view(np.uint8), body


class Unpacker:
    """The other end of a Packer. Frames are views of the body, which must not be used again."""

    _frame: Frame
    _cast: Cast

    @staticmethod
    def body_size(header: Bytes) -> int:
        """How many bytes follow this header."""
        return int(header.view(HEADER)[0]["body_bytes"])

    def unpack(self, header: Bytes, body: Bytes) -> Moment:
        """The moment, whose frame is the very same object as before if no body came."""
        fields = header.view(HEADER)[0].copy()
        if len(body):
            self._frame = self._read_frame(fields, body)
        vantage = Vantage(fields["origin"], float(fields["yaw"]), float(fields["scale"]))
        head = Head(fields["head"], fields["rotation"])
        return Moment(self._frame, float(fields["blend"]), vantage, head, bool(fields["swap_eyes"]))

    def _read_frame(self, fields: np.void, body: Bytes) -> Frame:
        columns, at = {}, 0
        for name, kind in (_COLUMNS | {"food": _COLUMNS["position"]}).items():
            columns[name] = np.frombuffer(
                body, kind, fields["morsels" if name == "food" else "orns"], at
            )
            at += columns[name].nbytes
        if fields["cast_bytes"]:
            self._cast = _CAST.validate_json(body[at : at + fields["cast_bytes"]].tobytes())
        stage, state_names = self._cast
        tick, time = int(fields["tick"]), float(fields["time"])
        return Frame(**columns, state_names=state_names, tick=tick, time=time, stage=stage)
