"""Flocking. Start reading here.

rules.py       cohesion, separation, alignment and the other rules: settings, formulas and code
tribes.py      dealing Orns into tribes (25 become 9, 8 and 8), and each tribe's centre and velocity
scatter.py     what a click does: new positions and velocities for everyone
wander.py      the wander rule's drifting target
sums.py        the fast pass that adds up each Orn's neighbours for the rules
neighbours.py  lists of neighbours, for behaviours that are written in NumPy
grid.py        the search for who is near whom, which those two share
"""
