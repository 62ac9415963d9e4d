"""Behaviours, which map a group of Orns to forces, and how their forces stack."""

from orndroids.steering.environment import AvoidObstacles, Roost, Wind
from orndroids.steering.flock import Flock
from orndroids.steering.goals import (
    Arrive,
    Evade,
    Flee,
    GoTo,
    Patrol,
    Pursue,
    Seek,
)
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
