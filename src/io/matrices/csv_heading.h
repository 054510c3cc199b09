/* What stands above and beside the numbers of a matrix in a text table. */
#pragma once

#include "io/text/table.h"
#include "io/text/table_options.h"

/* What --header and --row-labels answer. */
typedef enum { QUESTION_HEADER, QUESTION_LABELS, QUESTIONS } Question;

/* Start it zeroed. */
typedef struct {
    TextTable table;
    int label_columns;       /* the first so many name the rows, and are no data */
    int64_t stated_rows;     /* by Octave's comments; else 0 */
    int64_t last_line;       /* of the titles and the header, if they are no comments; else 0 */
    bool blanks_are_cells;   /* an empty line among the rows is a missing value of the one column */
    char header[CELL_BYTES]; /* the start of one that only its spelling told from a row; else empty
                              */
    bool asks[QUESTIONS];    /* after a refusal: the answer that it lacked */
} CsvHeading;

/* As text_open, for the long lines of a matrix. */
Status csv_open_text(const char *path, TextReader *reader);

/* Reads past titles and the header, and leaves the reader before the first row. */
Status csv_heading_read(TextReader *reader, const TableOptions *options, CsvHeading *heading);

/* The refusal of a line whose cells are all empty. */
__attribute__((returns_nonnull)) Status csv_heading_hollow(void);
