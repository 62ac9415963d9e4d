"""Drawing all that is not an Orn: sky, ground, obstacles, places and scents."""
