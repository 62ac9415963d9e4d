"""Headsets, through OpenXR. Only the modules in `openxr` need the extra."""
