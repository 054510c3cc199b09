/* Snapshots, in GADGET's HDF5 layout; docs/reference/formats.md describes it. They are read back
 * through body_file.h. */
#pragma once

#include "comm/world.h"
#include "io/bodies/body_header.h"
#include "nbody/particles/bodies.h"

typedef struct {
    bool single;      /* vectors and potentials as float32 */
    bool with_forces; /* Acceleration and Potential too */
} SnapshotStyle;

/* About the size of the file. */
double snapshot_bytes(int64_t bodies, SnapshotStyle style);

typedef struct {
    BodyHeader header;
    Bodies bodies; /* all ranks' runs together are the header's */
    SnapshotStyle style;
    double growth; /* of linear perturbations, if it is comoving */
} Snapshot;

/* Collective. The file appears under its name only when it is complete. */
Status snapshot_write(World *world, const char *path, const Snapshot *snapshot);
