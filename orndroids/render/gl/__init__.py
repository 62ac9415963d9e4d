"""OpenGL itself: contexts, programs, framebuffers and meshes."""
