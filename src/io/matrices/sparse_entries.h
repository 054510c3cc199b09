/* Turns sparse arrays into entries; see sparse_arrays.h. These are a MatrixFormat's functions. */
#pragma once

#include "io/matrices/matrix_file.h"

/* A rank reads the compressed lines that cross its window, but all coordinates or diagonals. */
Status sparse_entries_scan(World *world, const MatrixFile *file, const MatrixScan *scan);

/* A rank reads an even part of what is stored. */
Status sparse_entries_deal(World *world, const MatrixFile *file, const MatrixScan *scan);
