/* An N-body run as the workload holds it, for the files that make up the workload. */
#pragma once

#include "driver/nbody/initial_spectrum.h"
#include "driver/nbody/output.h"
#include "io/bodies/body_file.h"
#include "nbody/gravity/treepm/occupancy.h"

typedef struct {
    World *world;
    Machine machine;
    NbodySettings *settings;
    BodyFile file; /* the input or the checkpoint; unused for a new model */
    bool is_resumed;
    BodyHeader header; /* its time is that of step 0 */
    double ignored[2]; /* the input's box and redshift, so that each launch warns of them */
    SystemSpec spec;
    Occupancy occupancy;    /* for a dry run of a box from a file */
    double lightest;        /* mass in an unsoftened input; else 0 */
    bool is_only_evaluated; /* see box_fit.h */
    bool tries_single;      /* its precision was left to it, and becomes double if single fails */
    bool tries_radau; /* its integrator was left to it, and becomes Hermite for a hard binary */
    Lcdm lcdm;        /* of a new run of that model */
    double budget;    /* the epoch's, on its way to a checkpoint or from one */

    Field tally_fields[COUNTS + 1]; /* of the system's tally, for a checkpoint */
    System system;
    Output output;
    int64_t step;
} Nbody;

static inline bool nbody_from_model(const Nbody *nbody)
{
    return nbody->settings->model >= 0 && !nbody->is_resumed;
}
