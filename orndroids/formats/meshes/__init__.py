"""Users' model files as NumPy arrays: as they are, and as animated bodies for Orns."""
