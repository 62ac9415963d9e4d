"""The manual's site, which `make docs` builds. The sources start at the project's root."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "_site"))

project = html_title = "Orndroids"
extensions = ["myst_parser", "plain_pages"]

root_doc = "docs/index"
source_suffix = {".md": "markdown", ".ipynb": "markdown"}
include_patterns = ["README.md", "CHANGELOG.md", "docs/**"]
exclude_patterns = [".*", "docs/_*", "**/.ipynb_checkpoints"]

myst_heading_anchors = 4  # Anchors as on a git host, so that one link works in both places.
myst_enable_extensions = ["strikethrough"]
smartquotes = False  # They would turn --size into a dash, and bend the quotes of TOML.
highlight_language = "text"

html_theme = "furo"
html_static_path = ["_site/static"]
html_css_files = ["manual.css"]
html_theme_options = {
    "light_css_variables": {"color-brand-primary": "#b4480b", "color-brand-content": "#b4480b"},
    "dark_css_variables": {"color-brand-primary": "#ffa94d", "color-brand-content": "#ffa94d"},
}
for colours in html_theme_options.values():
    colours["color-brand-visited"] = colours["color-brand-content"]
html_copy_source = html_use_index = False
html_show_copyright = html_show_sphinx = False
