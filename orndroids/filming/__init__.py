"""Pictures and clips, drawn with no window."""
