"""Space and the things in it: obstacles, places, routes, sight, light, sounds and scents."""
