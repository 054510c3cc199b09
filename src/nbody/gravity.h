/* The law that a system's bodies obey. */
#pragma once

#include "kernels/precision.h"
#include "nbody/cosmology.h"

typedef struct {
    Precision precision;
    double constant;  /* G */
    double softening; /* Plummer length */

    double box; /* the side of a periodic cube; 0 for open boundaries, which have none of these: */
    int mesh;
    double accuracy;
    Expansion expansion;
} Gravity;
