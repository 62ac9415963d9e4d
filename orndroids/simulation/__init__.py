"""A scene in motion: a Model (model.py), its Data (orns/data.py), and `step` (step.py).

`Simulation` holds the three together for users.
"""

from orndroids.simulation.inspection import Inspection
from orndroids.simulation.simulation import Simulation
from orndroids.simulation.snapshot import Snapshot

__all__ = ["Inspection", "Simulation", "Snapshot"]
