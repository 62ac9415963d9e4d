"""Flights in GSD, CSV and extended XYZ: writing ours, and reading ours and other programs'."""
