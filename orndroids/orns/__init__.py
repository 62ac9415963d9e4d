"""A simulation's Data, and the Group through which behaviours, sensors and actions use it."""
