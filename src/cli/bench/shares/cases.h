/* The runs that bench shares times: a row for each kind of work, in up to three sizes. */
#pragma once

#include "cli/bench/children/child.h"

/* A small problem's step on eight shares is about as long as a large one's on eight GPUs. The tiny
 * ones suit a CPU. */
typedef enum { SIZE_LARGE, SIZE_SMALL, SIZE_TINY, SIZE_COUNT } CaseSize;

enum { ROW_COUNT = 6 };

/* Each ends with NULL. */
extern const char *const CASE_SIZE_NAMES[SIZE_COUNT + 1];
extern const char *const CASE_ROW_NAMES[ROW_COUNT + 1];

typedef struct {
    int row;
    CaseSize size;
} Case;

/* Such as "256^3"; NULL if the row lacks that size. */
const char *case_problem(Case which);

/* The command and its options, for a run that writes no results. */
void case_add_arguments(Case which, Arguments *words);
