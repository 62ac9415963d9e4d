"""Trackers of the head and the wand, and what the room does while they are lost."""

import ipaddress
import math
import re
import time
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from orndroids.base.errors import InputError, suggest
from orndroids.base.frame import Vector
from orndroids.render.camera.view import Array
from orndroids.rooms.person import ACTIONS, Action, Hand, Head, hand_toward
from orndroids.rooms.rotation import pointing_along
from orndroids.rooms.trackers.datagrams import Listener, read_dtrack, read_opentrack
from orndroids.rooms.trackers.report import LOST_AFTER, Inputs, Source
from orndroids.rooms.trackers.vrpn import Devices, VrpnClient
from orndroids.rooms.walls.layout import MAX_METRES, number
from orndroids.viewer.window.events import beyond_dead_zone

# Reading the text of the tracking flags.


VRPN_PORT = 3883

_NUMBER = r"[0-9]{1,5}"
_SERVER = re.compile(
    rf"([^@]+)@(?:(?:tcp|x-vrpn):(?://)?)?(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+))(?::({_NUMBER}))?"
)


def parse_axes(text: str) -> Array:
    """The matrix for "x,z,-y": the tracker's axes that lie along the room's x, y and z."""
    plain = _plain(text).replace(",", "")
    parts = re.findall(r"([-+]?)([xyz])", plain)
    if sorted(axis for _, axis in parts) != list("xyz") or "".join(map("".join, parts)) != plain:
        raise InputError(f'--tracker-axes is "{text}". Name x, y and z once each, like x,z,-y.')
    return np.array([_axis(*part) for part in parts])


def parse_axis(text: str) -> Array:
    """The unit vector for "-z"."""
    if not (found := re.fullmatch(r"([-+]?)([xyz])", _plain(text))):
        raise InputError(f'--wand-axis is "{text}". Name one axis, like y or -z.')
    return _axis(*found.groups())


def _axis(sign: str, axis: str) -> Array:
    return np.eye(3)["xyz".index(axis)] * float(f"{sign}1")


def parse_offset(text: str) -> Array:
    """Three lengths in metres."""
    offset = np.array([number(part, "--tracker-offset") for part in text.replace(",", " ").split()])
    if len(offset) != 3 or np.abs(offset).max() > MAX_METRES:
        raise InputError(f'--tracker-offset is "{text}". Give x, y and z in metres, like 0,1.2,0.')
    return offset


def parse_address(text: str, port: int) -> tuple[str, int]:
    """A numeric address and a port, from PORT, ADDRESS or ADDRESS:PORT. No name is looked up."""
    host, _, given = (f":{text}" if text.isdigit() else text).partition(":")
    try:
        address = ipaddress.IPv4Address("127.0.0.1" if host in ("", "localhost") else host)
        port = int(given or port)
        if not 0 <= port < 65536:
            raise ValueError
    except ValueError:
        raise InputError(
            f'--listen is "{text}". Give a port, or one of this computer\'s IPv4 addresses '
            "in numbers, or both, like 4242 or 0.0.0.0:5000."
        ) from None
    return str(address), port


def parse_server(text: str) -> tuple[str, str, int]:
    """A device, a host and a port, from NAME@HOST or NAME@HOST:PORT."""
    try:
        if not (found := _SERVER.fullmatch(text.strip())):
            raise ValueError
        host, port = found[2] or found[3], int(found[4] or VRPN_PORT)
        if not (host.encode("idna") and 0 < port < 65536):
            raise ValueError
    except ValueError:
        fault = f'--connect is "{text}".' if text else "--tracker vrpn needs --connect."
        raise InputError(
            f"{fault} Give the device and its server as NAME@HOST:PORT, like "
            f"--connect Tracker0@localhost:{VRPN_PORT}."
        ) from None
    return found[1], host, port


def parse_wand(text: str) -> tuple[str, int] | None:
    """A device, or "" for the head's, and a number, from NUMBER, DEVICE or DEVICE:NUMBER."""
    device, rest = _split_device(text)
    if _plain(text) == "none":
        return None
    if re.fullmatch(_NUMBER, rest):
        return device, int(rest)
    if device or "@" in text or not re.match(r"\w", rest):
        raise InputError(
            f'--wand is "{text}". Give its number from 0, a device of the same VRPN server, '
            "both like Wand0:1, or none."
        )
    return text.strip(), 0


def parse_buttons(text: str) -> tuple[str, dict[int, Action]]:
    """A device, or "", and each button's action, from "Pad:lure=0,threat=1"."""
    device, rest = _split_device(text)
    actions: dict[int, Action] = {}
    for part in filter(None, rest.split(",")):
        name, _, button = part.partition("=")
        if not re.fullmatch(_NUMBER, button):
            fix = "Give actions and numbers, like lure=0,threat=1,scatter=2,pick=3."
        elif name not in ACTIONS:
            fix = f'There is no action "{name}". {suggest(name, ACTIONS)}'
        elif actions.setdefault(int(button), name) != name:
            fix = f"Button {button} has two actions. Give each its own."
        else:
            continue
        raise InputError(f'--wand-buttons is "{text}". {fix}')
    return device, actions


def parse_stick(text: str) -> tuple[str, tuple[tuple[int, float], ...]]:
    """A device, or "", and the channel and sign that go right and forward, from "Pad:0,-1"."""
    device, rest = _split_device(text)
    if rest == "none":
        return device, ()
    if not re.fullmatch(f"[-+]?{_NUMBER},[-+]?{_NUMBER}", rest):
        raise InputError(
            f'--wand-stick is "{text}". Give the channels that go right and forward, like 0,1, '
            "with a minus to reverse one, or none."
        )
    return device, tuple((abs(int(at)), -1.0 if "-" in at else 1.0) for at in rest.split(","))


def _split_device(text: str) -> tuple[str, str]:
    device, _, rest = text.rpartition(":")
    if "@" in device:
        raise InputError(f'"{text}" names a server. Only --connect can: give the device alone.')
    return device.strip(), _plain(rest)


def _plain(text: str) -> str:
    return "".join(text.lower().split())


Protocol = Literal["opentrack", "dtrack", "vrpn"]

PORTS = {"opentrack": 4242, "dtrack": 5000}
AXES = {"opentrack": "-x,y,z", "dtrack": "x,z,-y", "vrpn": "x,z,-y"}
HOLD, EASE = 1.5, 2.0  # Seconds for which a lost pose is held, and then takes to come to rest.
BUTTONS = "lure=0,threat=1,scatter=2,pick=3"


@dataclass(frozen=True)
class TrackerOptions:
    """The text of the flags of the same names. None is the tracker's default."""

    listen: str = ""
    connect: str = ""
    tracker_axes: str | None = None
    tracker_offset: str | None = None
    tracker_body: int = 0
    wand: str | None = None
    wand_axis: str | None = None
    wand_buttons: str | None = None
    wand_stick: str | None = None


class Tracker:
    """Call `poll` once a frame, and then read `head` and `hand`."""

    def __init__(self, protocol: Protocol, rest: Vector, options: TrackerOptions) -> None:
        self.protocol, self._rest = protocol, Head(np.array(rest))
        self.head = self._head = self._wand = self._rest
        self.hand: Hand | None = None
        self._inputs = Inputs()
        self._head_at = self._wand_at = self._inputs_at = -math.inf  # When each was last heard.
        self._polled_at = 0.0

        axes = parse_axes(options.tracker_axes or AXES[protocol])
        # opentrack measures from where the head rests, and the others from the room's origin.
        self._offset = np.array(rest if protocol == "opentrack" else (0.0, 0.0, 0.0))
        if options.tracker_offset is not None:
            self._offset = parse_offset(options.tracker_offset)
        self._grip = np.eye(3)
        if options.wand_axis:
            self._grip = pointing_along(axes @ parse_axis(options.wand_axis))
        buttons, actions = parse_buttons(options.wand_buttons or "")
        self._actions = actions or parse_buttons(BUTTONS)[1]
        stick, self._channels = parse_stick(options.wand_stick or "0,1")
        self.source = _open(protocol, options, axes, buttons, stick)

    def poll(self) -> Head:
        """Read all that waits. The newest pose wins, and a press counts however short it was."""
        now = self._polled_at = time.monotonic()
        pressed = frozenset[int]()
        for head, wand, inputs in self.source.read():
            if head:
                self._head, self._head_at = self._in_room(head), now
            if wand:
                self._wand, self._wand_at = self._in_room(wand), now
            if inputs:
                self._inputs, self._inputs_at, pressed = inputs, now, pressed | inputs.buttons
        if now - self._inputs_at > LOST_AFTER:  # or a dead link would fly the room for ever
            self._inputs = Inputs()
        self.head = self._head.toward(self._rest, _eased(now - self._head_at))
        self.hand = self._hand(now, pressed | self._inputs.buttons)
        return self.head

    def _hand(self, now: float, buttons: frozenset[int]) -> Hand | None:
        """A wand that is out of sight works on from beside the head, while it is in use."""
        held = frozenset(self._actions[button] for button in buttons & self._actions.keys())
        axes = dict(enumerate(self._inputs.axes))
        right, forward = [sign * axes.get(at, 0) for at, sign in self._channels] or (0, 0)
        if now - self._wand_at < HOLD:
            hand = Hand(self._wand.position, self._wand.rotation @ self._grip)
        elif held or beyond_dead_zone(right) or beyond_dead_zone(forward):
            hand = hand_toward(self.head, self.head.position - 2 * self.head.rotation[:, 2])
        else:
            return None
        return replace(hand, held=held, stick=(right, forward))

    def _in_room(self, pose: Head) -> Head:
        return Head(pose.position + self._offset, pose.rotation)

    @property
    def status(self) -> str:
        """A few words for the title bar."""
        now, junk = self._polled_at, self.source.junk
        state = "lost" if now - self._head_at > LOST_AFTER else "tracking"
        words = [f"{self.protocol} {self.source.waiting if self._head_at == -math.inf else state}"]
        if self._wand_at > -math.inf:
            words.append("wand lost" if now - self._wand_at > LOST_AFTER else "wand in sight")
        return ", ".join(words + [f"{junk} junk dropped"] * bool(junk))

    def close(self) -> None:
        """Stop listening."""
        self.source.close()


def _eased(silence: float) -> float:
    """How far a pose has gone toward rest, from 0 to 1, after so many seconds."""
    share = min(max((silence - HOLD) / EASE, 0), 1)
    return share * share * (3 - 2 * share)


def _open(
    protocol: Protocol, options: TrackerOptions, axes: Array, buttons: str, stick: str
) -> Source:
    """`buttons` and `stick` are the names of their devices, if they were given."""
    body = options.tracker_body
    first_free = int(protocol == "vrpn" and body == 0)
    wand = parse_wand(options.wand or str(first_free))
    if protocol == "vrpn":
        if options.listen:
            raise InputError("VRPN does not listen. Use --connect NAME@HOST:PORT for --listen.")
        name, host, port = parse_server(options.connect)
        wand = wand and (wand[0] or name, wand[1])
        own = wand[0] if wand else ""
        return VrpnClient(
            host, port, Devices((name, body), wand, buttons or own, stick or own), axes
        )
    if options.connect or buttons or stick or (wand and wand[0]):
        raise InputError(f"--connect and names of devices are for --tracker vrpn, not {protocol}.")
    address = parse_address(options.listen, PORTS[protocol])
    if protocol == "dtrack":
        flystick = wand[1] if wand else None
        return Listener(address, partial(read_dtrack, axes=axes, body=body, flystick=flystick))
    if options.wand or options.wand_axis or options.wand_buttons or options.wand_stick:
        raise InputError("opentrack has no wand. Leave out the --wand flags, and use a gamepad.")
    return Listener(address, partial(read_opentrack, axes=axes))
