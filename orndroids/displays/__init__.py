"""Displays, each of which turns a Player into views: a window, a room of screens or a file."""
