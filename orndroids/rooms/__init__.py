"""Rooms that people stand in: the Cube, its walls and trackers, headsets, and control by OSC.

Start with cube/display.py. Lengths in a room are metres, y is up, and a person faces −z.
"""
