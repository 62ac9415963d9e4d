"""Drawing frames with OpenGL 3.3. A window, a video and a wall all use this same code."""

from orndroids.render.camera.controllers import OrbitController
from orndroids.render.camera.rig import CameraRig
from orndroids.render.camera.view import Camera, View
from orndroids.render.gl.context import default_samples, headless_context, is_software
from orndroids.render.gl.target import Target
from orndroids.render.orns.colours import tribe_colours
from orndroids.render.presenter import Presenter
from orndroids.render.renderer import Renderer

__all__ = [
    "Camera",
    "CameraRig",
    "OrbitController",
    "Presenter",
    "Renderer",
    "Target",
    "View",
    "default_samples",
    "headless_context",
    "is_software",
    "tribe_colours",
]
