#include "dense/blocks.h"

#include "kernels/dense/matrix_math.h"
#include "kernels/dense/table.h"

#include <stdlib.h>

enum { REDUCED_AT_ONCE = 1 << 18 };

MatrixBlock blocks_describe(const Tiling *tiling, Precision precision, Which which, int rank)
{
    Window own = tiling_window(tiling, which, rank);
    return (MatrixBlock){
        precision, tiling_rows(tiling, which).elements, tiling_columns(tiling, which).elements,
        own,       matrix_stride(own.columns.count),    NULL};
}

Status blocks_create(Runtime *runtime, const Tiling *tiling, Precision precision, Blocks *blocks)
{
    *blocks = (Blocks){.runtime = runtime, .precision = precision, .tiling = *tiling};
    for (Which which = MATRIX_A; which < MATRICES; which++) {
        MatrixBlock *block = &blocks->of[which];
        *block = blocks_describe(tiling, precision, which, runtime->world->rank);
        TRY(runtime_allocate_zeroed(runtime, matrix_block_bytes(block), &block->data));
    }
    return OK;
}

void blocks_destroy(Blocks *blocks)
{
    for (Which which = MATRIX_A; blocks->runtime && which < MATRICES; which++) {
        device_release(blocks->runtime->device, blocks->of[which].data);
    }
    *blocks = (Blocks){0};
}

View blocks_view(const Blocks *blocks, Which which)
{
    return matrix_block_view(&blocks->of[which], blocks->of[which].own);
}

Status blocks_fill_random(Blocks *blocks, Which which, int64_t seed)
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
    Status status = runtime_allocate_zeroed(blocks->runtime, sizeof *sum, &sum);
    status = runtime_drain(blocks->runtime, status ? status : sum_hashes(blocks, sum, checksum));
    device_release(blocks->runtime->device, sum);
    return status;
}

static void copy_lines(int64_t *target, Range in_target, const int64_t *source, Range in_source,
                       int64_t width)
{
    Range both = range_overlap(in_target, in_source);
    if (both.count > 0) {
        memcpy(target + (both.first - in_target.first) * width,
               source + (both.first - in_source.first) * width,
               (size_t)(both.count * width) * sizeof *target);
    }
}

Status blocks_reduce_lines(World *world, LineReduction lines, Reduction reduction)
{
    int64_t most = size_min(lines.all.count, size_divide_up(REDUCED_AT_ONCE, lines.width));
    int64_t *values = NULL;
    Status status = world_agree(world, ALLOCATE(values, most * lines.width));
    for (int64_t first = lines.all.first; !status && first < range_end(lines.all); first += most) {
        Range piece = range_overlap(lines.all, (Range){first, most});
        memset(values, 0, (size_t)(piece.count * lines.width) * sizeof *values);
        copy_lines(values, piece, lines.values, lines.own, lines.width);
        status = world_reduce(world, values, (int)(piece.count * lines.width), reduction);
        copy_lines(lines.reduced, lines.wanted, values, piece, lines.width);
    }
    free(values);
    return status;
}
