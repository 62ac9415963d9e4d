"""Compile every preset's kernels once, so that the tests' many processes find them cached."""

from orndroids.simulation.precompile import rehearse_presets

if __name__ == "__main__":
    rehearse_presets()
