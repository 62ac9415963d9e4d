"""Writing pictures, animations and videos."""
