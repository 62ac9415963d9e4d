"""Drawing frames with OpenGL 3.3. A window, a video and a wall all use this same code."""

from orndroids.render.camera_rig import CameraRig
from orndroids.render.colours import tribe_colours
from orndroids.render.context import default_samples, headless_context, is_software
from orndroids.render.controllers import OrbitController
from orndroids.render.presenter import Presenter
from orndroids.render.renderer import Renderer
from orndroids.render.target import Target
from orndroids.render.view import Camera, View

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
