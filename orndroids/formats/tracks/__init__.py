"""Real animals' tracks, from trackers' tables and arrays. Start with reading.py."""
