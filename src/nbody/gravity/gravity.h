/* The law that a system's bodies obey. */
#pragma once

#include "kernels/common/precision.h"
#include "kernels/particles/softening.h"
#include "nbody/cosmology/cosmology.h"

#include <math.h>

typedef struct {
    Precision precision;
    double constant;       /* G */
    double softening;      /* the least Plummer length of any body */
    Softenings softenings; /* if these are left zero, a System gives all bodies `softening` */
    double eta;      /* of Hermite steps, which need direct gravity in double; 0 for the leapfrog */
    double accuracy; /* above 0 for the methods that approximate */

    double box; /* the side of a periodic cube; 0 for open boundaries, which have none of these: */
    int mesh;
    Expansion expansion;
} Gravity;

static inline double gravity_pair_softening(double a, double b)
{
    return a == b ? a : hypot(a, b) * M_SQRT1_2;
}

static inline double length_of(const double vector[3])
{
    return hypot(hypot(vector[0], vector[1]), vector[2]);
}

/* In a box, to the nearest image. */
static inline double gravity_distance(Gravity gravity, const double a[3], const double b[3])
{
    double apart[3];
    for (int axis = 0; axis < 3; axis++) {
        apart[axis] =
            gravity.box > 0 ? remainder(a[axis] - b[axis], gravity.box) : a[axis] - b[axis];
    }
    return length_of(apart);
}
