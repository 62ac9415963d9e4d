"""Headsets, through OpenXR. Only openxr.py needs the extra."""
