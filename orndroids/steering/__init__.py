"""Behaviours, which map a group of Orns to forces, and how their forces stack."""

from orndroids.steering.environment import AvoidObstacles, Roost, Wind
from orndroids.steering.fields import Flow, FollowScent
from orndroids.steering.flock import Flock
from orndroids.steering.following import Follow, School
from orndroids.steering.goals import Arrive, Evade, Flee, GoTo, Orbit, Patrol, Pursue, Seek
from orndroids.steering.landing import Land
from orndroids.steering.sheet import Sheet
from orndroids.steering.wanders import CircleWander, TimedWander
from orndroids.steering.waves import RollWave, TurnWave

__all__ = [
    "Arrive",
    "AvoidObstacles",
    "CircleWander",
    "Evade",
    "Flee",
    "Flock",
    "Flow",
    "Follow",
    "FollowScent",
    "GoTo",
    "Land",
    "Orbit",
    "Patrol",
    "Pursue",
    "RollWave",
    "Roost",
    "School",
    "Seek",
    "Sheet",
    "TimedWander",
    "TurnWave",
    "Wind",
]
