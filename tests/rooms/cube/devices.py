"""What trackers send, and a VRPN server on loopback that sends what it is told to."""

import socket
import struct

# A quarter turn to the left about the tracker's z, which is up, column by column.
QUARTER = "0 1 0 -1 0 0 0 0 1"
UNTURNED = "1 0 0 0 1 0 0 0 1"
COOKIE = b"vrpn: ver. 07.38  0\0\0\0\0\0"
POSE, CHANGE, STATES, ANALOG = 7, 3, 5, 1  # A server numbers its types as it likes.
TYPES = {
    POSE: "vrpn_Tracker Pos_Quat",
    CHANGE: "vrpn_Button Change",
    STATES: "vrpn_Button States",
    ANALOG: "vrpn_Analog Channel",
}


def opentrack(x=0, y=0, z=0, yaw=0, pitch=0, roll=0):
    return struct.pack("<6d", x, y, z, yaw, pitch, roll)


def dtrack(*bodies, flysticks=()):
    blocks = " ".join(f"[{head}][{place} 0 0 90][{QUARTER}]" for head, place in bodies)
    wands = f"6df2 2 {len(flysticks)} {' '.join(flysticks)}\r\n" * bool(flysticks)
    lines = f"fr 21\r\nts 39596.02\r\n6dcal 2\r\n6d {len(bodies)} {blocks}\r\n{wands}3d 0\r\n\0"
    return lines.encode()


def flystick(inputs="0 0.00 0.00", about="0 1.000 6 2", place="200 500 1200", turn=UNTURNED):
    return f"[{about}][{place}][{turn}][{inputs}]"


def send(address, *packets):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        for packet in packets:
            sender.sendto(packet, address)


def message(sender, kind, body):
    header = struct.pack(">6i", 24 + len(body), 0, 0, sender, kind, 0)
    return header + body + bytes(-len(body) % 8)


def greeting(*devices):
    """The cookie, and the names of the devices and the types."""
    names = [(n, -1, name) for n, name in enumerate(devices)]
    names += [(n, -2, name) for n, name in TYPES.items()]
    return COOKIE + b"".join(
        message(n, kind, struct.pack(">i", len(name) + 1) + name.encode() + b"\0")
        for n, kind, name in names
    )


def pose(device, sensor, position, quaternion=(0, 0, 0, 1)):
    return message(device, POSE, struct.pack(">ii7d", sensor, 0, *position, *quaternion))


def button(device, number, down):
    return message(device, CHANGE, struct.pack(">ii", number, down))


def analog(device, *values):
    return message(device, ANALOG, struct.pack(f">{len(values) + 1}d", len(values), *values))


class Server:
    """It has a port from the start, and refuses clients until it `listen`s."""

    def __init__(self):
        self.socket, self.client = socket.socket(), None
        self.socket.bind(("127.0.0.1", 0))
        self.socket.setblocking(False)
        self.port = self.socket.getsockname()[1]

    def accept(self):
        """Whether a client has connected, and sent its cookie."""
        self.socket.listen()
        try:
            client, _ = self.socket.accept()
        except BlockingIOError:
            return False
        self.hang_up()
        self.client = client
        client.settimeout(60)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        assert client.recv(len(COOKIE)) == COOKIE
        return True

    def hang_up(self):
        if self.client:
            self.client.close()

    def close(self):
        self.hang_up()
        self.socket.close()
