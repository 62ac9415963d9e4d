"""Pictures and clips of a flock, as files."""

from orndroids.recording.writers import Recording, open_recording, save_picture

__all__ = ["Recording", "open_recording", "save_picture"]
