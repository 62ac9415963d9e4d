"""The Orns' data, and the Group through which behaviours, sensors and actions use it."""
