/* The two factors as the user names them: files, or random:MxN. */
#pragma once

#include "dense/tiling.h"
#include "driver/matmul/settings.h"
#include "io/matrices/matrix_file.h"

/* What a checkpoint keeps of them. */
typedef struct {
    Extents size;
    int64_t is_random[2];
    int64_t gives_vector; /* one has a single dimension: as in NumPy, A is then a row */
} Problem;

/* Collective. Refuses shapes that do not fit. A random factor's file has only its sizes. Close both
 * files afterwards, also if this fails. */
Status factors_open(World *world, const MatmulSettings *settings, MatrixFile files[2],
                    Problem *problem);
