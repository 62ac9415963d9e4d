"""Reading the text of the tracking flags."""

import ipaddress
import re

import numpy as np

from orndroids.core.errors import InputError, suggest
from orndroids.displays.cube.hand import ACTIONS, Action
from orndroids.displays.cube.walls.layout import MAX_METRES, Array, number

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
