"""Trackers of the head and the wand, and what the room does while they are lost."""

import math
import re
import time
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from orndroids.base.errors import InputError, suggest
from orndroids.base.frame import Vector
from orndroids.base.orientation import axis_vector
from orndroids.base.timeline import smoothstep
from orndroids.render.camera.view import Array
from orndroids.rooms.listening import parse_address
from orndroids.rooms.person import ACTIONS, Hand, HandAction, Head, hand_toward, pointing_along
from orndroids.rooms.trackers.datagrams import Listener, read_dtrack, read_opentrack
from orndroids.rooms.trackers.report import LOST_AFTER, Inputs, TrackerSource
from orndroids.rooms.trackers.vrpn import Devices, VrpnClient
from orndroids.rooms.walls.layout import MAX_METRES, parse_number
from orndroids.viewer.window.events import beyond_dead_zone

VRPN_PORT = 3883

_NUMBER = r"[0-9]{1,5}"
# NAME@HOST:PORT. VRPN allows a scheme before the host, and an IPv6 host is in brackets.
_SERVER = re.compile(
    rf"([^@]+)@(?:(?:tcp|x-vrpn):(?://)?)?(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+))(?::({_NUMBER}))?"
)

TrackerProtocol = Literal["opentrack", "dtrack", "vrpn"]

PORTS = {"opentrack": 4242, "dtrack": 5000}
AXES = {"opentrack": "-x,y,z", "dtrack": "x,z,-y", "vrpn": "x,z,-y"}
HOLD, EASE = 1.5, 2.0  # Seconds for which a lost pose is held, and then takes to come to rest.
DEFAULT_BUTTONS: dict[int, HandAction] = dict(enumerate(ACTIONS))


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

    def __init__(self, protocol: TrackerProtocol, rest: Vector, options: TrackerOptions) -> None:
        self.protocol = protocol
        self.head = self._rest = Head(np.array(rest))
        self._head = self._wand = self._rest  # as last reported
        self.hand: Hand | None = None
        self._inputs = Inputs()
        self._head_at = self._wand_at = self._inputs_at = -math.inf  # When each was last heard.
        self._polled_at = 0.0

        axes = _parse_axes(options.tracker_axes or AXES[protocol])
        # opentrack measures from where the head rests, and the others from the room's origin.
        self._offset = np.array(rest if protocol == "opentrack" else (0.0, 0.0, 0.0))
        if options.tracker_offset is not None:
            self._offset = _parse_offset(options.tracker_offset)
        self._grip = np.eye(3)
        if options.wand_axis:
            self._grip = pointing_along(axes @ _parse_axis(options.wand_axis))
        button_device, actions = _parse_buttons(options.wand_buttons or "")
        self._actions = actions or DEFAULT_BUTTONS
        stick_device, self._channels = _parse_stick(options.wand_stick or "0,1")
        self.source = _open_source(protocol, options, axes, button_device, stick_device)

        # What prompts call the wand's buttons, by action. A Flystick's first is its trigger.
        self.button_names: dict[str, str] = {}
        if protocol != "opentrack" and _parse_wand(options.wand or "0"):
            for button, action in self._actions.items():
                is_trigger = protocol == "dtrack" and button == 0
                self.button_names[action] = "the trigger" if is_trigger else f"button {button}"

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
                self._inputs, self._inputs_at = inputs, now
                pressed |= inputs.buttons
        if now - self._inputs_at > LOST_AFTER:  # or a dead link would fly the room for ever
            self._inputs = Inputs()
        silence = now - self._head_at
        self.head = self._head.toward(self._rest, smoothstep((silence - HOLD) / EASE))
        self.hand = self._hand(now, pressed | self._inputs.buttons)
        return self.head

    def _hand(self, now: float, buttons: frozenset[int]) -> Hand | None:
        """The wand. One that is out of sight but in use is placed beside the head."""
        held = frozenset(self._actions[button] for button in buttons & self._actions.keys())
        axes = dict(enumerate(self._inputs.axes))
        right = forward = 0.0
        if self._channels:
            right, forward = (sign * axes.get(channel, 0) for channel, sign in self._channels)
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
        if self._head_at == -math.inf:
            state = self.source.waiting
        elif self._polled_at - self._head_at > LOST_AFTER:
            state = "lost"
        else:
            state = "tracking"
        words = [f"{self.protocol} {state}"]
        if self._wand_at > -math.inf:
            is_lost = self._polled_at - self._wand_at > LOST_AFTER
            words.append("wand lost" if is_lost else "wand in sight")
        if self.source.junk:
            words.append(f"{self.source.junk} junk dropped")
        return ", ".join(words)

    def close(self) -> None:
        """Stop listening."""
        self.source.close()


def _open_source(
    protocol: TrackerProtocol,
    options: TrackerOptions,
    axes: Array,
    button_device: str,
    stick_device: str,
) -> TrackerSource:
    if protocol == "vrpn":
        return _open_vrpn(options, axes, button_device, stick_device)
    wand_device, flystick = _parse_wand(options.wand or "0") or ("", None)
    if options.connect or button_device or stick_device or wand_device:
        raise InputError(f"--connect and names of devices are for --tracker vrpn, not {protocol}.")
    address = parse_address(options.listen, PORTS[protocol])
    if protocol == "dtrack":
        read = partial(read_dtrack, axes=axes, body=options.tracker_body, flystick=flystick)
        return Listener(address, read)
    if options.wand or options.wand_axis or options.wand_buttons or options.wand_stick:
        raise InputError("opentrack has no wand. Leave out the --wand flags, and use a gamepad.")
    return Listener(address, partial(read_opentrack, axes=axes))


def _open_vrpn(
    options: TrackerOptions, axes: Array, button_device: str, stick_device: str
) -> VrpnClient:
    """The wand's device defaults to the head's, and those of its buttons and stick to its own."""
    first_free_sensor = "1" if options.tracker_body == 0 else "0"
    wand = _parse_wand(options.wand or first_free_sensor)
    if options.listen:
        raise InputError("VRPN does not listen. Use --connect NAME@HOST:PORT for --listen.")
    head_device, host, port = parse_server(options.connect)
    wand_device = ""
    if wand:
        wand_device = wand[0] or head_device
        wand = wand_device, wand[1]
    head = head_device, options.tracker_body
    devices = Devices(head, wand, button_device or wand_device, stick_device or wand_device)
    return VrpnClient(host, port, devices, axes)


# Reading the text of the flags.


def _parse_axes(text: str) -> Array:
    """The matrix for "x,z,-y": the tracker's axes that lie along the room's x, y and z."""
    plain = _squeezed(text).replace(",", "")
    parts = re.findall(r"([-+]?)([xyz])", plain)
    names = sorted(axis for _, axis in parts)
    if names != ["x", "y", "z"] or not re.fullmatch(r"([-+]?[xyz])*", plain):
        raise InputError(f'--tracker-axes is "{text}". Name x, y and z once each, like x,z,-y.')
    return np.array([axis_vector(sign + axis) for sign, axis in parts])


def _parse_axis(text: str) -> Array:
    """The unit vector for "-z"."""
    if not (found := re.fullmatch(r"[-+]?[xyz]", _squeezed(text))):
        raise InputError(f'--wand-axis is "{text}". Name one axis, like y or -z.')
    return axis_vector(found[0])


def _parse_offset(text: str) -> Array:
    """Three lengths in metres."""
    parts = text.replace(",", " ").split()
    offset = np.array([parse_number(part, "--tracker-offset") for part in parts])
    if len(offset) != 3 or np.abs(offset).max() > MAX_METRES:
        raise InputError(f'--tracker-offset is "{text}". Give x, y and z in metres, like 0,1.2,0.')
    return offset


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


def _parse_wand(text: str) -> tuple[str, int] | None:
    """A device, or "" for the head's, and a number, from NUMBER, DEVICE or DEVICE:NUMBER."""
    device, rest = _split_device(text)
    if _squeezed(text) == "none":
        return None
    if re.fullmatch(_NUMBER, rest):
        return device, int(rest)
    if device or "@" in text or not re.match(r"\w", rest):
        raise InputError(
            f'--wand is "{text}". Give its number from 0, a device of the same VRPN server, '
            "both like Wand0:1, or none."
        )
    return text.strip(), 0


def _parse_buttons(text: str) -> tuple[str, dict[int, HandAction]]:
    """A device, or "", and each button's action, from "Pad:lure=0,threat=1"."""
    device, rest = _split_device(text)
    actions: dict[int, HandAction] = {}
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


def _parse_stick(text: str) -> tuple[str, tuple[tuple[int, float], ...]]:
    """A device, or "", and the channel and sign that go right and forward, from "Pad:0,-1"."""
    device, rest = _split_device(text)
    if rest == "none":
        return device, ()
    if not re.fullmatch(f"[-+]?{_NUMBER},[-+]?{_NUMBER}", rest):
        raise InputError(
            f'--wand-stick is "{text}". Give the channels that go right and forward, like 0,1, '
            "with a minus to reverse one, or none."
        )
    channels = [(abs(int(part)), -1.0 if "-" in part else 1.0) for part in rest.split(",")]
    return device, tuple(channels)


def _split_device(text: str) -> tuple[str, str]:
    device, _, rest = text.rpartition(":")
    if "@" in device:
        raise InputError(f'"{text}" names a server. Only --connect can: give the device alone.')
    return device.strip(), _squeezed(rest)


def _squeezed(text: str) -> str:
    """In lower case, with no white space."""
    return "".join(text.lower().split())
