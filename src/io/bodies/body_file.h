/* Files of bodies, in any format that is recognised by its content. Each rank reads only the
 * bodies that it asks for. */
#pragma once

#include "comm/world.h"
#include "io/bodies/body_header.h"
#include "io/text/table_options.h"
#include "nbody/particles/bodies.h"

typedef struct BodyFormat BodyFormat;

typedef struct {
    double length;
    double velocity;
    double mass;
} Scales;

#define UNSCALED ((Scales){1, 1, 1})

static inline bool scales_are_same(Scales a, Scales b)
{
    return a.length == b.length && a.velocity == b.velocity && a.mass == b.mass;
}

/* What G must be multiplied by, for the orbits to stay the same. */
static inline double scales_of_gravity(Scales scales)
{
    return scales.length * scales.velocity * scales.velocity / scales.mass;
}

/* What the user says of a file. */
typedef struct {
    TableOptions table;
    int units; /* a UnitsKind; -1 for the file's own */
    int types; /* a bit for each type to read; 0 for all */
} BodyReading;

static inline bool body_reading_takes(const BodyReading *reading, int type)
{
    return !reading->types || (reading->types >> type & 1);
}

/* What a run must settle before it may trust the header. Zeroed, there is nothing. */
typedef struct {
    bool states_no_units;   /* the header has the format's usual ones */
    bool lacks_factors;     /* if it is cosmological, it still has no h, and peculiar velocities */
    bool box_may_be_stale;  /* it gives a side, but does not say that it is periodic */
    bool box_is_oblong;     /* and is not in the header */
    bool softening_varies;  /* within a type, and so is not in the header */
    double softening_until; /* the scale factor from which it is physical, not comoving; or 0 */
} Caveats;

typedef struct {
    BodyReading reading;
    Path path; /* of the first file, if there are several */
    const char *format_name;
    BodyHeader header; /* of the types that are read */
    BodyHeader stored; /* as the format gave it */
    Caveats caveats;
    int64_t chunk_bodies; /* reading fewer at a time is no quicker; 0 if it always is */
    Scales scales;        /* by which its numbers are multiplied, to have the header's units */
    double seam[3];       /* if above 0, a coordinate past it is then moved down by the box */
    bool may_be_matrix;   /* if it is refused: nothing in it speaks of bodies */
    const BodyFormat *format;
    void *state; /* the format's */
} BodyFile;

struct BodyFormat {
    bool (*recognise)(const unsigned char *head, size_t bytes);

    /* Collective. Fills in the header and the name, having checked all counts. With
     * softens_by_type it need only give the types' lengths, and NaN for a type without one. */
    Status (*open)(World *world, BodyFile *file);

    /* Fills in the bodies of bodies->range. */
    Status (*read)(const BodyFile *file, Bodies *bodies);

    /* Frees the state, also after a failure. May be NULL. */
    void (*close)(BodyFile *file);

    /* Looks further than `recognise` can, on one rank. May be NULL. */
    bool (*confirm)(const char *path);
};

extern const BodyFormat SNAPSHOT_FORMAT;
extern const BodyFormat CHECKPOINT_FORMAT; /* its state is the Checkpoint */
extern const BodyFormat GADGET_FORMAT;
extern const BodyFormat GADGET_HDF5_FORMAT;
extern const BodyFormat TIPSY_FORMAT;
extern const BodyFormat TEXT_FORMAT;

/* Collective. Call body_file_close afterwards, also if this fails. */
Status body_file_open(World *world, const char *path, const BodyReading *reading, BodyFile *file);
void body_file_close(BodyFile *file);

/* Collective. Reads and checks bodies->range, which may differ on each rank or be empty. If any
 * rank finds an id missing, all bodies are numbered from 1. */
Status body_file_read(World *world, const BodyFile *file, Bodies *bodies);

/* The same without the other ranks, and so without the numbering. */
Status body_file_read_alone(const BodyFile *file, Bodies *bodies);

/* Multiplies the bodies, the box and the softening by these too. */
void body_file_rescale(BodyFile *file, Scales scales);
