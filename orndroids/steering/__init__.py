"""Behaviours, which map a group of Orns to forces, and how their forces stack."""

from orndroids.steering import actions, goals, rules, wanders  # Defining a kind registers it.

__all__ = ["actions", "goals", "rules", "wanders"]
