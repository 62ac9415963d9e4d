"""Users' model files, as NumPy arrays."""

from orndroids.models.asset import Asset, Clip
from orndroids.models.loading import load_model

__all__ = ["Asset", "Clip", "load_model"]
