/* Bodies in one file, or in a set as GADGET and its descendants write them: `name.0`, `name.1`...
 * or `name.0.hdf5`, `name.1.hdf5`...
 *
 * Bodies are ordered by type, then by file. The totals in the headers are often wrong, so only
 * each file's own counts say what is read. The ranks share the work of scanning the files. */
#pragma once

#include "io/bodies/body_file.h"

/* Opens each format's own description of a file. */
typedef struct {
    BodyHeader header; /* with this file's bodies of each type */
    int64_t files;     /* in the set; 0 if the header does not say */
    double held;       /* bodies in this file, of the types that are not read too */
    double total;      /* the same in the set; 0 if the header's totals cannot be believed */
} SetPart;

/* Sets `held` and `total` from the header's counts of each type. */
void file_set_note_totals(const double *held, const double *totals, int types, SetPart *part);

/* Some of a file's bodies of one type, and where they go. */
typedef struct {
    int type;
    Range rows; /* among the file's bodies of that type */
    int64_t at; /* in the Bodies, from their start */
} SetRun;

/* Neither function names the file in its errors. */
typedef struct {
    size_t part_bytes;
    /* The part is zeroed, but for a blank header. */
    Status (*scan)(const char *path, const BodyReading *reading, void *part);
    Status (*read)(const char *path, const void *part, SetRun run, Bodies *bodies);
} SetFormat;

/* The file that `name` stands for: itself, or the first of a set with that stem. */
Status file_set_find_first(const char *name, Path first);

/* These three serve a BodyFormat. The header is that of the leading part, with the counts of all.
 */
Status file_set_open(World *world, const SetFormat *format, BodyFile *file);
Status file_set_read(const BodyFile *file, Bodies *bodies);
void file_set_close(BodyFile *file);

/* What `scan` made of a file of an open set; NULL past the last. */
const void *file_set_part(const BodyFile *file, int64_t index);

/* The first part that has bodies, or else the last. */
const void *file_set_leading_part(const BodyFile *file);

/* Gives a run the one mass of its type. */
void file_set_fill_mass(SetRun run, double mass, Bodies *bodies);
