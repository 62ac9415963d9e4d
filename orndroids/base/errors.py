"""Errors that are shown without a traceback, and the advice that goes in their messages."""

import difflib
import importlib
import logging
import os
import re
import shlex
import sys
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from types import ModuleType

# What people call things that have another name here.
_SYNONYMS = {
    **dict.fromkeys(("background", "backgroundcolor", "backgroundcolour", "sky"), "theme"),
    **dict.fromkeys(("boids", "numboids", "orns", "count"), "numb"),
    "fov": "fieldofview",
    "speed": "maxspeed",
    "position": "centre",
    "seconds": "duration",
}


class OrndroidsError(Exception):
    """A failure that is not due to the input, such as a full disk. Exit status 1."""


class InputError(OrndroidsError, ValueError):
    """A wrong file, flag or argument. Exit status 2."""


class SceneError(InputError):
    """A scene that cannot be run. The message names the file, line and key where known."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the `known` word that was probably meant, or else lists them all.

    Only a typo, an abbreviation or a synonym is offered, since a loose likeness misleads.
    """
    known = list(known)
    names = {_letters(name): name for name in known}
    word = _letters(word)
    longer = [name for name in names if len(word) > 2 and name.startswith(word)]
    guesses = [
        *names.keys() & {_SYNONYMS.get(word, word)},
        *(name for name in names if sorted(name) == sorted(word)),
        *difflib.get_close_matches(word, names, n=1, cutoff=0.8 if len(word) > 4 else 0.75),
        *longer * (len(longer) == 1),
    ]
    if guesses:
        return f'Did you mean "{names[guesses[0]]}"?'
    return f"Choose from: {', '.join(dict.fromkeys(known))}." if known else "None is defined."


def _letters(word: str) -> str:
    return re.sub(r"[-_\s]", "", word).lower()


@lru_cache(maxsize=256)
def notify_once(message: str) -> None:
    """Log a warning, but not again for the same message."""
    logging.getLogger("orndroids").warning("%s", message)


def command_line(*words: str | Path) -> str:
    """A command to paste into this system's shell: a POSIX one, or cmd and PowerShell."""
    return " ".join(map(_quoted, words))


def _quoted(word: str | Path) -> str:
    text = str(word)
    # A bare name would be read as a preset or a command, and a leading "-" as a flag.
    if isinstance(word, Path) and (text[0] == "-" or text == word.stem):
        text = f".{os.sep}{text}"
    if sys.platform != "win32":
        return shlex.quote(text)
    if re.fullmatch(r"[\w./\\:=+-]+", text):
        return text
    return '"' + re.sub(r'(\\*)("|$)', lambda end: 2 * end[1] + 2 * end[2], text) + '"'


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional library, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise OrndroidsError(
            f'{purpose} needs the "{extra}" extra. '
            f'In the Orndroids folder, run: pip install ".[{extra}]"'
        ) from error
