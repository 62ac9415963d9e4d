"""Flocking: the rules, tribes, the scatter and the search for neighbours. Start with rules.py."""
