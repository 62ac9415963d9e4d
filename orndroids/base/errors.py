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
    "random": "chance",
    "seconds": "duration",
}


class OrndroidsError(Exception):
    """Any error whose message names its fix, such as a full disk. A command exits with 1.

    Examples
    --------
    >>> try:
    ...     load_scene("no-such-preset")
    ... except OrndroidsError as error:
    ...     print(str(error)[:47])
    no-such-preset: there is no such preset or file
    """


class InputError(OrndroidsError, ValueError):
    """A wrong file, flag or argument. It is a ValueError too. A command exits with 2.

    Examples
    --------
    >>> sim.step(-1)
    Traceback (most recent call last):
    orndroids.base.errors.InputError: step needs a whole number of ticks, 0 or more, not -1.
    """


class SceneError(InputError):
    """A scene that cannot be run. The message names the file, line and key where known.

    Examples
    --------
    >>> Scene(cohesion={"wieght": 2})
    Traceback (most recent call last):
    orndroids.base.errors.SceneError: Scene.cohesion.wieght: unknown key. Did you mean "weight"?
    """


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the `known` word that was probably meant, or else lists them all.

    Only a typo, an abbreviation or a synonym is offered, since a loose likeness misleads.
    """
    known = list(known)
    names = {_letters(name): name for name in known}
    word = _letters(word)
    meant = _SYNONYMS.get(word, word)
    guesses = [name for name in names if name == meant]
    guesses += [name for name in names if sorted(name) == sorted(word)]  # Swapped letters.
    guesses += difflib.get_close_matches(word, names, n=1, cutoff=0.8 if len(word) > 4 else 0.75)
    completions = [name for name in names if name.startswith(word)]
    if len(word) > 2 and len(completions) == 1:
        guesses += completions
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
    # Windows wants each quote doubled, and so each backslash that comes before one.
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
