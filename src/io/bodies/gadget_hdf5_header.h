/* What the HDF5 files of GADGET, AREPO, GIZMO and SWIFT say of their time, box, cosmology, units
 * and softening, each under its own names. For this folder only. */
#pragma once

#include "io/bodies/body_file.h"
#include "io/hdf5/h5.h"
#include "io/text/spelling.h"

typedef enum { POSITIONS, VELOCITIES, MASSES, IDS, QUANTITIES } Quantity;

/* A stored number times cgs a^a_power h^h_power is the physical value. NaN where not stated. */
typedef struct {
    double cgs;
    double a_power;
    double h_power;
} Scaling;

/* What the reader finds besides the header. */
typedef struct {
    bool is_swift;
    Scaling of_datasets[IDS]; /* as the datasets' own attributes have it */
    bool has_known_unit;      /* as text, on a dataset */
    bool has_unknown_unit;
    Scales scales; /* from the file's numbers to the header's units */
    Caveats caveats;
} Dialect;

/* The first of the attributes that any group of settings has; else NaN. */
double gadget_hdf5_find(H5File *file, const char *const *names);

#define FIND(file, ...) gadget_hdf5_find(file, WORDS(__VA_ARGS__))

/* For a type of which the header counts none. Refuses a group that has some all the same. */
void gadget_hdf5_check_no_bodies(H5File *file, int type);

/* The steps of reading one file, in their order. */

Dialect gadget_hdf5_dialect(H5File *file);

/* For each dataset that is read. Refuses one that contradicts an earlier one. */
void gadget_hdf5_note_scaling(H5File *file, const char *dataset, Quantity quantity,
                              Dialect *dialect);

/* The time, the box and the cosmology, in the file's own numbers. Returns whether the file is
 * cosmological. */
bool gadget_hdf5_read_header(H5File *file, BodyHeader *header, Dialect *dialect);

/* The softening of each type, in the file's own numbers. */
void gadget_hdf5_read_softening(H5File *file, bool is_cosmological, BodyHeader *header,
                                Dialect *dialect);

/* Finds the units, G and the scales, and converts the header. `wanted` is as in a BodyReading. */
void gadget_hdf5_resolve_units(H5File *file, bool is_cosmological, int wanted, BodyHeader *header,
                               Dialect *dialect);
