/* A matter power spectrum, as a table of P(k). */
#pragma once

#include "base/sizes.h"

typedef struct {
    double wave; /* k */
    double power;
    int64_t modes; /* 0 in a table that was read */
} PowerRow;

/* k rises from row to row. */
typedef struct {
    PowerRow *rows;
    int64_t count;
} PowerTable;

bool power_table_covers(const PowerTable *table, double least, double most);

/* Zero outside the table. */
double power_table_at(const PowerTable *table, double wave);
