"""Space and the things in it: obstacles, places, routes, light, sounds and scents."""
