"""Brains, which choose a state for each Orn, and the minds that run them."""

from orndroids.brains import machine, planner, table, tree  # Defining a kind registers it.

__all__ = ["machine", "planner", "table", "tree"]
