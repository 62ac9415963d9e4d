"""Checking how a scene's brains name each other."""

from collections.abc import Mapping

from orndroids.brains.brain import MAX_STATES, Brain
from orndroids.core.errors import suggest
from orndroids.core.settings import KeyPath, KeyProblem

MAX_NESTING = 8


def check_brains(library: Mapping[str, Brain], uses: Mapping[KeyPath, Brain | str | None]) -> None:
    """Refuse a name that is not in the library, a brain inside itself, or one too large."""

    def count_states(brain: Brain, path: KeyPath, outer: tuple[str, ...]) -> int:
        states = len(brain.states)
        for name, key in brain.inner_brains().items():
            if name not in library:
                known = [*brain.states, *getattr(brain, "questions", ()), *library]
                message = f'there is no question, state or brain "{name}".'
                raise KeyProblem((*path, *key), f"{message} {suggest(name, known)}")
            if name in outer or len(outer) >= MAX_NESTING:
                message = f"brains nest at most {MAX_NESTING} deep, and never inside themselves."
                raise KeyProblem((*path, *key), message)
            states += count_states(library[name], ("brains", name), (*outer, name))
            if states > MAX_STATES:
                raise KeyProblem(path, f"a brain has at most {MAX_STATES} states in all.")
        return states

    for path, use in uses.items():
        if isinstance(use, Brain):
            count_states(use, path, ())
        elif use is not None and use not in library:
            raise KeyProblem(path, f'there is no brain "{use}". {suggest(use, library)}')
