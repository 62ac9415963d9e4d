"""Behaviours, which give each Orn of a group a steering force. Each family has one file.

To add a behaviour, put a class like this in any file of this folder, or in a new one:

    from orndroids.base.frame import Floats
    from orndroids.base.settings import setting
    from orndroids.orns.group import Group
    from orndroids.steering.behaviour import Behaviour

    class Brake(Behaviour):
        '''Slow down.

        Examples
        --------
        >>> Brake(drag=2).force(group).shape
        (25, 3)
        '''

        drag: float = setting(0.5, "The share of its speed that it loses.", unit="1/s", ge=0)

        def force(self, group: Group) -> Floats:
            return -self.drag * group.velocity

Nothing else needs editing, since every file here is imported. Scenes can name it at once, as in
`steering = [{ kind = "brake", drag = 2 }]`, and it is exported as `orndroids.steering.Brake`.
The tests run its example, and ask for `make reference`, which writes its entry in the manual.

Group (orns/group.py) has all that a behaviour can use. `group.neighbours` finds other Orns. For
state of its own, declare a `Column` with a new name, and use `COLUMN.of(group.owner)`, as
wanders.py does. `group.remember` is for variables that scenes can read.
"""

from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any

from orndroids.steering.behaviour import Behaviour

for _file in iter_modules(__path__):
    import_module(f"{__name__}.{_file.name}")

# Defining a subclass has registered it as a kind.
_BUILT_IN = {behaviour.__name__: behaviour for behaviour in Behaviour.kinds.values()}
globals().update(_BUILT_IN)
__all__ = sorted(_BUILT_IN)

# Only for type checkers, which cannot follow the loop above. They accept a behaviour that is not
# listed here too, but do not check its settings.
if TYPE_CHECKING:
    from orndroids.steering.avoidance import AvoidCollisions as AvoidCollisions
    from orndroids.steering.curves import Curves as Curves
    from orndroids.steering.environment import AvoidObstacles as AvoidObstacles
    from orndroids.steering.environment import Roost as Roost
    from orndroids.steering.environment import Wind as Wind
    from orndroids.steering.fields import Flow as Flow
    from orndroids.steering.fields import FollowScent as FollowScent
    from orndroids.steering.flock import Flock as Flock
    from orndroids.steering.following import Follow as Follow
    from orndroids.steering.following import School as School
    from orndroids.steering.forming import Form as Form
    from orndroids.steering.goals import Arrive as Arrive
    from orndroids.steering.goals import Evade as Evade
    from orndroids.steering.goals import Flee as Flee
    from orndroids.steering.goals import GoTo as GoTo
    from orndroids.steering.goals import Orbit as Orbit
    from orndroids.steering.goals import Pursue as Pursue
    from orndroids.steering.goals import Seek as Seek
    from orndroids.steering.landing import Land as Land
    from orndroids.steering.pair import Pair as Pair
    from orndroids.steering.patrol import Patrol as Patrol
    from orndroids.steering.sheet import Sheet as Sheet
    from orndroids.steering.wanders import CircleWander as CircleWander
    from orndroids.steering.wanders import TimedWander as TimedWander
    from orndroids.steering.waves import RollWave as RollWave
    from orndroids.steering.waves import TurnWave as TurnWave

    def __getattr__(name: str) -> Any: ...
