/* A run whose folder has been moved or copied since its last launch. What moved with it is taken to
 * be the project: the folders above it whose names are still the same, and the one that holds them.
 * So from old/runs/a to new/runs/a, old/C.npy becomes new/C.npy. */
#pragma once

#include "comm/world.h"
#include "io/options/options.h"

/* Zeroed for a folder that is where it was. */
typedef struct {
    bool has_moved;
    bool is_copy; /* the original is still there */
    Path from;    /* the project's folder, then and now, without a last slash */
    Path to;
} Relocation;

/* Collective. Compares the folder with the one in its run.ini. Paths that the options took from
 * there then lead into the project as it lies now, where it has them. */
Status relocation_apply(World *world, const char *folder, const Options *options,
                        Relocation *relocation);

/* Whether a file may be the original's as much as this copy's. */
bool relocation_shares(const Relocation *relocation, const char *path);
