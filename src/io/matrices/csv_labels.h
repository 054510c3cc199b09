/* Whether the first columns of a matrix in a text table only label its rows. */
#pragma once

#include "io/text/numbering.h"
#include "io/text/table_options.h"

enum { MOST_LEVELS = 8 }; /* of labels that have names */

/* The last line above the rows that may be their header. */
typedef struct {
    int64_t line; /* 0 if there is none */
    Outline outline;
    bool is_comment;
    bool is_one_word;
    int64_t unnamed;               /* how many of its first cells have no name */
    bool names_index[MOST_LEVELS]; /* of each first cell: it is a usual name for labels */
    int last_index;                /* from 0, the last cell with such a name */
    bool first_differs;            /* in length from all other names, as in "node,a,b,c" */
    bool repeats;                  /* a name, as the upper level of a header does */
    bool names_entries;            /* as "row,col,value" does */
    bool ends_in_summary;          /* of two or more columns before it */
    bool is_sure;                  /* it has numbers, and was judged or declared a header */
} LineAbove;

LineAbove csv_line_above(const Dialect *dialect, const char *text, int64_t line, bool is_comment);

/* Whether it has a cell for each column of the row. A title that a spreadsheet padded has not. */
bool csv_header_fits(const LineAbove *above, Outline row);

/* Whether it is one cell short, as R's header is above labels. */
bool csv_header_is_short(const LineAbove *above, Outline row);

typedef struct {
    int columns;
    bool is_in_doubt; /* but for the user's answer */
} CsvLabels;

/* The reader stands before the rows, and stays there. The user's answer is about the column that
 * is in doubt or else the first. Without one, such a column is refused. */
Status csv_count_labels(TextReader *reader, const Dialect *dialect, const LineAbove *above,
                        Outline row, const TableOptions *options, CsvLabels *labels);
