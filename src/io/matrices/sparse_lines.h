/* Where the lines of a compressed matrix lie among its indices; see sparse_arrays.h. */
#pragma once

#include "io/matrices/array_cursor.h"

/* Collective. Each rank checks one part of the major array, and all learn the parts' starts. */
Status sparse_lines_index(World *world, const MatrixFile *file);

/* `major` reads the major array. Refuses a length that cannot be. */
Status sparse_lines_length(const SparseArrays *arrays, ArrayCursor *major, int64_t line,
                           int64_t *length);

typedef struct {
    int64_t line;
    int64_t start; /* its first index */
} LineStart;

/* A line at which to begin, such that all before it lie before `line` or end by `index`. */
LineStart sparse_lines_find(const MatrixFile *file, int64_t line, int64_t index);
