/* A benchmark's rows are JSON objects, and its table is a view of them. */
#pragma once

#include "cli/bench/timing.h"
#include "io/json.h"

typedef enum {
    AS_TEXT,
    AS_COUNT,
    AS_SECONDS,
    AS_PERCENT,
    AS_RATIO,
    AS_GIGA,
    AS_RATE, /* in 10^9, to three digits */
    AS_TERA,
    AS_POWER_OF_TEN
} Style;

typedef struct {
    const char *key; /* NULL ends a table */
    const char *heading;
    Style style;
} Column;

/* Adds a row with `case`, `seconds`, `spread` and `repeats`. The list owns it. */
json_t *table_add_row(json_t *rows, const char *name, Measurement time);

void table_set(json_t *row, const char *key, double value);
double table_get(const json_t *row, const char *key);

/* The rows from `first` on, to standard output. A column that none of them has is left out. */
void table_print(const Column *columns, const json_t *rows, size_t first);
