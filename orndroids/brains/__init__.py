"""Brains, which choose a state for each Orn, and the runners that apply their choices."""

from orndroids.brains.machine import Machine
from orndroids.brains.planner import Planner
from orndroids.brains.table import Table
from orndroids.brains.tree import Tree

__all__ = ["Machine", "Planner", "Table", "Tree"]
