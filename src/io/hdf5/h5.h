/* A thin layer over HDF5, for this folder only.
 *
 * An H5File keeps the first error and carries on. In a parallel file every rank must make the same
 * calls, so a rank that returned early would leave the others waiting. */
#pragma once

#include "comm/world.h"

#include <hdf5.h>

/* A file is written in several passes over the same calls; see h5_output.h. */
typedef enum {
    H5_READING,
    H5_LAYING_OUT,      /* creates groups, attributes, and datasets without their values */
    H5_CHECKING_LAYOUT, /* compares the attributes, and the datasets' shapes */
    H5_WRITING,         /* writes the datasets' values */
    H5_CHECKING,        /* compares those */
} H5Mode;

typedef struct {
    hid_t id;
    H5Mode mode;
    Status status;
    World *world;   /* in the two passes that all ranks make together */
    int descriptor; /* of the same file, in those passes */
} H5File;

bool h5_recognise(const unsigned char *head, size_t bytes);

/* In a mode that reads or checks. */
Status h5_open(H5Mode mode, const char *path, H5File *file);
Status h5_create(const char *path, int64_t user_block_bytes, H5File *file);

/* Collective, and so is every later call on the file. Afterwards all ranks have it, or none. */
Status h5_open_to_write(World *world, const char *path, H5File *file);

/* The same, to check what they have written. */
Status h5_open_to_check(World *world, const char *path, H5File *file);

/* Returns the first error. Errors in reading are the input's; in writing, the disk's. */
Status h5_close(H5File *file);

/* Passes a call's result through, and keeps the error if it is the first. */
hid_t h5_checked(H5File *file, hid_t result, const char *what);
void h5_refuse(H5File *file, Status status);
void h5_refuse_as_changed(H5File *file, const char *what);
void h5_compare(H5File *file, const char *what, const void *found, const void *written,
                size_t bytes);
hid_t h5_timeless_properties(H5File *file, hid_t kind);

bool h5_has(const H5File *file, const char *name);
bool h5_has_attribute(const H5File *file, const char *group, const char *name);
void h5_create_group(H5File *file, const char *name);

/* A count of 0 writes a scalar. */
void h5_write_attribute(H5File *file, const char *group, const char *name, hid_t type, int count,
                        const void *values);
void h5_write_text(H5File *file, const char *group, const char *name, const char *text);

/* The attribute must have exactly `count` values. */
void h5_read_attribute(H5File *file, const char *group, const char *name, hid_t type, int count,
                       void *values);
void h5_read_text(H5File *file, const char *group, const char *name, char *text, size_t bytes);

/* Of slabwise's own formats, in the group Slabwise. One above `newest` is refused. */
void h5_write_version(H5File *file, int version);
Status h5_check_version(H5File *file, int newest);
