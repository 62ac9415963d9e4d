"""The compiled loops. No other package imports numba."""
