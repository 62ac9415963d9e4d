"""Space, and the things in it: obstacles, places, routes, sounds and scents."""
