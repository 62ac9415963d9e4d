"""Plain data and small tools that every other package builds on."""

__version__ = "1.2.0"
