#include "dense/blocks.h"

#include "kernels/dense/matrix_math.h"
#include "kernels/dense/table.h"

MatrixBlock blocks_describe(const Tiling *tiling, Precision precision, MatrixRole which, int rank)
{
    Window own = tiling_window(tiling, which, rank);
    return (MatrixBlock){
        precision, tiling_rows(tiling, which).elements, tiling_columns(tiling, which).elements,
        own,       matrix_stride(own.columns.count),    NULL};
}

static void take_blocks(Memory *memory, int rank, Blocks *blocks)
{
    for (MatrixRole which = MATRIX_A; which < MATRICES; which++) {
        MatrixBlock *block = &blocks->of[which];
        *block = blocks_describe(&blocks->tiling, blocks->precision, which, rank);
        memory_take_zeroed(memory, matrix_block_size(block), 1, &block->data);
    }
}

void blocks_count_memory(Memory *counter, const Tiling *tiling, Precision precision)
{
    take_blocks(counter, 0, &(Blocks){.precision = precision, .tiling = *tiling});
}

Status blocks_create(Runtime *runtime, const Tiling *tiling, Precision precision, Blocks *blocks)
{
    *blocks =
        (Blocks){runtime, .memory.runtime = runtime, .precision = precision, .tiling = *tiling};
    take_blocks(&blocks->memory, runtime->world->rank, blocks);
    return memory_check(&blocks->memory);
}

void blocks_destroy(Blocks *blocks)
{
    memory_release(&blocks->memory);
    *blocks = (Blocks){0};
}

View blocks_view(const Blocks *blocks, MatrixRole which)
{
    return matrix_block_view(&blocks->of[which], blocks->of[which].own);
}

Status blocks_fill_random(Blocks *blocks, MatrixRole which, int64_t seed)
{
    Runtime *runtime = blocks->runtime;
    Window own = blocks->of[which].own;
    MatrixRandom random = {entry_key(seed, which), own.rows.first, own.columns.first,
                           blocks_view(blocks, which)};
    return dense_kernels(runtime->device)
        .matrix_random[blocks->precision](runtime->compute, &random);
}

static Status sum_hashes(const Blocks *blocks, int64_t *sum, uint64_t *checksum)
{
    Runtime *runtime = blocks->runtime;
    Window own = blocks->of[MATRIX_C].own;
    MatrixChecksum hashes = {own.rows.first, own.columns.first, blocks_view(blocks, MATRIX_C), sum};
    TRY(dense_kernels(runtime->device)
            .matrix_checksum[blocks->precision](runtime->compute, &hashes));
    return stream_copy(runtime->compute, checksum, sum, sizeof *sum);
}

Status blocks_checksum(const Blocks *blocks, uint64_t *checksum)
{
    int64_t *sum = NULL;
    Memory memory = {.runtime = blocks->runtime};
    memory_take_zeroed(&memory, 1, sizeof *sum, &sum);
    Status status = memory_check(&memory);
    status = runtime_drain(blocks->runtime, status ? status : sum_hashes(blocks, sum, checksum));
    memory_release(&memory);
    return status;
}
