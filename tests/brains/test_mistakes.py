"""The ordinary slips of someone who builds a creature, in a scene file or in Python."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from orndroids import Action, Behaviour, InputError, Scene, SceneError, State, load_scene
from orndroids.base.errors import notify_once
from orndroids.brains import Machine
from tests.simulation.flocks import bare

STATE = 'brain.start = "a"\n[brain.states.a]\n'


def loaded(text, folder):
    (path := folder / "s.toml").write_text(text)
    return load_scene(path)


def doing(work, **keys):
    """Four Orns, after a tick in which an action has called `work(group)`."""

    class _Work(Action):
        def act(self, group):
            work(group)

    sim = bare(4, brain=Machine(start="a", states={"a": State(on_update=[_Work()])}), **keys)
    sim.step()
    return sim


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        (STATE + 'steering = ["stop"]', '"stop" is a kind of action, not of behaviour.'),
        (STATE + 'on_enter = ["wander"]', '"wander" is a kind of behaviour, not of action.'),
        (STATE + 'steering = [{ kind = "wander", jitter = 3 }]', "as in wander.jitter"),
        (STATE + "jitter = 3", "with its table: wander.jitter."),
        ("[[tribes]]\nmax_speed = 3", "with its table: motion.max_speed."),
        ("sight = 3", "with its table: senses.sight."),
        ('steering = [{ kind = "seek", radius = 3 }]', "Choose from: weight, priority, pace"),
        ('measures.m = "random < 0.5"', 'Did you mean "chance"?'),
    ],
)
def test_a_misplaced_name_is_told_where_it_goes(text, fix, tmp_path):
    with pytest.raises(SceneError, match=re.escape(fix)):
        loaded(text, tmp_path)


HUNTERS = '\ntribes = [{ name = "cats", relations.mice = "chase" }, { name = "mice" }]'


@pytest.mark.parametrize(
    ("slip", "right", "warning"),
    [
        (
            'steering = ["pursue"]',
            'steering = ["pursue"]' + HUNTERS,
            "steering.0: there is no prey",
        ),
        ('measures.m = "sees_food"', 'measures.m = "sees_food"\nfood.count = 1', "is no food"),
        ('measures.m = "light"', 'measures.m = "light"\nlights = [{}]', "there is no light"),
        ('measures.m = "sum_near(y, 2)"', 'measures.m = "sum_near(other.y, 2)"', "Write other.y"),
        ('measures.m = "max_near(y, 2)"', 'measures.m = "sum_near(1, 2)"', "Write other.y"),
    ],
)
def test_looking_for_what_is_not_there_gets_a_warning(slip, right, warning, tmp_path, caplog):
    loaded(right, tmp_path)
    assert not caplog.text
    loaded(slip, tmp_path)
    assert warning in caplog.text


def test_a_condition_given_as_a_mask_is_not_taken_as_true():
    class _Leaving(State):
        def next(self, group):
            yield "b", "y > 99"

    class _Choosy(State):
        def accepts(self, group):
            return "y > 99"

    fix = re.escape('group.sense("y > 99")')
    with pytest.raises(InputError, match=fix):
        doing(lambda group: group.where("y > 99").remove())
    for a, b in (_Leaving(), State()), (State(transitions=[{"to": "b"}]), _Choosy()):
        with pytest.raises(InputError, match=fix):
            bare(4, brain=Machine(start="a", states={"a": a, "b": b})).step(2)


def test_a_way_out_in_the_wrong_order_is_explained():
    class _Backward(State):
        def next(self, group):
            yield group.id > 1, "a"

    with pytest.raises(InputError, match="pairs of a state's name and a mask"):
        bare(4, brain=Machine(start="a", states={"a": _Backward()})).step(2)


def test_a_method_named_like_a_list_of_actions_is_explained():
    with pytest.raises(InputError, match="Call your method enter"):

        class _Eager(State):
            def on_enter(self, group):
                pass


def test_a_behaviour_used_as_a_plain_class_is_explained():
    class _Counting(Behaviour):
        def force(self, group):
            self.calls = 1

    with pytest.raises(SceneError, match=re.escape("Write _Counting(), with brackets")):
        Scene(steering=[_Counting])
    with pytest.raises(InputError, match=r"calls cannot be assigned.*group\.remember"):
        bare(4, steering=[_Counting()]).step()


def test_remembering_a_global_gets_a_warning(caplog):
    notify_once.cache_clear()
    sim = doing(lambda group: group.remember("score", 5), globals={"score": 1})
    assert sim.variable("score") == 1 and "group.set_global" in caplog.text


def test_each_orn_can_have_a_target_of_its_own():
    def look(group):
        ahead = np.outer(group.id, [3, 1, 0])
        group.remember("offset", group.offset_to(group.position + ahead))

    sim = doing(look, world={"plane": "xz", "edges": "wrap", "size": 10})
    assert_allclose(sim.variable("offset"), np.outer([0, 3, -4, -1], [1, 0, 0]), atol=1e-5)
