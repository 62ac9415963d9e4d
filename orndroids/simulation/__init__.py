"""A scene in motion."""

from orndroids.simulation.inspection import Inspection
from orndroids.simulation.simulation import Simulation
from orndroids.simulation.snapshot import Snapshot

__all__ = ["Inspection", "Simulation", "Snapshot"]
