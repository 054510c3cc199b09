/* The mesh planes that a rank's particles touch, but that other ranks transform. The two cuts are
 * independent, so those may be any number of planes, of any ranks.
 *
 * A rank keeps the planes that it transforms, then those that it borrows, then, of a quantity that
 * is added up, what it has lent. */
#pragma once

#include "comm/slabs.h"

typedef struct {
    Slabs mesh;          /* who transforms which planes */
    const int64_t *cuts; /* as in a PlaneDomain */
    int cells;           /* along a side */
    int reach;           /* of a particle, beyond the nearest plane */
} HaloShape;

typedef struct {
    int peer;
    bool is_lent;
    Range planes;
    int64_t slot; /* of the first, where it is borrowed or where it comes back */
} HaloPlanes;

typedef struct {
    HaloPlanes *runs; /* in an order that peers agree on */
    int count;
    int64_t held; /* the own planes and the borrowed ones */
    int64_t lent;
} PlaneHalo;

/* Free the runs afterwards, also if this fails. */
Status plane_halo_make(HaloShape shape, int rank, PlaneHalo *halo);
