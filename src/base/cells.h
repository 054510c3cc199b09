/* Cuts a line of a table into cells, at tabs, spaces, commas or semicolons. Cells may be quoted.
 * Where commas do not separate, they may be decimal commas. */
#pragma once

#include "base/status.h"

enum { CELL_LIMIT = 256 };

typedef struct {
    int count; /* without empty cells at the end */
    char *text[CELL_LIMIT];
    bool has_point; /* one of the numbers read so far had a decimal point */
    bool has_comma; /* or a decimal comma */
} Cells;

/* True for a comment (`#`, `%`, `!` or `//`) and for a line of nothing but separators. */
bool cells_line_is_blank(const char *line);

/* Splits in place. A `#` outside quotes ends the line, unless it opens a spreadsheet's error
 * value or a digit follows it. */
Status cells_split(char *line, Cells *cells);

bool cells_is_number(const Cells *cells, int index);

Status cells_number(Cells *cells, int index, double *value);
