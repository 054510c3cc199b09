/* Tells numbers that only label columns or rows, as pandas writes them, from data.
 *
 * The evidence is their spelling: a writer that gives 4.0 for a value gives 4 only for a label.
 * Each function leaves the reader where it stood. */
#pragma once

#include "io/text/table.h"

typedef enum { VERDICT_DATA, VERDICT_LABELS, VERDICT_IN_DOUBT } Verdict;

/* Of some cells, in their order. */
typedef struct {
    int64_t count;
    int64_t numbers;
    int64_t words;
    int64_t quoted;
    int64_t bare;   /* numbers of digits alone */
    int64_t padded; /* others that end in a needless zero or point, as 4.0 and 0.50 */
    double first;
    double last;
    bool skips;        /* a number is not one more than the last */
    bool falls;        /* or is not above it */
    bool follows_word; /* a number does */
} Spelling;

/* Of the rows ahead. */
typedef struct {
    Spelling first_column;
    Spelling others;
    bool repeats;   /* a cell of the first column is that of the row before */
    int64_t filled; /* the most of any row */
} Numbering;

Status text_numbering_survey(TextReader *reader, const Dialect *dialect, Numbering *numbering);

/* The same, as if so many columns were not there. */
Status text_numbering_survey_after(TextReader *reader, const Dialect *dialect, int columns,
                                   Numbering *numbering);

/* Such as "id" and "index". */
bool text_numbering_names_index(const char *name);

/* Bare numbers that go up by one from 0 or 1. */
bool text_numbering_counts(const Spelling *spelling);

Verdict text_numbering_judge_column(const Numbering *numbering);

/* For a first column that is no data, and has this name: notes whether it holds names. */
Status text_numbering_find_names(TextReader *reader, const char *name, TextTable *table);

/* What a line of numbers is if it is data. The quantities of a body never count up from 0 by
 * chance, but a row of a matrix may. Below a header, only a further level of it is no data: pandas
 * leaves its corner empty, or repeats the names above it. */
typedef enum { ROW_OF_QUANTITIES, ROW_OF_MATRIX, ROW_BELOW_HEADER, ROW_BELOW_REPEATS } RowKind;

/* Of the next line, which has numbers. */
Status text_numbering_judge_line(TextReader *reader, const Dialect *dialect, RowKind kind,
                                 Verdict *verdict);

/* The refusal of such a line that is in doubt. */
__attribute__((returns_nonnull)) Status text_numbering_doubt(void);
