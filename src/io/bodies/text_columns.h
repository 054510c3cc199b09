/* The columns of a text table of bodies: finding them, and reading a row. */
#pragma once

#include "io/text/heading.h"
#include "nbody/particles/bodies.h"

typedef enum {
    FIELD_MASS,
    FIELD_X,
    FIELD_VX = FIELD_X + 3,
    FIELD_ID = FIELD_VX + 3,
    FIELDS
} BodyField;

/* The names of those. */
extern const Schema BODY_SCHEMA;

/* Start it zeroed, and free the heading's prose afterwards. */
typedef struct {
    Heading heading;
    Match match;
    bool speaks_of_bodies;   /* the user names the columns, or a header has more than x, y and z */
    bool is_presumed;        /* nothing names them, so they have the usual order */
    Label labels[FIELD_ID];  /* with the units that the user or the header states */
    double scales[FIELD_ID]; /* that bring y and z to the unit of x, and so for velocities */
    bool has_first_id;       /* by which to notice the first body if it comes again */
    uint64_t first_id;
    double first_mass;
} Columns;

/* Reads past titles and the header, and leaves the reader before the rows. */
Status text_columns_find(TextReader *reader, const TableOptions *options, Columns *columns);

/* Of a field that is no id. */
Dimension text_columns_dimension(BodyField field);

/* Reads a row's numbers as they stand. */
Status text_columns_parse(const Columns *columns, const char *line, double values[FIELD_ID]);

/* Reads and checks a row as body `i` of the run. */
Status text_columns_read(const Columns *columns, const char *line, Bodies *bodies, int64_t i);
