"""Behaviours, which map a group of Orns to forces, and how their forces stack."""

from orndroids.steering.goals import (
    Arrive,
    AvoidObstacles,
    Evade,
    Flee,
    GoTo,
    Patrol,
    Pursue,
    Roost,
    Seek,
    Wind,
)
from orndroids.steering.rules import Flock
from orndroids.steering.wanders import CircleWander, TimedWander

__all__ = [
    "Arrive",
    "AvoidObstacles",
    "CircleWander",
    "Evade",
    "Flee",
    "Flock",
    "GoTo",
    "Patrol",
    "Pursue",
    "Roost",
    "Seek",
    "TimedWander",
    "Wind",
]
