"""OSC messages and bundles."""

import struct

from pythonosc.osc_message_builder import OscMessageBuilder


def message(address, *arguments):
    builder = OscMessageBuilder(address if address[0] == "/" else f"/orndroids/{address}")
    for argument in arguments:
        builder.add_arg(argument)
    return builder.build().dgram


def bundle(*parts):
    return b"#bundle\0" + b"\xff" * 8 + b"".join(struct.pack(">i", len(p)) + p for p in parts)
