"""The lint contract compares sibling packages. This also covers each package's own __init__."""

from graphlib import TopologicalSorter

import grimp


def test_no_module_imports_itself_by_any_route():
    graph = grimp.build_graph("orndroids", exclude_type_checking_imports=True, cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports) > 100
