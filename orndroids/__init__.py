"""Orndroids: tribes of Orns that flock, think and can be watched.

Names load on first use, so importing the package brings in neither numba nor OpenGL.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from orndroids.core.errors import InputError, OrndroidsError, SceneError
from orndroids.core.version import __version__

if TYPE_CHECKING:
    from orndroids.brains.state import State
    from orndroids.core.columns import Column
    from orndroids.core.frame import Frame
    from orndroids.displays.file.notebook import record
    from orndroids.displays.showing import show
    from orndroids.lab.compare import compare
    from orndroids.lab.fit import fit
    from orndroids.lab.library import load_trajectory, measure
    from orndroids.lab.sweep.library import sweep
    from orndroids.movers import Mover
    from orndroids.scene import Scene, Tribe, load_scene
    from orndroids.sensors.sensor import Sensor
    from orndroids.simulation import Simulation
    from orndroids.steering.actions import Action
    from orndroids.steering.behaviour import Behaviour
    from orndroids.tick.group import Group

_HOMES = {
    "Action": "steering.actions",
    "Behaviour": "steering.behaviour",
    "Column": "core.columns",
    "Frame": "core.frame",
    "Group": "tick.group",
    "Mover": "movers",
    "Scene": "scene",
    "Sensor": "sensors.names",  # The built-in names must be known before a user's class is.
    "Simulation": "simulation",
    "State": "brains.state",
    "Tribe": "scene",
    "compare": "lab.compare",
    "fit": "lab.fit",
    "load_scene": "scene",
    "load_trajectory": "lab.library",
    "measure": "lab.library",
    "record": "displays.file.notebook",
    "show": "displays.showing",
    "sweep": "lab.sweep.library",
}

__all__ = [
    "Action",
    "Behaviour",
    "Column",
    "Frame",
    "Group",
    "InputError",
    "Mover",
    "OrndroidsError",
    "Scene",
    "SceneError",
    "Sensor",
    "Simulation",
    "State",
    "Tribe",
    "__version__",
    "compare",
    "fit",
    "load_scene",
    "load_trajectory",
    "measure",
    "record",
    "show",
    "sweep",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'orndroids' has no attribute {name!r}")
    return getattr(import_module(f"orndroids.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
