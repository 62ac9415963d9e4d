"""Every public name has a docstring, an example that runs, and a real return type."""

import doctest
import inspect
from contextlib import ExitStack
from functools import cached_property
from typing import Any
from unittest.mock import patch

import numpy as np
import pytest

import orndroids
import orndroids.brains
import orndroids.steering
from orndroids import Action, Simulation
from orndroids.filming.record import Clip
from orndroids.flock.neighbours import Neighbours
from orndroids.formats.trajectory import Trajectory
from orndroids.lab.compare import Comparison
from orndroids.lab.fit import Fit
from orndroids.simulation.inspection import Inspection, Orn

EXPORTED = {
    name: getattr(module, name)
    for module in (orndroids, orndroids.steering, orndroids.brains)
    for name in module.__all__
    if name != "__version__"
}
RETURNED = Clip, Comparison, Fit, Inspection, Neighbours, Orn, Trajectory
PUBLIC = EXPORTED | {kind.__name__: kind for kind in RETURNED}


def members_of(kind):
    """The public methods and properties that we define for a class, as functions by name."""
    found = {}
    for name in dir(kind):
        member = inspect.getattr_static(kind, name, None)
        if isinstance(member, property):
            member = member.fget
        elif isinstance(member, cached_property):
            member = member.func
        elif isinstance(member, classmethod | staticmethod):
            member = member.__func__
        is_ours = inspect.isfunction(member) and member.__module__.startswith("orndroids.")
        if is_ours and not name.startswith("_"):
            found[name] = member
    return found


@pytest.mark.parametrize("name", PUBLIC)
def test_it_and_its_members_are_described_and_typed(name):
    public = PUBLIC[name]
    assert ">>>" in (public.__doc__ or ""), "it has no example"
    functions = members_of(public) if inspect.isclass(public) else {name: public}
    for member, function in functions.items():
        described = inspect.getdoc(getattr(public, member, function)) or function.__doc__
        assert described, f"{member} has no docstring"
        returned = inspect.signature(function).return_annotation
        assert returned not in (Any, "Any", inspect.Signature.empty), f"{member} has no return type"


@pytest.mark.parametrize("name", PUBLIC)
def test_its_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    public = PUBLIC[name]
    members = members_of(public).values() if inspect.isclass(public) else ()
    for each in (public, *members):
        if ">>>" in (each.__doc__ or ""):
            run_example(each)


def run_example(documented):
    """Run a docstring's example within a tick, so that it has a `group` to read and to write."""
    report = []

    class RunExample(Action):
        listed = False

        def act(self, group):
            sim = Simulation("classic")
            given = {"np": np, "orndroids": orndroids, "sim": sim, "frame": sim.frame()}
            names = EXPORTED | given | {"group": group, "__name__": "example"}
            test = doctest.DocTestParser().get_doctest(
                inspect.cleandoc(documented.__doc__), names, documented.__qualname__, None, 0
            )
            doctest.DocTestRunner(verbose=False).run(test, out=report.append)

    states = {"flocking": {"steering": ["flock"], "on_update": [RunExample()]}}
    brain = {"start": "flocking", "states": states}
    families = orndroids.Behaviour, Action, orndroids.Sensor, orndroids.Mover, orndroids.State
    with ExitStack() as stack:  # An example may define a kind, which other tests must not see.
        for family in families:
            stack.enter_context(patch.dict(family.kinds))
        Simulation(orndroids.load_scene("classic", brain=brain)).step()
    assert not report, "".join(report)
