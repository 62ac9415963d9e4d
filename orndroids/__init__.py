"""Orndroids: tribes of Orns that flock, think and can be watched."""

from orndroids.version import __version__

__all__ = ["__version__"]
