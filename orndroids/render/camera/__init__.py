"""Cameras: one pose that the mouse changes, and several ways of framing a flock from it."""
