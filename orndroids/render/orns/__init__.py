"""Drawing the Orns: their shapes, colours, levels of detail and trails."""
