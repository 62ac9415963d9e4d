"""The settings that OSC has asked for, on their way to the Player."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from time import monotonic
from typing import Any

from orndroids.core.errors import InputError
from orndroids.core.paths import only_files
from orndroids.playback.commands import Commands
from orndroids.playback.osc_messages import second_reading, setting_value
from orndroids.playback.player import PlayerState
from orndroids.playback.source import FAILURES, message_of
from orndroids.scene.reading import texts_in

MOST_KEYS = 64  # that wait
BUDGET = 0.05  # Seconds in one go, for trying keys one by one.
REST = 2.0  # Editing waits so many times as long as it last took, and leaves that to the flock.


class OscEdits:
    """Holds the last value for each key. `drop` is told why any is refused, or taken back."""

    def __init__(self, drop: Callable[[str], None]) -> None:
        self._drop, self._due = drop, 0.0
        self._waiting: dict[str, list[Any]] = {}
        self._faults: dict[str, str] = {}  # Of keys that want another type than is sent for them.

    def add(self, key: str, arguments: list[Any]) -> None:
        """Ask for a key to be set."""
        if self._waiting.pop(key, None) is None and len(self._waiting) >= MOST_KEYS:
            raise InputError("too many keys came at once.")
        self._waiting[key] = arguments

    def apply(self, state: PlayerState, commands: Commands) -> None:
        """Set all together, as some values need, or else each that is good by itself."""
        if not self._waiting or (started := monotonic()) < self._due:
            return

        def edit(changes: dict[str, Any]) -> None:
            with only_files(_own_files(state, changes)):
                commands["try_edit"](changes, self._drop)

        if len(self._waiting) > 1:
            with suppress(*FAILURES):
                edit({key: self._value(key, sent) for key, sent in self._waiting.items()})
                self._waiting.clear()
        for key in list(self._waiting):
            try:
                self._set_one(key, self._waiting.pop(key), edit)
            except FAILURES as error:
                why = message_of(error)
                self._drop(why if why.startswith(key) else f"{key}: {why}")
            if monotonic() > started + BUDGET:
                break
        self._due = monotonic() + REST * (monotonic() - started)

    def _value(self, key: str, sent: list[Any]) -> Any:
        meant = second_reading(sent, self._faults.get(key, ""))
        return setting_value(sent) if meant is None else meant

    def _set_one(self, key: str, sent: list[Any], edit: Callable[[dict[str, Any]], None]) -> None:
        try:
            edit({key: setting_value(sent)})
        except InputError as error:
            if (meant := second_reading(sent, str(error))) is None:
                raise
            edit({key: meant})
            self._faults = dict([*self._faults.items(), (key, str(error))][-MOST_KEYS:])


def _own_files(state: PlayerState, changes: dict[str, Any]) -> Callable[[str], bool]:
    """A test that passes the files which the scene names already, unless `changes` names them."""

    @cache
    def own() -> set[str]:
        texts = texts_in((state.scene or state.frame.stage.look).model_dump())
        return {*texts, *map(os.path.abspath, texts)} - texts_in(changes)

    return lambda name: name in own()
