"""A notebook's or a script's functions and classes, on their way to other processes."""

import pickle
from collections.abc import Mapping
from typing import Any

from orndroids.core.errors import import_extra
from orndroids.core.registry import Registered
from orndroids.lab.sweep.columns import Measure
from orndroids.scene.plugins import PluginCode


class NotPortable(Exception):
    """The code works only in the process that it came from."""


class OwnCode:
    """The user's measures, and the behaviours, sensors and so on that no plugin file holds.

    cloudpickle sends them by value, so lambdas and closures arrive whole.
    """

    def __init__(self, measures: Mapping[str, Measure], scenes_text: str) -> None:
        of_plugins = PluginCode.in_use().kinds.values()
        classes = [
            member
            for family in Registered.__subclasses__()
            for kind, member in family.kinds.items()
            if not member.is_built_in() and member not in of_plugins
            if member.__module__ == "__main__" or kind in scenes_text
        ]
        self._code: Any = dict(measures), classes
        self._pickled = b""

    def __getstate__(self) -> dict[str, Any]:
        try:
            if any(self._code) and not self._pickled:
                self._pickled = import_extra("cloudpickle", "pandas", "That").dumps(self._code)
        except Exception as error:  # Such as a closure that holds an open file.
            raise NotPortable(str(error)) from None
        return {"_code": None if self._pickled else self._code, "_pickled": self._pickled}

    def measures(self) -> dict[str, Measure]:
        """The functions, by name. In another process, this also defines the classes."""
        try:
            self._code = self._code or pickle.loads(self._pickled)
        except Exception as error:  # Such as a function of a module that cannot be imported.
            raise NotPortable(str(error)) from None
        return self._code[0]
