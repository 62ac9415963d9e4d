"""Drawing in tests, and finding things in the pixels."""

import numpy as np

from orndroids.render import Camera, OrbitController, Renderer, Target
from orndroids.render.gl.resources import GLResources


class Canvas(GLResources):
    def __init__(self, ctx):
        super().__init__(ctx)
        self.renderer = self.own(Renderer(ctx))
        self.target = self.own(Target(ctx, (240, 240)))

    def pixels(self):
        return np.asarray(self.target.read(), int)

    def look(self, eye=(0, 0, 4), at=(0, 0, 0), lag=0.0):
        """The frame already uploaded, from a given place."""
        self.view = Camera(np.array(eye, float), np.array(at, float)).view(self.target.viewport)
        self.renderer.draw(self.view, self.target, lag)
        return self.pixels()

    def draw(self, *frames, **where):
        for frame in frames:
            self.renderer.upload(frame)
        return self.look(**where)

    def framed(self, frame, size=(640, 360), samples=0):
        """A frame as the camera first shows it."""
        orbit = OrbitController()
        orbit.follow(frame, 0)
        self.target.resize(size, samples)
        self.renderer.upload(frame)
        self.renderer.draw(orbit.camera.view(self.target.viewport), self.target)
        return self.pixels()


def yellow(pixels):
    red, green, blue = np.moveaxis(pixels, -1, 0)
    return (red > 170) & (green > 0.8 * red) & (green < red) & (blue < 0.4 * red)


def orange(pixels):
    red, green, blue = np.moveaxis(pixels, -1, 0)
    return (red > 170) & (green > 0.38 * red) & (green < 0.7 * red) & (blue < 0.3 * red)


def azure(pixels):
    """The first tribe's colour, lit or shaded. The default sky is greyer."""
    red, green, blue = np.moveaxis(pixels, -1, 0)
    return (blue > 120) & (red < 0.33 * blue) & (green > 0.62 * blue)


def changed(one, other, by=6):
    return np.abs(one - other).max(axis=-1) > by


def middle(mask):
    """The x and y of a mask's centre, from the top left corner of the picture."""
    rows, columns = np.nonzero(mask)
    assert len(rows), "nothing of that colour was drawn"
    return np.array([columns.mean(), rows.mean()]) + 0.5


def span(mask):
    """A mask's width and height."""
    rows, columns = np.nonzero(mask)
    return np.array([np.ptp(columns), np.ptp(rows)]) + 1
