"""Errors whose message is the whole story, so that the command line shows no traceback."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class OrndroidsError(Exception):
    """Something that the user can mend, outside their input. Exit status 1."""


class InputError(OrndroidsError, ValueError):
    """A wrong file, flag or argument. Exit status 2."""


class SceneError(InputError):
    """A scene that cannot be run. The message names the file, line and key where known."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest of the `known` words, or else lists them."""
    by_lower = {name.lower(): name for name in known}
    if close := difflib.get_close_matches(word.lower(), by_lower, n=1):
        return f'Did you mean "{by_lower[close[0]]}"?'
    return f"Choose from: {', '.join(by_lower.values())}." if by_lower else "None is defined."


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional library, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise OrndroidsError(
            f'{purpose} needs the "{extra}" extra. '
            f'In the Orndroids folder, run: pip install ".[{extra}]"'
        ) from error
