/* This rank's blocks of A, B and C, on its device. */
#pragma once

#include "dense/matrix_block.h"
#include "dense/tiling.h"
#include "runtime/runtime.h"

typedef struct {
    Runtime *runtime;
    Precision precision;
    Tiling tiling;
    MatrixBlock of[MATRICES];
} Blocks;

/* A rank's block, without memory. */
MatrixBlock blocks_describe(const Tiling *tiling, Precision precision, Which which, int rank);

/* All zeros. Call blocks_destroy afterwards, also if this fails. */
Status blocks_create(Runtime *runtime, const Tiling *tiling, Precision precision, Blocks *blocks);
void blocks_destroy(Blocks *blocks);

View blocks_view(const Blocks *blocks, Which which);

Status blocks_fill_random(Blocks *blocks, Which which, int64_t seed);

/* This rank's part of the checksum of C. */
Status blocks_checksum(const Blocks *blocks, uint64_t *checksum);

/* Collective. Each rank has `width` integers for each line in `own`, a part of `all`. They are
 * reduced, with zeros from the ranks that lack a line, and the lines in `wanted` go to `reduced`,
 * which may be `values` itself if the two ranges are equal. */
typedef struct {
    Range all;
    int64_t width;
    Range own;
    const int64_t *values;
    Range wanted;
    int64_t *reduced;
} LineReduction;

Status blocks_reduce_lines(World *world, LineReduction lines, Reduction reduction);
