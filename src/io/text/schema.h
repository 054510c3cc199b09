/* The columns that a reader wants of a table, and finding them among its labels. */
#pragma once

#include "io/text/labels.h"

enum { MOST_WANTED = 8 };

typedef struct {
    const char *names[6]; /* in any letter case; messages give the first */
    Dimension dimension;
    bool follows_case; /* of the one before, where two labels differ only so: z and Z */
} Wanted;

typedef struct {
    int count;
    int telling; /* so many of the names make a line a header */
    Wanted wanted[MOST_WANTED];
} Schema;

typedef struct {
    int of[MOST_WANTED]; /* the column of each, or -1 */
    int named;
    int repeated; /* one that two labels name equally well, or -1 */
} Match;

Match schema_match(const Schema *schema, const Labels *labels);

/* Which of the wanted is in that column, or -1. */
int schema_wanted_in(const Schema *schema, const Match *match, int column);
