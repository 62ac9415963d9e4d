"""A tick in progress, and the Group through which behaviours, sensors and actions use it."""
