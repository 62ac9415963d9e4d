"""Drawing the Orns: their meshes, colours, levels of detail and trails. Start at arrow.py."""
