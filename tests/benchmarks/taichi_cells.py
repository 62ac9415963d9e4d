"""The cell list of cell_list.c, as a Python user would write it in Taichi, on the CPU."""

from functools import cache

import numpy as np
import taichi as ti

from tests.benchmarks.peers import THREE_RULES

ti.init(ti.cpu, log_level=ti.ERROR)
Vectors, Numbers = ti.types.ndarray(ti.math.vec3, 1), ti.types.ndarray(ti.i32, 1)


@ti.data_oriented
class CellList:
    def __init__(self, count, size):
        self.size, self.side = size, int(size)
        self.starts = ti.field(ti.i32, self.side**3 + 1)
        self.cell, self.rank, self.row, self.tribe = (ti.field(ti.i32, count) for _ in range(4))
        self.position, self.velocity = (ti.Vector.field(3, ti.f32, count) for _ in range(2))

    @ti.func
    def cell_at(self, point):
        return ti.math.clamp(int((point / self.size + 0.5) * self.side), 0, self.side - 1)

    @ti.func
    def number(self, cell):
        return (cell.x * self.side + cell.y) * self.side + cell.z

    @ti.kernel
    def sort(self, position: Vectors, velocity: Vectors, tribe: Numbers):
        for cell in self.starts:
            self.starts[cell] = 0
        for row in position:
            self.cell[row] = self.number(self.cell_at(position[row]))
            self.rank[row] = ti.atomic_add(self.starts[self.cell[row] + 1], 1)
        ti.loop_config(serialize=True)
        for cell in range(self.side**3):
            self.starts[cell + 1] += self.starts[cell]
        for row in position:
            place = self.starts[self.cell[row]] + self.rank[row]
            self.row[place], self.tribe[place] = row, tribe[row]
            self.position[place], self.velocity[place] = position[row], velocity[row]

    @ti.kernel
    def sum_forces(self, weights: ti.math.vec3, forces: Vectors):
        for me in self.position:
            here, mates = self.position[me], 0
            home, social, apart = self.cell_at(here), ti.math.vec3(0), ti.math.vec3(0)
            for step in ti.grouped(ti.ndrange((-1, 2), (-1, 2), (-1, 2))):
                laps = int(home + step >= self.side) - int(home + step < 0)
                cell = self.number(home + step - laps * self.side)
                for other in range(self.starts[cell], self.starts[cell + 1]):
                    offset = self.position[other] + laps * self.size - here
                    squared = offset.norm_sqr()
                    if squared <= 1 and other != me and self.tribe[other] == self.tribe[me]:
                        flow = self.velocity[other] - self.velocity[me]
                        social += weights[0] * offset + weights[2] * flow
                        apart -= offset * (1 - ti.sqrt(squared)) / squared
                        mates += 1
            forces[self.row[me]] = social / ti.max(mates, 1) + weights[1] * apart


_cell_list = cache(CellList)


def taichi_cell_list(frame, scene):
    cells, forces = _cell_list(len(frame.id), frame.stage.size), np.empty_like(frame.position)
    cells.sort(frame.position.copy(), frame.velocity.copy(), frame.tribe.copy())
    cells.sum_forces([getattr(scene, rule).weight for rule in THREE_RULES], forces)
    return forces
