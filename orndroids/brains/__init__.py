"""Brains, which choose a state for each Orn. Each kind has a file.

Start with state.py, and then machine.py. simulation/runner.py applies their choices.
"""

from orndroids.brains.machine import Machine
from orndroids.brains.planner import Planner
from orndroids.brains.table import Table
from orndroids.brains.tree import Tree

__all__ = ["Machine", "Planner", "Table", "Tree"]
