"""Files other than scenes: recordings, real animals' tracks, 3D models and pictures."""
