"""Rooms whose walls are screens: on a laptop, on several outputs, or a computer to each wall."""
