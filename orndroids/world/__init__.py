"""Space, the things in it, and searches for who is near or in sight of whom."""
