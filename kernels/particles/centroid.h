/* The centre of mass and the radius of a tree's node, from its parts. */
#pragma once

#include "kernels/common/portable.h"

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
