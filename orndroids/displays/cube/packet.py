"""Frame packets: all that a wall needs for one picture, and the same as bytes for MPI."""

from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from orndroids.core.columns import FRAME_COLUMNS
from orndroids.core.frame import Frame, Stage
from orndroids.core.paths import relative_to
from orndroids.core.timeline import Timeline
from orndroids.displays.cube.head import Head
from orndroids.displays.cube.room_transform import RoomTransform
from orndroids.render.individuals import drawn_extra

Bytes = NDArray[np.uint8]

# Every computer runs the same Orndroids, which they check at the start, so there is no version.
HEADER = np.dtype(
    [
        ("body_bytes", "<i8"),  # zero when the frame is the one sent before
        ("orns", "<i8"),
        ("morsels", "<i8"),
        ("constants_bytes", "<i8"),
        ("tick", "<i8"),
        ("time", "<f8"),
        ("lag", "<f8"),
        ("origin", "<f8", 3),
        ("yaw", "<f8"),
        ("scale", "<f8"),
        ("head", "<f8", 3),
        ("rotation", "<f8", (3, 3)),
        ("swap_eyes", "?"),
    ]
)
_COLUMNS = {c.name: np.dtype((np.dtype(c.dtype).newbyteorder("<"), c.shape)) for c in FRAME_COLUMNS}
BYTES_PER_ORN = sum(kind.itemsize for kind in _COLUMNS.values())

# Of each further array: "extra" or "scents", its name, its type, and its shape, with -1 for N.
Layout = tuple[tuple[str, str, str, tuple[int, ...]], ...]
Constants = tuple[Stage, tuple[str, ...], Layout]  # with the states' names; sent when they change
_CONSTANTS = TypeAdapter(Constants)


@dataclass(frozen=True, eq=False)
class FramePacket:
    """A frame, the seconds by which the picture trails it, the room's place, and the head."""

    frame: Frame
    lag: float
    transform: RoomTransform
    head: Head
    swap_eyes: bool = False

    def view_fields(self) -> tuple[object, ...]:
        """All but the frame, as plain values in the header's order."""
        room, head = self.transform, self.head
        place = room.origin.tolist(), room.yaw, room.scale
        return self.lag, *place, head.position.tolist(), head.rotation.tolist(), self.swap_eyes


def _further_arrays(frame: Frame) -> tuple[Layout, list[np.ndarray]]:
    """The scents, and those of the `extra` that drawing uses."""
    extra, scents = drawn_extra(frame), frame.scents
    layout = (
        *(("extra", name, each.dtype.str, (-1, *each.shape[1:])) for name, each in extra.items()),
        *(("scents", name, each.dtype.str, each.shape) for name, each in scents.items()),
    )
    return layout, [*extra.values(), *scents.values()]


class PacketCodec:
    """One end of a stream of packets, as headers and bodies that leave out what has not changed."""

    _frame: Frame | None = None
    _constants: Constants | None = None

    def pack(self, packet: FramePacket) -> tuple[Bytes, Bytes]:
        """The header and the body, which is empty while the frame stays the same."""
        frame = packet.frame
        parts: list[np.ndarray] = [np.zeros(0, np.uint8)]
        constants = b""
        if frame is not self._frame:
            layout, further = _further_arrays(frame)
            stage = replace(frame.stage, timeline=Timeline())  # The leader has already obeyed it.
            if (stage, frame.state_names, layout) != self._constants:
                self._constants = stage, frame.state_names, layout
                constants = _CONSTANTS.dump_json(self._constants)
            parts += [
                np.asarray(getattr(frame, name), kind.base) for name, kind in _COLUMNS.items()
            ]
            # The zero byte keeps a frame of no Orns from looking like no frame.
            parts += [np.asarray(frame.food, "<f4"), np.frombuffer(constants + b"\0", np.uint8)]
            parts += further
            self._frame = frame
        body = np.concatenate([part.ravel().view(np.uint8) for part in parts])
        sizes = len(body), len(frame.position), len(frame.food), len(constants)
        header = np.array([(*sizes, frame.tick, frame.time, *packet.view_fields())], HEADER)
        return header.view(np.uint8), body

    def unpack(self, header: Bytes, body: Bytes) -> FramePacket:
        """The packet. Its frame is a view of the body, or with no body the same as before."""
        fields = header.view(HEADER)[0].copy()
        if len(body):
            self._frame = self._read_frame(fields, body)
        assert self._frame
        transform = RoomTransform(fields["origin"], float(fields["yaw"]), float(fields["scale"]))
        head, lag = Head(fields["head"], fields["rotation"]), float(fields["lag"])
        return FramePacket(self._frame, lag, transform, head, bool(fields["swap_eyes"]))

    def _read_frame(self, fields: np.void, body: Bytes) -> Frame:
        columns: dict[str, Any] = {}
        at = 0
        for name, kind in (_COLUMNS | {"food": _COLUMNS["position"]}).items():
            count = fields["morsels" if name == "food" else "orns"]
            columns[name] = np.frombuffer(body, kind, count, at)
            at += columns[name].nbytes
        if constants := body[at : at + fields["constants_bytes"]].tobytes():
            with relative_to(Path()):  # This computer may keep the same files elsewhere.
                self._constants = _CONSTANTS.validate_json(constants)
        assert self._constants
        stage, state_names, layout = self._constants
        at += len(constants) + 1
        for field, name, dtype, sides in layout:
            shape = [int(fields["orns"]) if side < 0 else side for side in sides]
            values = np.frombuffer(body, dtype, prod(shape), at).reshape(shape)
            columns.setdefault(field, {})[name] = values
            at += values.nbytes
        tick, time = int(fields["tick"]), float(fields["time"])
        return Frame(**columns, state_names=state_names, tick=tick, time=time, stage=stage)
