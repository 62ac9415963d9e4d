"""Rooms whose walls are screens: on a laptop, on several outputs, or a computer to each wall.

display.py makes one packet (packet.py) for each frame. A laptop's preview (preview.py), real walls
(screens.py) and the other computers (cluster.py) all draw that, with painter.py.
"""
