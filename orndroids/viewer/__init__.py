"""The viewer: the Player and its sources, the window, the panel and the notebook's view."""
