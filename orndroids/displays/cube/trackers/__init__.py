"""Trackers of the head and the wand, and what the room does while they are lost."""

import math
import time
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from orndroids.core.errors import InputError
from orndroids.core.frame import Vector
from orndroids.displays.cube.hand import Hand, hand_toward
from orndroids.displays.cube.head import Head
from orndroids.displays.cube.rotation import pointing_along
from orndroids.displays.cube.trackers import flags
from orndroids.displays.cube.trackers.datagrams import Listener, read_dtrack, read_opentrack
from orndroids.displays.cube.trackers.report import LOST_AFTER, Inputs, Source
from orndroids.displays.cube.trackers.vrpn import Devices, VrpnClient
from orndroids.displays.cube.walls.layout import Array
from orndroids.ui.gamepad import beyond_dead_zone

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

        axes = flags.parse_axes(options.tracker_axes or AXES[protocol])
        # opentrack measures from where the head rests, and the others from the room's origin.
        self._offset = np.array(rest if protocol == "opentrack" else (0.0, 0.0, 0.0))
        if options.tracker_offset is not None:
            self._offset = flags.parse_offset(options.tracker_offset)
        self._grip = np.eye(3)
        if options.wand_axis:
            self._grip = pointing_along(axes @ flags.parse_axis(options.wand_axis))
        buttons, actions = flags.parse_buttons(options.wand_buttons or "")
        self._actions = actions or flags.parse_buttons(BUTTONS)[1]
        stick, self._channels = flags.parse_stick(options.wand_stick or "0,1")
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
    wand = flags.parse_wand(options.wand or str(first_free))
    if protocol == "vrpn":
        if options.listen:
            raise InputError("VRPN does not listen. Use --connect NAME@HOST:PORT for --listen.")
        name, host, port = flags.parse_server(options.connect)
        wand = wand and (wand[0] or name, wand[1])
        own = wand[0] if wand else ""
        return VrpnClient(
            host, port, Devices((name, body), wand, buttons or own, stick or own), axes
        )
    if options.connect or buttons or stick or (wand and wand[0]):
        raise InputError(f"--connect and names of devices are for --tracker vrpn, not {protocol}.")
    address = flags.parse_address(options.listen, PORTS[protocol])
    if protocol == "dtrack":
        flystick = wand[1] if wand else None
        return Listener(address, partial(read_dtrack, axes=axes, body=body, flystick=flystick))
    if options.wand or options.wand_axis or options.wand_buttons or options.wand_stick:
        raise InputError("opentrack has no wand. Leave out the --wand flags, and use a gamepad.")
    return Listener(address, partial(read_opentrack, axes=axes))
