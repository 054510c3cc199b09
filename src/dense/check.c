#include "dense/check.h"

#include "base/quantity.h"
#include "kernels/dense/matrix_math.h"
#include "kernels/dense/table.h"

#include <float.h>
#include <stdlib.h>

/* By Hoeffding's inequality, a row of good entries exceeds this many bounds once in 4e13. */
static const double ALLOWANCE = 8;

/* Below this the check sees its own rounding, which depends on the grid. */
static const double RESOLUTION = 0x1p-80;

static const uint64_t SIGNS_KEY = 0x5157;

enum { DEPTH_AT_ONCE = 1 << 16, FOLD_WORDS = sizeof(Fold) / sizeof(int64_t) };

double check_device_bytes(const Tiling *tiling)
{
    Window own = tiling_window(tiling, MATRIX_C, 0);
    int64_t lines =
        own.rows.count + own.columns.count + size_min(tiling->size.depth, DEPTH_AT_ONCE);
    return (double)lines * sizeof(Fold);
}

double check_host_bytes(const Tiling *tiling)
{
    return (4 + 2 * tiling->grid_columns) * check_device_bytes(tiling);
}

/* A window of one matrix, times a vector. */
typedef struct {
    const Blocks *blocks;
    Which which;
    Window window;
    const Fold *weights; /* for the block's columns in it */
    Range wanted;
    Fold *result; /* for the wanted rows; added to */

    Fold *on_device;
    Fold *own;      /* for the block's rows */
    Fold *parts[2]; /* one from each column of the grid: for those rows, and for the wanted */
} Folding;

static Status fold_block(Folding *folding)
{
    Runtime *runtime = folding->blocks->runtime;
    View view = matrix_block_view(&folding->blocks->of[folding->which], folding->window);
    int64_t across = folding->blocks->tiling.grid_columns;
    int64_t bytes = sizeof(Fold);
    TRY(ALLOCATE(folding->own, view.rows));
    TRY(ALLOCATE(folding->parts[0], across * view.rows));
    TRY(ALLOCATE(folding->parts[1], across * folding->wanted.count));
    TRY(device_allocate(runtime->device, (view.columns + view.rows) * bytes, &folding->on_device));

    MatrixFold fold = {view, folding->which == MATRIX_B, folding->on_device,
                       folding->on_device + view.columns};
    TRY(stream_copy(runtime->compute, folding->on_device, folding->weights, view.columns * bytes));
    TRY(dense_kernels(runtime->device)
            .matrix_fold[folding->blocks->precision](runtime->compute, &fold));
    return stream_copy(runtime->compute, folding->own, fold.folds, view.rows * bytes);
}

static Status join_parts(Folding *folding)
{
    World *world = folding->blocks->runtime->world;
    const MatrixBlock *block = &folding->blocks->of[folding->which];
    int64_t across = folding->blocks->tiling.grid_columns;
    Range all = folding->window.rows;
    Range own = range_overlap(block->own.rows, all);
    for (int64_t i = 0; i < own.count; i++) {
        folding->parts[0][i * across + world->rank % across] = folding->own[i];
    }
    LineReduction lines = {all,
                           across * FOLD_WORDS,
                           own,
                           (int64_t *)folding->parts[0],
                           folding->wanted,
                           (int64_t *)folding->parts[1]};
    TRY(blocks_reduce_lines(world, lines, REDUCE_SUM));

    for (int64_t at = 0; at < folding->wanted.count * across; at++) {
        Fold part = folding->parts[1][at];
        Fold *sum = &folding->result[at / across];
        fold_add(sum, part.high, part.low);
        sum->size =
            folding->which == MATRIX_B ? hypot(sum->size, part.size) : sum->size + part.size;
    }
    return OK;
}

static Status fold_window(const Blocks *blocks, Which which, Window window, const Fold *weights,
                          Range wanted, Fold *result)
{
    Runtime *runtime = blocks->runtime;
    Folding folding = {.blocks = blocks,
                       .which = which,
                       .window = window,
                       .weights = weights,
                       .wanted = wanted,
                       .result = result};
    Status status = runtime_drain(runtime, fold_block(&folding));
    status = world_agree(runtime->world, status);
    status = status ? status : join_parts(&folding);
    device_release(runtime->device, folding.on_device);
    free(folding.own);
    free(folding.parts[0]);
    free(folding.parts[1]);
    return status;
}

static double residual_of(Fold found, Fold expected)
{
    fold_add(&found, -expected.high, -expected.low);
    return fabs(found.high + found.low);
}

/* NaN for a row that cannot be judged. */
static double row_error(const Blocks *blocks, double residual, Fold expected)
{
    bool single = blocks->precision == PRECISION_SINGLE;
    Extents size = blocks->tiling.size;
    if (!isfinite(expected.high + expected.low) || !isfinite(expected.size)) {
        return NAN;
    }
    if (!isfinite(residual)) {
        double reach = 2 * expected.size * sqrt((double)size.columns);
        return reach < (single ? FLT_MAX : DBL_MAX) ? INFINITY : NAN;
    }
    double underflow = (double)size.depth * (double)size.columns * (single ? FLT_MIN : DBL_MIN);
    return residual > underflow ? (residual - underflow) / expected.size : 0;
}

typedef struct {
    Fold *x;
    Fold *bx; /* a stretch of it */
    Fold *abx;
    Fold *cx;
} Vectors;

static Status make_vectors(const Blocks *blocks, Vectors *vectors)
{
    Window own = blocks->of[MATRIX_C].own;
    TRY(ALLOCATE(vectors->x, own.columns.count));
    TRY(ALLOCATE(vectors->bx, DEPTH_AT_ONCE));
    TRY(ALLOCATE(vectors->abx, own.rows.count));
    TRY(ALLOCATE(vectors->cx, own.rows.count));
    for (int64_t j = 0; j < own.columns.count; j++) {
        vectors->x[j].high = scramble(SIGNS_KEY, (uint64_t)(own.columns.first + j)) >> 63 ? -1 : 1;
    }
    return OK;
}

static Status multiply_vectors(const Blocks *blocks, Vectors *vectors)
{
    Extents size = blocks->tiling.size;
    Range rows = {0, size.rows};
    Range columns = {0, size.columns};
    Range own_rows = blocks->of[MATRIX_C].own.rows;
    TRY(world_agree(blocks->runtime->world, make_vectors(blocks, vectors)));
    for (int64_t first = 0; first < size.depth; first += DEPTH_AT_ONCE) {
        Range depth = {first, size_min(DEPTH_AT_ONCE, size.depth - first)};
        Range own_depth = range_overlap(depth, blocks->of[MATRIX_A].own.columns);
        memset(vectors->bx, 0, DEPTH_AT_ONCE * sizeof(Fold));
        TRY(fold_window(blocks, MATRIX_B, (Window){depth, columns}, vectors->x, own_depth,
                        vectors->bx));
        TRY(fold_window(blocks, MATRIX_A, (Window){rows, depth}, vectors->bx, own_rows,
                        vectors->abx));
    }
    return fold_window(blocks, MATRIX_C, (Window){rows, columns}, vectors->x, own_rows,
                       vectors->cx);
}

static Status measure(const Blocks *blocks, Vectors *vectors, Check *check)
{
    World *world = blocks->runtime->world;
    TRY(multiply_vectors(blocks, vectors));

    enum { ERROR, RESIDUAL, EXPECTED, MAXIMA };
    double largest[MAXIMA] = {0};
    int64_t unchecked = 0;
    bool judges = world->rank % blocks->tiling.grid_columns == 0;
    for (int64_t i = 0; judges && i < blocks->of[MATRIX_C].own.rows.count; i++) {
        Fold expected = vectors->abx[i];
        double residual = residual_of(vectors->cx[i], expected);
        double error = row_error(blocks, residual, expected);
        if (isnan(error)) {
            unchecked++;
            continue;
        }
        largest[ERROR] = fmax(largest[ERROR], error);
        largest[RESIDUAL] = fmax(largest[RESIDUAL], error < RESOLUTION ? 0 : residual);
        largest[EXPECTED] = fmax(largest[EXPECTED], fabs(expected.high + expected.low));
    }
    TRY(world_max_real(world, largest, MAXIMA));
    double relative = largest[RESIDUAL] > 0 ? fmin(1, largest[RESIDUAL] / largest[EXPECTED]) : 0;
    *check = (Check){largest[ERROR], round_to_digits(relative, 3), unchecked};
    return world_reduce(world, &check->unchecked_rows, 1, REDUCE_SUM);
}

Status check_product(const Blocks *blocks, double bound, Check *check)
{
    Vectors vectors = {0};
    Status status = measure(blocks, &vectors, check);
    free(vectors.x);
    free(vectors.bx);
    free(vectors.abx);
    free(vectors.cx);
    TRY(status);

    if (check->error > ALLOWANCE * bound) {
        return world_agree(blocks->runtime->world,
                           failure("the product is wrong: a random vector finds an error of %.2g, "
                                   "and rounding explains %.2g. Suspect the hardware or a library",
                                   check->error, ALLOWANCE * bound));
    }
    check->error = check->error < RESOLUTION ? 0 : round_to_digits(check->error, 3);
    return OK;
}
