/* How every HDF5 file is written.
 *
 * One rank lays the draft out, alone, because ranks that write HDF5's own records together hang if
 * one of them fails. It reserves the room. All ranks then write their rows. A full disk can look
 * like success through MPI-IO, so the draft is synced and read back before it gets its name. */
#pragma once

#include "io/hdf5/h5.h"

typedef struct {
    const char *path;
    const char *previous; /* for the file that has the name now; NULL to replace it */
    bool sealed;          /* see seal.h */

    /* Makes the h5_write calls. It is called once for each pass. */
    void (*fill)(H5File *file, const void *contents);
    const void *contents;

    bool is_new; /* see replace.h for these two */
    const char *receipts;
} H5Output;

/* Collective. After a failure the folder is as it was. */
Status h5_output(World *world, const H5Output *output);
