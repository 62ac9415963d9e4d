"""Opening the UDP ports that `--listen` and `--osc` name."""

import ipaddress
import socket

from orndroids.base.errors import InputError, OrndroidsError


def parse_address(text: str, port: int, flag: str = "--listen") -> tuple[str, int]:
    """A numeric address and a port, from PORT, ADDRESS or ADDRESS:PORT. No name is looked up."""
    host, _, given = text.partition(":")
    if text.isdigit():
        host, given = "", text
    try:
        address = ipaddress.IPv4Address("127.0.0.1" if host in ("", "localhost") else host)
        if not 0 <= int(given or port) < 65536:
            raise ValueError
    except ValueError:
        raise InputError(
            f'{flag} is "{text}". Give a port, or one of this computer\'s IPv4 addresses '
            f"in numbers, or both, like {port} or 0.0.0.0:{port}."
        ) from None
    return str(address), int(given or port)


def listen_on(address: tuple[str, int], sender: str, flag: str = "--listen") -> socket.socket:
    """A UDP socket that never blocks. `sender` and `flag` are for the error message."""
    listener = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    try:
        listener.bind(address)
    except OSError as error:
        listener.close()
        raise OrndroidsError(
            f"cannot listen for {sender} on {address[0]}:{address[1]}: {error.strerror}. "
            f"Close the program that has the port, or choose another with {flag}."
        ) from error
    listener.setblocking(False)
    return listener
