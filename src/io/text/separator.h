/* What separates the cells of a text table. */
#pragma once

#include "io/text/cells.h"
#include "io/text/scanner.h"

/* Of the commonest lines with numbers. */
typedef struct {
    int64_t cells;
    int64_t filled; /* the most of any of them */
} RowShape;

/* Judges by the lines ahead, and leaves the reader where it stood. Tabs that are doubled alike in
 * every row, with no header to tell, line the columns up if `tabs_may_align`, and else enclose
 * empty cells. */
Status text_separator_find(TextReader *reader, bool tabs_may_align, char *separator,
                           RowShape *shape);
