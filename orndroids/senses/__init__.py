"""Sensors, which give a number for each Orn, and the expressions that read them."""
