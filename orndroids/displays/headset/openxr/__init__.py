"""All that calls pyopenxr."""
