"""Drawing frames with OpenGL 3.3. A window, a video and a wall all use this same code.

How a frame becomes a picture:

1. A `CameraRig` (camera/rig.py) follows the frame and the mouse, and gives a `Camera`.
   `Camera.view` turns that into a `View`: two matrices and a viewport.
2. `Renderer.upload` (renderer.py) sends the frame to the GPU, once. orns/instances.py turns the
   flock into columns, and keeps the frame before to interpolate from.
3. `Renderer.draw` paints one view into a `Target` (gl/target.py): the sky and the ground, then
   obstacles, places and scents (scenery/), then the Orns and their trails (orns/). A near Orn is a
   mesh, such as the beaked arrow in orns/arrow.py, and a far one is a point.
4. A `Presenter` (presenter.py) does step 3 for each eye and combines them. Its target is then
   copied to a window, or read back as an image. panorama.py does the same for a dome or a sphere.

The GLSL is in shaders/. Colours are in themes.py, and all text is set by lettering.py.
"""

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
