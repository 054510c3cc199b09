/* The rows of a text table: finding their dialect, and holding each to it.
 *
 * All that is decided here comes from the file's first rows, which every rank reads alike. Nothing
 * is collective, and each function leaves the reader where it stood. */
#pragma once

#include "io/text/cells.h"
#include "io/text/scanner.h"

typedef struct {
    Dialect dialect;
    int64_t cells; /* of a row, with the empty ones after a last separator */
    bool has_header;
    bool is_unused[CELL_LIMIT]; /* of each column; any further ones are used */
    bool has_unused;
    bool is_numbered;       /* the rows' labels are numbers, and so a word marks a summary */
    int epoch_column;       /* from 1, of a time that all rows must share; else 0 */
    char epoch[CELL_BYTES]; /* its cell in the first row */
} TextTable;

typedef void SampleVisit(void *context, LineKind kind, const char *line);

/* Visits the next lines, up to a thousand rows or fewer long ones. */
Status text_table_sample(TextReader *reader, const Dialect *dialect, SampleVisit *visit,
                         void *context);

void text_table_skip_column(TextTable *table, int column);

static inline bool text_table_uses(const TextTable *table, int64_t column)
{
    return column < table->dialect.width && (column >= CELL_LIMIT || !table->is_unused[column]);
}

/* From the first row on, once the columns are known: finds the cells of a row and the decimal mark.
 * Refuses numbers that leave the mark in doubt. */
Status text_table_complete(TextReader *reader, TextTable *table);

/* As "Total" does. */
bool text_table_names_summary(const char *name);

typedef Status CellVisit(void *context, const CellWalk *walk);

/* Visits the cells of the columns that are used. Refuses a row with another number of cells. */
Status text_table_read_row(const TextTable *table, const char *line, CellVisit *visit,
                           void *context);
