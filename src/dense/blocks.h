/* This rank's blocks of A, B and C, on its device. block_transfer.h fills and fetches them. Nothing
 * here is collective. */
#pragma once

#include "dense/matrix_block.h"
#include "dense/tiling.h"
#include "runtime/memory.h"

/* It must not move. */
typedef struct {
    Runtime *runtime;
    Memory memory;
    Precision precision;
    Tiling tiling;
    MatrixBlock of[MATRICES];
} Blocks;

/* A rank's block, without memory. */
MatrixBlock blocks_describe(const Tiling *tiling, Precision precision, MatrixRole which, int rank);

/* All zeros. Call blocks_destroy afterwards, also if this fails. */
Status blocks_create(Runtime *runtime, const Tiling *tiling, Precision precision, Blocks *blocks);
void blocks_destroy(Blocks *blocks);

/* On rank 0, which has the most. */
void blocks_count_memory(Memory *counter, const Tiling *tiling, Precision precision);

View blocks_view(const Blocks *blocks, MatrixRole which);

Status blocks_fill_random(Blocks *blocks, MatrixRole which, int64_t seed);

/* This rank's part of the checksum of C. */
Status blocks_checksum(const Blocks *blocks, uint64_t *checksum);
