"""Rooms that people stand in: the Cube, its walls and trackers, headsets, and control by OSC."""
