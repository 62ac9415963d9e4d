"""What the behaviours share that answer hundreds of neighbours at once."""

from orndroids.core.settings import Length, setting
from orndroids.kernels.cells import Cells, sort_into_cells
from orndroids.steering.behaviour import Attention, Behaviour
from orndroids.tick.group import Group


class _Coarse(Behaviour):
    reach: Length = setting(
        6.0, "The width of the cells in which it senses its tribe.", unit="units"
    )

    def cells(self, group: Group) -> Cells:
        """Everyone's cells, which all behaviours of this reach share."""

        def sort(everyone: Group) -> Cells:
            stream = everyone.stream("cells")
            return sort_into_cells(everyone.bodies, self.reach, everyone.world.record, stream)

        return group.once(("cells", self.reach), sort)

    def add_attention(self, orn: Group, attention: Attention) -> None:
        attention.radii["neighbourhood"] = 1.5 * self.reach
