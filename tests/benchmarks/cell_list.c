/* A plain cell list: counting-sort by cell, then each Orn visits the 27 cells around it.
   It sums the three rules among tribe-mates within radius 1, in a wrapping cube. */
#include <math.h>
#include <stdlib.h>

typedef struct { float p[3], v[3]; int tribe, row; } Orn;

static int cell_along(float x, float size, int side) {
    int cell = (int)((x / size + 0.5f) * side);
    return cell < 0 ? 0 : cell >= side ? side - 1 : cell;
}

void sum_forces(int count, float size, const float *position, const float *velocity,
                const int *tribe, const float *weights, float *forces) {
    int side = (int)size, cells = side * side * side;
    int *cell_of = malloc(count * sizeof(int)), *starts = calloc(cells + 2, sizeof(int));
    Orn *sorted = malloc(count * sizeof(Orn));

    for (int row = 0; row < count; row++) {
        int cell = 0;
        for (int axis = 0; axis < 3; axis++)
            cell = cell * side + cell_along(position[3 * row + axis], size, side);
        cell_of[row] = cell;
        starts[cell + 2]++;
    }
    for (int cell = 2; cell < cells + 2; cell++) starts[cell] += starts[cell - 1];
    for (int row = 0; row < count; row++) {
        const float *p = position + 3 * row, *v = velocity + 3 * row;
        sorted[starts[cell_of[row] + 1]++] = (Orn){{p[0], p[1], p[2]}, {v[0], v[1], v[2]}, tribe[row], row};
    }

#pragma omp parallel for schedule(static)
    for (int i = 0; i < count; i++) {
        Orn me = sorted[i];
        int home = cell_of[me.row], at[3] = {home / (side * side), home / side % side, home % side};
        float offset[3] = {0}, flow[3] = {0}, apart[3] = {0};
        int mates = 0;
        for (int x = at[0] - 1; x <= at[0] + 1; x++)
        for (int y = at[1] - 1; y <= at[1] + 1; y++)
        for (int z = at[2] - 1; z <= at[2] + 1; z++) {
            int laps[3] = {(x >= side) - (x < 0), (y >= side) - (y < 0), (z >= side) - (z < 0)};
            int cell = ((x - laps[0] * side) * side + y - laps[1] * side) * side + z - laps[2] * side;
            for (int j = starts[cell]; j < starts[cell + 1]; j++) {
                float d[3], squared = 0;
                for (int axis = 0; axis < 3; axis++) {
                    d[axis] = sorted[j].p[axis] + laps[axis] * size - me.p[axis];
                    squared += d[axis] * d[axis];
                }
                if (squared > 1 || j == i || sorted[j].tribe != me.tribe) continue;
                float push = (1 - sqrtf(squared)) / squared;
                mates++;
                for (int axis = 0; axis < 3; axis++) {
                    offset[axis] += d[axis];
                    flow[axis] += sorted[j].v[axis] - me.v[axis];
                    apart[axis] -= push * d[axis];
                }
            }
        }
        for (int axis = 0; axis < 3; axis++)
            forces[3 * me.row + axis] = !mates ? 0 : weights[1] * apart[axis]
                + (weights[0] * offset[axis] + weights[2] * flow[axis]) / mates;
    }
    free(cell_of), free(starts), free(sorted);
}
