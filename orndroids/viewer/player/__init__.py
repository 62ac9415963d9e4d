"""The Player, which paces a simulation or a recording for any display."""
