"""The Player, which plays a simulation, a recording or a show for any display.

Start with player.py. source.py says what it can play, and opening.py makes that from a name.
"""
