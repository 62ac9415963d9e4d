"""The page's text: its markup, style, scripts, shaders and data, with nothing left outside."""

import base64
import hashlib
import html
from pathlib import Path
from string import Template

from orndroids.core.version import __version__

_SCRIPTS = "flight", "camera", "flock", "resources", "replay", "controls", "main"


def document(title: str, programs: list[tuple[str, str]], data: bytes) -> str:
    """The whole page. Its policy lets no other script run, and lets nothing be fetched."""
    script = '"use strict";\n' + "\n".join(_read(f"{name}.js") for name in _SCRIPTS)
    style = _read("page.css")
    shaders = (
        f'<script type="x-shader/x-{stage}">{source}</script>'
        for program in programs
        for stage, source in zip(("vertex", "fragment"), program, strict=True)
    )
    return Template(_read("page.html")).substitute(
        title=html.escape(title),
        version=__version__,
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        shaders="\n".join(shaders),
        data=base64.b64encode(data).decode(),
    )


def _read(name: str) -> str:
    return (Path(__file__).with_name("web") / name).read_text("utf-8")


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
