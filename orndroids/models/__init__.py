"""Users' model files as NumPy arrays: as they are, and as animated bodies for Orns."""

from orndroids.models.asset import Asset, Clip
from orndroids.models.body import Body, Loop, load_body
from orndroids.models.gait import phases
from orndroids.models.loading import load_model

__all__ = ["Asset", "Body", "Clip", "Loop", "load_body", "load_model", "phases"]
