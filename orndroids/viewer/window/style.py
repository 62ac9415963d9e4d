"""The colours and sizes of everything that is written over the picture."""

Rgba = tuple[float, float, float, float]

INK: Rgba = (0.93, 0.95, 0.98, 1.0)
FAINT: Rgba = (0.64, 0.69, 0.77, 1.0)
CARD: Rgba = (0.055, 0.07, 0.105, 0.93)
ACCENT: Rgba = (1.0, 0.78, 0.28, 1.0)
WARNING: Rgba = (0.42, 0.25, 0.03, 0.94)
ALARM: Rgba = (0.5, 0.08, 0.11, 0.95)
BLANK: Rgba = (0.03, 0.045, 0.08, 1.0)  # before there is a picture

MARGIN = 12.0  # points, as are all sizes here
ROUNDING = 9.0
TIMELINE_HEIGHT = 52
