/* Trees without pointers, in a box and in open space. A cell's points lie along a Hilbert curve, so
 * each run of them is compact. A node is such a run, counted from the cell's start, and eight nodes
 * make one of the next level. So a cell's tree depends on nothing but its own points, its depth on
 * nothing but their number, and it is built a level at a time. */
#pragma once

#include "kernels/math/portable.h"

enum { CHILDREN = 8, CHILD_BITS = 3 };

/* Runs of 2^bits points are numbered with gaps, which needs no scan: those of cell c from here. */
FORMULA int64_t run_first_slot(int32_t start, int64_t cell, int bits)
{
    return (start >> bits) + cell;
}

/* The cell in [low, high) whose runs have this slot. Starts lie `stride` apart. */
FORMULA int64_t run_slot_cell(const int32_t *starts, int stride, int64_t low, int64_t high,
                              int bits, int64_t slot)
{
    while (high - low > 1) {
        int64_t middle = (low + high) / 2;
        if (run_first_slot(starts[middle * stride], middle, bits) <= slot) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

/* A node's mass and its centre, while its parts are added. Start it zeroed. */
typedef struct {
    double mass;
    double moment[3];
} Centroid;

FORMULA void centroid_add(Centroid *centroid, double mass, double x, double y, double z)
{
    centroid->mass += mass;
    centroid->moment[0] += mass * x;
    centroid->moment[1] += mass * y;
    centroid->moment[2] += mass * z;
}

/* Zero without mass. */
FORMULA double centroid_at(const Centroid *centroid, int axis)
{
    return centroid->mass > 0 ? centroid->moment[axis] / centroid->mass : 0;
}

/* A node's radius, once it also holds a part that lies `apart` from its centre. */
FORMULA float radius_with(float radius, const float apart[3], float part_radius)
{
    float reach =
        sqrtf(apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2]) + part_radius;
    return reach > radius ? reach : radius;
}
