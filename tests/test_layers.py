"""The includes go one way: between folders, and between the modules inside them."""
import graphlib
import re
from collections import defaultdict
from pathlib import PurePath

import pytest
from support import ROOT

SOURCES = [path.relative_to(ROOT) for top in ("pipeline", "stages") for path in (ROOT / top).rglob("*.[ch]")]
INCLUDES = [(path, PurePath(included)) for path in SOURCES
            for included in re.findall(r'^#include "(.+)"', (ROOT / path).read_text(), re.M)]


@pytest.mark.parametrize("unit_of", [lambda path: path.parent, lambda path: path.with_suffix("")],
                         ids=["folders", "modules"])
def test_nothing_includes_itself_by_way_of_others(unit_of):
    graph = defaultdict(set)
    for path, included in INCLUDES:
        graph[str(unit_of(path))] |= {str(unit_of(included))} - {str(unit_of(path))}
    assert len(graph) > 10
    graphlib.TopologicalSorter(graph).prepare()  # raises an error that names the circle


def test_only_the_pipeline_is_shared():
    assert [(path, included) for path, included in INCLUDES
            if included.parts[0] != "pipeline" and included.parts[:2] != path.parts[:2]] == []
