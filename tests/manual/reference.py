"""`make reference`: write the reference's generated pages, and the scene's JSON schema."""

import json
from pathlib import Path

from orndroids import Scene
from tests.manual import commands, expressions, keys, python

DOCS = Path(__file__).parents[2] / "docs"


def json_schema() -> str:
    return json.dumps(Scene.model_json_schema(), indent=1, ensure_ascii=False) + "\n"


GENERATED = {
    "reference/keys.md": keys.page,
    "reference/commands.md": commands.page,
    "reference/expressions.md": expressions.page,
    "reference/python.md": python.page,
    "scene.schema.json": json_schema,
}

if __name__ == "__main__":
    for name, make in GENERATED.items():
        (DOCS / name).write_text(make(), "utf-8", newline="\n")
