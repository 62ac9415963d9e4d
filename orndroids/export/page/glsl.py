"""The renderer's programs, as WebGL 2 takes them."""

import re

from orndroids.export.page.objects import Program

_PRECISE = "float", "int", "sampler2D", "sampler2DShadow", "sampler3D"
_HEAD = "#version 300 es\n" + "".join(f"precision highp {each};\n" for each in _PRECISE)


def web_sources(program: Program) -> tuple[str, str]:
    """A program's vertex and fragment shaders, under the first lines that GLSL ES asks for."""
    vertex = program.sources["vertex_shader"]
    if geometry := program.sources.get("geometry_shader"):
        vertex = _without_geometry_stage(vertex, geometry)
    fragment = program.sources.get("fragment_shader", "\nvoid main() {}\n")
    return _HEAD + vertex.partition("\n")[2], _HEAD + fragment.partition("\n")[2]


def _without_geometry_stage(vertex: str, geometry: str) -> str:
    """WebGL has none. Ours only pass on a block of outputs, for the Orns that the page picks.

    It draws those one after another, and so gives each one's own row as an attribute.
    """
    found = re.search(r"\bout \w+ \{(.*?)\} (\w+);", vertex, re.DOTALL)
    assert found
    members, block = found.groups()
    names = {old: new for new, old in re.findall(rf"(\w+) = {block}\[0\]\.(\w+);", geometry)}
    outputs = re.sub(r"(\w+) (\w+);", lambda each: f"out {each[1]} {names[each[2]]};", members)
    vertex = vertex.replace(found[0], f"in float in_row;\n{outputs}")
    vertex = vertex.replace("gl_VertexID", "int(in_row)")
    return re.sub(rf"\b{block}\.(\w+)", lambda use: names[use[1]], vertex)
