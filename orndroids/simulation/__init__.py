"""A scene in motion."""

from orndroids.simulation.engine import Simulation
from orndroids.simulation.inspection import Inspection
from orndroids.simulation.snapshot import Snapshot

__all__ = ["Inspection", "Simulation", "Snapshot"]
