"""Pictures and clips of a flock, as files and in notebooks."""

from orndroids.recording.notebook import png_of, record
from orndroids.recording.writers import Recording, open_recording, save_picture

__all__ = ["Recording", "open_recording", "png_of", "record", "save_picture"]
