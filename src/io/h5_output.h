/* How every HDF5 file is written. A full disk can look like success through MPI-IO, so the room is
 * reserved first, and the draft is synced and read back before it gets its name. */
#pragma once

#include "io/h5.h"

typedef struct {
    const char *path;
    const char *previous; /* for the file that has the name now; NULL to replace it */
    double bytes;         /* roughly */
    bool sealed;          /* see seal.h */

    /* Makes the h5_write calls. It is called twice: to write, and to check. */
    void (*fill)(H5File *file, const void *contents);
    const void *contents;
} H5Output;

/* Collective. After a failure the folder is as it was. */
Status h5_output(World *world, const H5Output *output);
