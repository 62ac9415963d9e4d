"""Frame packets: all that a wall needs for one picture, and the same as bytes for MPI."""

from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from orndroids.base.columns import FRAME_COLUMNS
from orndroids.base.frame import Frame, Stage
from orndroids.base.paths import stored_in
from orndroids.base.timeline import Timeline
from orndroids.render.orns.colours import colouring
from orndroids.render.rows import drawn_extra
from orndroids.rooms.cube.room_transform import RoomTransform
from orndroids.rooms.cube.signs import Sign
from orndroids.rooms.person import MAX_WANDS, Head, Wand

Bytes = NDArray[np.uint8]
_ArrayKey = tuple[str, str]  # "extra", "scents", or "" for a frame's own array; and its name
_Arrays = dict[_ArrayKey, np.ndarray]
# What seldom changes: the stage, the states' names and the arrays' keys.
_Constants = tuple[Stage, tuple[str, ...], tuple[_ArrayKey, ...]]
# The tick, the time, the brightness, the constants if they have changed, and the key, type and
# shape of each array that has.
_CONTENTS = TypeAdapter(
    tuple[int, float, float, _Constants | None, list[tuple[_ArrayKey, str, list[int]]]]
)

_COLUMNS = {column.name: column for column in FRAME_COLUMNS}
_ALWAYS_DRAWN = ("position", "velocity", "orientation", "tribe", "id", "food")
_INT16_SCALE = np.float32(32767)

# Every computer runs the same Orndroids, which they check at the start, so there is no version.
HEADER = np.dtype(
    [
        ("body_bytes", "<i8"),  # zero when the frame and the sign are those sent before
        ("sign_bytes", "<i8"),  # at the body's end, or -1 for the sign that was sent before
        ("lag", "<f8"),
        ("origin", "<f8", 3),
        ("yaw", "<f8"),
        ("scale", "<f8"),
        ("head", "<f8", 3),
        ("rotation", "<f8", (3, 3)),
        ("swap_eyes", "?"),
        ("test_pattern", "?"),
        ("wands", "<f8", (MAX_WANDS, 8)),  # The rows that are not in use have a style of -1.
    ]
)


@dataclass(frozen=True, eq=False)
class FramePacket:
    """A frame, the seconds by which the picture trails it, the room's place, and the head."""

    frame: Frame
    lag: float
    transform: RoomTransform
    head: Head
    swap_eyes: bool = False
    wands: tuple[Wand, ...] = ()
    test_pattern: bool = False
    sign: Sign = b""

    def view_fields(self) -> tuple[object, ...]:
        """All but the frame, as plain values: the header's in their order, and then the sign."""
        return (
            self.lag,
            self.transform.origin.tolist(),
            self.transform.yaw,
            self.transform.scale,
            self.head.position.tolist(),
            self.head.rotation.tolist(),
            self.swap_eyes,
            self.test_pattern,
            _wand_rows(self.wands),
            self.sign,
        )


class PacketCodec:
    """One end of a stream of packets, as headers and bodies that leave out what has not changed."""

    def __init__(self) -> None:
        self._frames = FrameCodec()
        self._frame: Frame | None = None
        self._sign: Sign = b""

    def pack(self, packet: FramePacket) -> tuple[Bytes, Bytes]:
        """The header and the body, which is empty while the frame and the sign stay the same."""
        body = np.zeros(0, np.uint8)
        if packet.frame is not self._frame:
            body = self._frames.encode(packet.frame)
            self._frame = packet.frame
        sign_bytes = -1
        if packet.sign != self._sign:
            body = np.append(body, np.frombuffer(packet.sign, np.uint8))
            self._sign, sign_bytes = packet.sign, len(packet.sign)
        header = np.array([(len(body), sign_bytes, *packet.view_fields()[:-1])], HEADER)
        return header.view(np.uint8), body

    def unpack(self, header: Bytes, body: Bytes) -> FramePacket:
        """The packet. With no body, its frame is the same as before."""
        fields = header.view(HEADER)[0].copy()
        if fields["sign_bytes"] >= 0:
            body, sign = np.split(body, [len(body) - fields["sign_bytes"]])
            self._sign = sign.tobytes()
        if len(body):
            self._frame = self._frames.decode(body)
        assert self._frame
        return FramePacket(
            self._frame,
            float(fields["lag"]),
            RoomTransform(fields["origin"], float(fields["yaw"]), float(fields["scale"])),
            Head(fields["head"], fields["rotation"]),
            bool(fields["swap_eyes"]),
            _wands_in(fields["wands"]),
            bool(fields["test_pattern"]),
            self._sign,
        )


class Loopback:
    """Both ends in one process, so that its walls draw the very values that a cluster's would."""

    def __init__(self) -> None:
        self._sender, self._receiver = PacketCodec(), PacketCodec()

    def __call__(self, packet: FramePacket) -> FramePacket:
        return self._receiver.unpack(*self._sender.pack(packet))


def _wand_rows(wands: tuple[Wand, ...]) -> list[list[float]]:
    """`MAX_WANDS` rows of a start, a tip, a radius and a style."""
    rows = [[*wand.start, *wand.tip, wand.radius, wand.style] for wand in wands]
    return rows + [[-1.0] * 8] * (MAX_WANDS - len(rows))


def _wands_in(rows: np.ndarray) -> tuple[Wand, ...]:
    used = rows[rows[:, 7] >= 0].tolist()
    return tuple(Wand(tuple(row[:3]), tuple(row[3:6]), row[6], int(row[7])) for row in used)


# Compressing frames.


class FrameCodec:
    """One end of a stream of frames, which sends only what is drawn and has changed.

    Columns that are not drawn come out blank.
    """

    def __init__(self) -> None:
        self._constants: _Constants | None = None
        self._arrays: _Arrays = {}

    def encode(self, frame: Frame) -> Bytes:
        """The length of the contents, the contents as JSON, and the arrays that they list."""
        arrays = _drawn_arrays(frame)
        changed = {
            key: _compressed(key, values)
            for key, values in arrays.items()
            if key not in self._arrays or not _same(values, self._arrays[key])
        }
        stage = replace(frame.stage, timeline=Timeline())  # The leader has already obeyed it.
        constants = stage, frame.state_names, tuple(arrays)
        listed = [(key, each.dtype.str, list(each.shape)) for key, each in changed.items()]
        new_constants = None if constants == self._constants else constants
        contents = _CONTENTS.dump_json(
            (int(frame.tick), float(frame.time), frame.brightness, new_constants, listed)
        )
        self._constants, self._arrays = constants, arrays
        length = np.array([len(contents)], "<i8")
        pieces = []
        for part in length, np.frombuffer(contents, np.uint8), *changed.values():
            padding = np.zeros(-part.nbytes % 8, np.uint8)  # The next part starts aligned.
            pieces += [part.ravel().view(np.uint8), padding]
        return np.concatenate(pieces)

    def decode(self, body: Bytes) -> Frame:
        """The frame, some of whose arrays are views of this body or of earlier ones."""
        at = 8 + int(body[:8].view("<i8")[0])
        with stored_in(Path()):  # This computer may keep the same files elsewhere.
            tick, time, brightness, new_constants, listed = _CONTENTS.validate_json(
                body[8:at].tobytes()
            )
        self._constants = new_constants or self._constants
        assert self._constants
        stage, state_names, keys = self._constants
        for key, dtype, shape in listed:
            at += -at % 8
            values = np.frombuffer(body, dtype, prod(shape), at).reshape(shape)
            self._arrays[key] = _decompressed(key, values)
            at += values.nbytes
        self._arrays = {key: self._arrays[key] for key in keys}
        count = len(self._arrays["", "id"])
        fields: dict[str, Any] = {
            name: np.broadcast_to(column.blank(1), (count, *column.shape))
            for name, column in _COLUMNS.items()
        }
        for (group, name), values in self._arrays.items():
            if group:
                fields.setdefault(group, {})[name] = values
            else:
                fields[name] = values
        return Frame(
            **fields,
            state_names=state_names,
            tick=tick,
            time=time,
            stage=stage,
            brightness=brightness,
        )


def _drawn_arrays(frame: Frame) -> _Arrays:
    arrays: _Arrays = {("", name): getattr(frame, name) for name in _ALWAYS_DRAWN}
    colour_by = colouring(frame)
    if colour_by in ("heading", "state"):
        arrays["", colour_by] = getattr(frame, colour_by)
    for name, values in drawn_extra(frame).items():
        arrays["extra", name] = values
    for name, levels in frame.scents.items():
        arrays["scents", name] = levels
    return arrays


def _same(new: np.ndarray, old: np.ndarray) -> bool:
    if new is old:
        return True
    # The first row is a quick test for arrays that change at every tick.
    return new.dtype == old.dtype and np.array_equal(new[:1], old[:1]) and np.array_equal(new, old)


def _compressed(key: _ArrayKey, values: np.ndarray) -> np.ndarray:
    """An array in fewer bits. Positions keep theirs, since a viewer may stand beside any Orn."""
    match key:
        case "", "orientation" | "heading":  # to within 0.004 degrees
            steps = values * _INT16_SCALE
            steps.clip(-_INT16_SCALE, _INT16_SCALE, out=steps)
            return np.rint(steps, out=steps).astype("<i2")
        case "", "velocity":  # bfloat16: within 0.4%, at any speed
            bits = np.ascontiguousarray(values, np.float32).view(np.uint32) + 0x8000
            return np.right_shift(bits, 16, out=bits).astype("<u2")
        case "", "tribe" | "id" | "state":
            least, most = int(values.min(initial=0)), int(values.max(initial=0))
            # Only a negative number makes NumPy choose a signed type.
            extreme = min(least, -most - 1) if least < 0 else most
            return values.astype(np.min_scalar_type(extreme))
        case "", _:
            return np.asarray(values, "<f4")
    return values


def _decompressed(key: _ArrayKey, values: np.ndarray) -> np.ndarray:
    match key:
        case "", "orientation" | "heading":
            return values / _INT16_SCALE
        case "", "velocity":
            return np.left_shift(values, 16, dtype=np.uint32).view(np.float32)
        case "", "tribe" | "id" | "state" as name:
            return values.astype(_COLUMNS[name].dtype)
    return values
