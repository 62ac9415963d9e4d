"""Movers, which turn a tick's steering force into a velocity."""

from orndroids.movers.flight import Constant, Force
from orndroids.movers.ground import Walk
from orndroids.movers.mover import Motion, Mover

__all__ = ["Constant", "Force", "Motion", "Mover", "Walk"]
