/* What stands above the rows of a table with named columns: titles, comments, the header, units. */
#pragma once

#include "io/text/schema.h"
#include "io/text/table.h"
#include "io/text/table_options.h"

/* What the reader's user says. */
typedef struct {
    int width;        /* 0 to leave it to the table */
    int header;       /* ANSWER_YES if the first line of numbers is one, unless there is another */
    bool has_no_zero; /* so that a line which counts from 0 is never a row */
} HeadingHints;

/* It is large, so allocate it. Start it zeroed, and free the prose afterwards. */
typedef struct {
    TextTable table;
    Labels labels;      /* one for each column, or none */
    int label_columns;  /* 1 if the first column only labels the rows */
    int64_t first_line; /* of the rows */
    char *prose;        /* the lines that are no rows, as they stand */
    int64_t prose_bytes;
    int64_t prose_capacity;
} Heading;

/* Finds the separator, the width and the labels, and leaves the reader before the rows. `what` they
 * hold is for messages. */
Status text_heading_read(TextReader *reader, const Schema *schema, HeadingHints hints,
                         const char *what, Heading *heading);

/* For a comment below the first row. */
Status text_heading_add_prose(Heading *heading, const char *line);

/* Then, once the caller has found its columns, completes the table. */
Status text_heading_complete(TextReader *reader, const Schema *schema, const Match *match,
                             Heading *heading);

/* Puts the file and the header's line, or the first row's, before a failed status. */
Status text_heading_at(const TextReader *reader, const Heading *heading, Status status);
