/* The names and units of a table's columns, in the ways that programs write them. */
#pragma once

#include "io/text/cells.h"
#include "io/text/unit_text.h"

enum { LABEL_BYTES = 96 };

typedef struct {
    char name[LABEL_BYTES];
    char unit[LABEL_BYTES]; /* from its brackets, or from elsewhere in the heading */
} Label;

typedef struct {
    int count; /* without empty ones at the end; only the first CELL_LIMIT are kept */
    int cells; /* with them */
    int64_t line;
    int first_number; /* of a numbered list */
    bool opens_quoted;
    bool opens_blank;
    Label at[CELL_LIMIT];
} Labels;

/* Of a header. Between blanks, a unit in brackets stays with its name. */
void labels_split_names(const Dialect *dialect, const char *line, Labels *labels);

/* Of a row of units, which become the labels' units. */
void labels_split_units(const Dialect *dialect, const char *line, Labels *labels);

/* Adds to a list that has one column on each line, as in "3 y [pc]" or "Column 3: y", if the text
 * goes on with it. Start with no cells. */
void labels_add_numbered(const char *text, Labels *list);

/* Of one such line alone: its label, or none. Returns its number. */
long labels_split_numbered(const char *text, Labels *labels);

/* As labels_add_numbered, for the columns that astropy's ECSV describes, from the text of a
 * comment. */
void labels_add_ecsv(const char *text, Labels *list);

/* From 1, the first column that has one of these names, which end in NULL; else 0. */
int labels_find(const Labels *labels, const char *const *names);

/* Names such as R's V1, V2, ..., which say nothing. */
bool labels_are_generic(const Labels *labels);

/* The label's unit, or else one of that dimension that ends its name, as in "x_pc"; else "".
 * `stem` becomes the length of the name without it. */
const char *label_unit(const Label *label, Dimension dimension, int *stem);
