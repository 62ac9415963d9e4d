"""Numbers from flocks: measures, runs without a window, sweeps and their plots."""
