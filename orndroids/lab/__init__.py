"""Numbers from flocks: measures, runs without a window, comparisons, sweeps and fits."""
