"""Run by a Python that has bpy: import a file, and note what Blender shows at some frames.

Arguments: the file, frames a second, the frames as JSON, and a .json to write.
"""

import json
import sys
from pathlib import Path

import bpy

source, fps, frames, output = sys.argv[1:]
bpy.ops.wm.read_factory_settings(use_empty=True)
scene = bpy.context.scene
scene.render.fps = int(fps)
if source.endswith(".glb"):
    bpy.ops.import_scene.gltf(filepath=source)
else:
    bpy.ops.wm.usd_import(filepath=source)
(scene.camera,) = (each for each in scene.objects if each.type == "CAMERA")


def y_up(matrix):
    """Blender's z is our y. Columns are the object's own axes, and then its place."""
    x, y, z, _ = matrix
    return [list(x), list(z), list(-y)]


def is_body(instance):
    """Each Orn has one mesh from glTF, and one first surface from USD."""
    if instance.object.type != "MESH" or not instance.matrix_world.to_3x3().determinant():
        return False
    return instance.object.name.startswith("surface_0" if instance.is_instance else "Orn ")


shown = []
for frame in json.loads(frames):
    scene.frame_set(int(frame), subframe=frame % 1)
    graph = bpy.context.evaluated_depsgraph_get()
    orns = [y_up(each.matrix_world) for each in graph.object_instances if is_body(each)]
    shown.append({"orns": orns, "camera": y_up(scene.camera.matrix_world)})
Path(output).write_text(json.dumps(shown))

# A picture through the exported camera, to look at.
scene.world = bpy.data.worlds.new("sky")
scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = 0.7, 0.75, 0.8, 1
scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 8, False
scene.view_settings.view_transform = "Standard"
scene.render.resolution_x, scene.render.resolution_y = 640, 360
scene.render.filepath = f"{source}.png"
bpy.ops.render.render(write_still=True)
