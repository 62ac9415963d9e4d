"""Cameras: a pose, and the ways of framing a flock."""
