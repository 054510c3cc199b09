/* Cuts the lines of a table into cells, in the one dialect that its file has. */
#pragma once

#include "base/status.h"

#include <stdint.h>

/* The longest cell that is kept whole, and the most columns that have names. */
enum { CELL_BYTES = 512, CELL_LIMIT = 256 };

/* As a separator: any run of spaces and tabs. No text has this character. */
enum { BLANKS = '\r' };

typedef struct {
    char separator;
    char decimal_mark;   /* 0 for either */
    int64_t width;       /* the number of columns; 0 while it is not known */
    bool has_names;      /* in the first column, so that a row may open like a comment */
    bool may_have_names; /* its numbers may be names, so that a line such as "#12,..." is refused */
} Dialect;

/* A hollow line has only empty cells, as has a row of missing values. A rule of dashes is blank. */
typedef enum { LINE_BLANK, LINE_HOLLOW, LINE_COMMENT, LINE_CELLS } LineKind;

/* A comment opens with `#`, `%`, `!` or `//`. */
LineKind cells_line_kind(const Dialect *dialect, const char *line);

/* What follows the comment's marks. */
const char *cells_uncomment(const char *comment);

/* A number, with a decimal point or a decimal comma. */
bool cells_parse(const char *text, double *value);

/* Goes along a line of any length. Cells may be quoted, and a `#` after the last ends the line. */
typedef struct {
    const Dialect *dialect;
    const char *rest;
    const char *fault; /* why the walk stopped short; else NULL */
    int64_t taken;
    int64_t filled; /* the cells taken, less the empty ones at their end */
    bool is_quoted;
    char cell[CELL_BYTES];
} CellWalk;

/* Borrows both. */
CellWalk cells_walk(const Dialect *dialect, const char *line);

/* Takes the next cell, without its quotes and outer blanks. False after the last, or at a fault. */
bool cells_next(CellWalk *walk);

/* Refuses a walk that stopped at a fault. */
Status cells_check(const CellWalk *walk);

/* Of the cell that was taken last. */
Status cells_number(const CellWalk *walk, double *value);

/* The kinds of cells that a line has. */
typedef struct {
    int64_t cells;
    int64_t filled;
    int64_t numbers;
    int64_t slips; /* cells that are meant for numbers but are none, as "NA" and "1.5x" */
    int64_t words;
    int64_t empty_first; /* how many empty cells open the line */
    bool opens_with_number;
    bool opens_quoted;
    bool opens_blank;
    bool has_zero;
    const char *fault;
} Outline;

Outline cells_outline(const Dialect *dialect, const char *line);

/* Neither empty, nor a number, nor meant for one. */
bool cells_is_word(const char *cell);
