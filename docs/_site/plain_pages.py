"""A Sphinx extension that makes a site of plain pages, so that they need no directives.

The navigation comes from the links of index.md, the notebook becomes a page, and a search for a
key, a flag or a function leads to its own row of the reference.
"""

import json
import re
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.nodes import make_id

# The pages whose tables start each row with a name, and what a search calls such a name.
KINDS = {
    "docs/reference/keys": "key",
    "docs/reference/commands": "option",
    "docs/reference/expressions": "term",
    "docs/reference/python": "member",
}


def setup(app: Sphinx) -> dict[str, bool]:
    for kind in KINDS.values():
        app.add_object_type(f"manual-{kind}", f"manual-{kind}", objname=kind)
    app.connect("source-read", rewrite_source)
    app.connect("doctree-read", index_rows)
    app.connect("build-finished", write_front_door)
    return {"parallel_read_safe": True}


def rewrite_source(app: Sphinx, name: str, source: list[str]) -> None:
    path = Path(app.env.doc2path(name))
    if name == app.config.root_doc:
        source[0] += navigation(source[0])
    elif path.suffix == ".ipynb":
        source[0] = notebook_page(json.loads(source[0]), path.name)


def navigation(contents: str) -> str:
    """A hidden toctree for each heading, of the pages that are linked from its list."""
    trees = []
    for section in re.split(r"(?m)^#+ ", contents)[1:]:
        pages = re.findall(r"(?m)^- \[(.+?)\]\((\S+)\.(?:md|ipynb)\)", section)
        if pages:
            options = ["```{toctree}", ":hidden:", f":caption: {section.splitlines()[0]}", ""]
            entries = [f"{title} <{page}>" for title, page in pages]
            trees.append("\n".join([*options, *entries, "```"]))
    return "\n\n" + "\n\n".join(trees) + "\n"


def notebook_page(notebook: dict, file: str) -> str:
    """The cells as Markdown, with the outputs that the notebook holds."""
    blocks = []
    for cell in notebook["cells"]:
        text = "".join(cell["source"])
        blocks.append(text if cell["cell_type"] == "markdown" else f"```python\n{text}\n```")
        blocks += map(_output, cell.get("outputs", []))
    blocks.insert(1, f"Download {{download}}`{file}` to run it yourself.")
    return "\n\n".join(blocks) + "\n"


def _output(output: dict) -> str:
    data = output.get("data", {"text/plain": output.get("text", "")})
    if "image/png" in data:
        return f"![The cell's figure](data:image/png;base64,{''.join(data['image/png']).strip()})"
    if "text/html" in data:
        html = "".join(data["text/html"]).replace(
            'border="1" class="dataframe"', 'class="docutils"'
        )
        return f'```{{raw}} html\n<div class="table-wrapper">{html}</div>\n```'
    return f"```text\n{''.join(data['text/plain'])}\n```"


def index_rows(app: Sphinx, page: nodes.document) -> None:
    """Give the search each name in the first column of a generated page's tables."""
    kind = KINDS.get(app.env.docname)
    if kind is None:
        return
    for section in page.findall(nodes.section):
        owner = section[0].astext()
        for table in (child for child in section if isinstance(child, nodes.table)):
            if kind in ("key", "option"):  # These are clear without their heads: see manual.css.
                table["classes"].append("names")
            for row in table.findall(nodes.row):
                literal = row[0].next_node(nodes.literal)
                name = literal and re.match(r"(?:--)?\w[\w-]*", literal.astext())
                if not name or (len(name[0]) == 1 and kind != "key"):
                    continue
                row["ids"].append(make_id(app.env, page, "", f"{owner} {name[0]}"))
                page.ids[row["ids"][0]] = row
                label = f"{name[0]} in {owner}"
                app.env.get_domain("std").note_object(f"manual-{kind}", label, row["ids"][0])


def write_front_door(app: Sphinx, error: Exception | None) -> None:
    """The contents are in docs/, so the site's own index.html leads there."""
    page = f'<!DOCTYPE html><meta http-equiv="refresh" content="0; url={app.config.root_doc}.html">'
    if error is None:
        Path(app.outdir, "index.html").write_text(page, "utf-8")
