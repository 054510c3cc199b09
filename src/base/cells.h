/* Cuts a line of a table into cells, at tabs, spaces, commas or semicolons. Cells may be quoted.
 * Where commas do not separate, they may be decimal commas. */
#pragma once

#include "base/status.h"

#include <stdint.h>

/* True for a comment (`#`, `%`, `!` or `//`) and for a line of nothing but separators. */
bool cells_line_is_blank(const char *line);

/* A blank line that has cells: a row of missing values looks the same. */
bool cells_line_is_hollow(const char *line);

/* A number, with a decimal point or a decimal comma. */
bool cells_parse(const char *text, double *value);

/* Goes along a line of any length, and cuts it in place. A `#` outside quotes ends the line, unless
 * it opens a spreadsheet's error value or a digit follows it. */
typedef struct {
    char *rest;
    const char *separators;
    int64_t taken;
    bool has_point; /* one of the numbers read so far had a decimal point */
    bool has_comma; /* or a decimal comma */
} CellWalk;

CellWalk cells_walk(char *line);

/* NULL after the last cell. */
Status cells_next(CellWalk *walk, char **cell);

/* Of the cell that was taken last. */
Status cells_walk_number(CellWalk *walk, const char *cell, double *value);

enum { CELL_LIMIT = 256 };

/* All the cells of a short line. */
typedef struct {
    int count; /* without empty cells at the end */
    char *text[CELL_LIMIT];
    CellWalk walk;
} Cells;

Status cells_split(char *line, Cells *cells);

/* For a line that should hold one number: a comma between digits does not separate. */
Status cells_split_single(char *line, Cells *cells);

bool cells_is_number(const Cells *cells, int index);
Status cells_number(Cells *cells, int index, double *value);
