"""Writing pictures, animations and videos."""

from orndroids.media.writers import Recording, open_recording, save_picture

__all__ = ["Recording", "open_recording", "save_picture"]
