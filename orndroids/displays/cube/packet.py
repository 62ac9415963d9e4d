"""Frame packets: all that a wall needs for one picture, and the same as bytes for MPI."""

from dataclasses import dataclass

import numpy as np

from orndroids.core.frame import Frame
from orndroids.displays.cube.compression import Bytes, FrameCodec
from orndroids.displays.cube.hand import MAX_WANDS, Wand, wand_rows, wands_of
from orndroids.displays.cube.head import Head
from orndroids.displays.cube.room_transform import RoomTransform

# Every computer runs the same Orndroids, which they check at the start, so there is no version.
HEADER = np.dtype(
    [
        ("body_bytes", "<i8"),  # zero when the frame is the one sent before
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

    def view_fields(self) -> tuple[object, ...]:
        """All but the frame, as plain values in the header's order."""
        room, head = self.transform, self.head
        place = room.origin.tolist(), room.yaw, room.scale
        pose = head.position.tolist(), head.rotation.tolist()
        return self.lag, *place, *pose, self.swap_eyes, self.test_pattern, wand_rows(self.wands)


class PacketCodec:
    """One end of a stream of packets, as headers and bodies that leave out what has not changed."""

    def __init__(self) -> None:
        self._frames = FrameCodec()
        self._frame: Frame | None = None

    def pack(self, packet: FramePacket) -> tuple[Bytes, Bytes]:
        """The header and the body, which is empty while the frame stays the same."""
        body = np.zeros(0, np.uint8)
        if packet.frame is not self._frame:
            body, self._frame = self._frames.encode(packet.frame), packet.frame
        return np.array([(len(body), *packet.view_fields())], HEADER).view(np.uint8), body

    def unpack(self, header: Bytes, body: Bytes) -> FramePacket:
        """The packet. With no body, its frame is the same as before."""
        fields = header.view(HEADER)[0].copy()
        if len(body):
            self._frame = self._frames.decode(body)
        assert self._frame
        transform = RoomTransform(fields["origin"], float(fields["yaw"]), float(fields["scale"]))
        head, lag = Head(fields["head"], fields["rotation"]), float(fields["lag"])
        wands = wands_of(fields["wands"])
        swap_eyes, test_pattern = bool(fields["swap_eyes"]), bool(fields["test_pattern"])
        return FramePacket(self._frame, lag, transform, head, swap_eyes, wands, test_pattern)


class Loopback:
    """Both ends in one process, so that its walls draw the very values that a cluster's would."""

    def __init__(self) -> None:
        self._sender, self._receiver = PacketCodec(), PacketCodec()

    def __call__(self, packet: FramePacket) -> FramePacket:
        return self._receiver.unpack(*self._sender.pack(packet))
