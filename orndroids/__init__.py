"""Orndroids: tribes of Orns that flock, think and can be watched.

Names load on first use, so importing the package brings in neither numba nor OpenGL.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from orndroids.base import __version__
from orndroids.base.errors import InputError, OrndroidsError, SceneError

if TYPE_CHECKING:
    from orndroids.base.columns import Column
    from orndroids.base.frame import Frame
    from orndroids.brains.actions import Action
    from orndroids.brains.state import State
    from orndroids.filming.picture import picture
    from orndroids.filming.record import record
    from orndroids.formats.opening import load_trajectory
    from orndroids.lab.compare import compare
    from orndroids.lab.fit import fit
    from orndroids.lab.measuring import measure
    from orndroids.lab.sweep import sweep
    from orndroids.orns.group import Group
    from orndroids.scene import Scene, Tribe, load_scene
    from orndroids.senses.sensors import Sensor
    from orndroids.simulation import Simulation
    from orndroids.steering.behaviour import Behaviour
    from orndroids.steering.movers import Mover
    from orndroids.viewer.showing import show


_HOMES = {
    "Action": "brains.actions",
    "Behaviour": "steering.behaviour",
    "Column": "base.columns",
    "Frame": "base.frame",
    "Group": "orns.group",
    "Mover": "steering.movers",
    "Scene": "scene",
    "Sensor": "senses.sensors",
    "Simulation": "simulation",
    "State": "brains.state",
    "Tribe": "scene",
    "compare": "lab.compare",
    "fit": "lab.fit",
    "load_scene": "scene",
    "load_trajectory": "formats.opening",
    "measure": "lab.measuring",
    "picture": "filming.picture",
    "record": "filming.record",
    "show": "viewer.showing",
    "sweep": "lab.sweep",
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
    "picture",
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
