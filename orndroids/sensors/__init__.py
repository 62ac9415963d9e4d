"""What Orns can know of each other and of their world."""
