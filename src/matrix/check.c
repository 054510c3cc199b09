#include "matrix/check.h"

#include "base/quantity.h"
#include "kernels/math/matrix.h"

#include <float.h>
#include <stdlib.h>

/* By Hoeffding's inequality, a row of good entries exceeds this many bounds once in 4e13. */
static const double ALLOWANCE = 8;

/* Below this the check sees its own rounding, which depends on the grid. */
static const double RESOLUTION = 0x1p-80;

static const uint64_t SIGNS_KEY = 0x5157;

enum { FOLD_WORDS = sizeof(Fold) / sizeof(int64_t) };

double check_device_bytes(const Tiling *tiling)
{
    int64_t most = 0;
    for (Which which = MATRIX_A; which < MATRICES; which++) {
        Window own = tiling_window(tiling, which, 0);
        most = size_max(most, own.rows.count + own.columns.count);
    }
    return (double)most * sizeof(Fold);
}

double check_host_bytes(const Tiling *tiling)
{
    return (4 + 2 * tiling->grid_columns) * check_device_bytes(tiling);
}

/* One matrix times a vector. */
typedef struct {
    const Blocks *blocks;
    Which which;
    const Fold *weights; /* for the block's columns */
    Range wanted;
    Fold *result; /* for the wanted rows */

    Fold *on_device;
    Fold *own;      /* for the block's rows */
    Fold *parts[2]; /* one from each column of the grid: for those rows, and for the wanted */
} Folding;

static Status fold_block(Folding *folding)
{
    Runtime *runtime = folding->blocks->runtime;
    View view = blocks_view(folding->blocks, folding->which);
    int64_t across = folding->blocks->tiling.grid_columns;
    int64_t bytes = sizeof(Fold);
    TRY(ALLOCATE(folding->own, view.rows));
    TRY(ALLOCATE(folding->parts[0], across * view.rows));
    TRY(ALLOCATE(folding->parts[1], across * folding->wanted.count));
    TRY(device_allocate(runtime->device, (view.columns + view.rows) * bytes, &folding->on_device));

    MatrixFold fold = {view, folding->which == MATRIX_B, folding->on_device,
                       folding->on_device + view.columns};
    TRY(stream_copy(runtime->compute, folding->on_device, folding->weights, view.columns * bytes));
    TRY(runtime->kernels.matrix_fold[folding->blocks->precision](runtime->compute, &fold));
    return stream_copy(runtime->compute, folding->own, fold.folds, view.rows * bytes);
}

static Status join_parts(Folding *folding)
{
    World *world = folding->blocks->runtime->world;
    const MatrixBlock *block = &folding->blocks->of[folding->which];
    int64_t across = folding->blocks->tiling.grid_columns;
    for (int64_t i = 0; i < block->own.rows.count; i++) {
        folding->parts[0][i * across + world->rank % across] = folding->own[i];
    }
    LineReduction lines = {block->rows,     across * FOLD_WORDS,
                           block->own.rows, (int64_t *)folding->parts[0],
                           folding->wanted, (int64_t *)folding->parts[1]};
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

/* Free the result afterwards, also if this fails. */
static Status fold_matrix(const Blocks *blocks, Which which, const Fold *weights, Range wanted,
                          Fold **result)
{
    Runtime *runtime = blocks->runtime;
    Status status = ALLOCATE(*result, wanted.count);
    Folding folding = {
        .blocks = blocks, .which = which, .weights = weights, .wanted = wanted, .result = *result};
    status = runtime_drain(runtime, status ? status : fold_block(&folding));
    status = world_agree(runtime->world, status);
    status = status ? status : join_parts(&folding);
    device_release(runtime->device, folding.on_device);
    free(folding.own);
    free(folding.parts[0]);
    free(folding.parts[1]);
    return status;
}

/* NaN for a row that cannot be judged. */
static double row_error(const Blocks *blocks, Fold found, Fold expected)
{
    bool single = blocks->precision == PRECISION_SINGLE;
    Extents size = blocks->tiling.size;
    fold_add(&found, -expected.high, -expected.low);
    double residual = fabs(found.high + found.low);
    if (!isfinite(residual) || !isfinite(expected.size)) {
        double reach = 2 * expected.size * sqrt((double)size.columns);
        return reach < (single ? FLT_MAX : DBL_MAX) ? INFINITY : NAN;
    }
    double underflow = (double)size.depth * (double)size.columns * (single ? FLT_MIN : DBL_MIN);
    return residual > underflow ? (residual - underflow) / expected.size : 0;
}

typedef struct {
    Fold *x;
    Fold *bx;
    Fold *abx;
    Fold *cx;
} Vectors;

static Status measure(const Blocks *blocks, Vectors *vectors, Check *check)
{
    World *world = blocks->runtime->world;
    Window own = blocks->of[MATRIX_C].own;
    TRY(world_agree(world, ALLOCATE(vectors->x, own.columns.count)));
    for (int64_t j = 0; j < own.columns.count; j++) {
        vectors->x[j].high = scramble(SIGNS_KEY, (uint64_t)(own.columns.first + j)) >> 63 ? -1 : 1;
    }
    TRY(fold_matrix(blocks, MATRIX_B, vectors->x, blocks->of[MATRIX_A].own.columns, &vectors->bx));
    TRY(fold_matrix(blocks, MATRIX_A, vectors->bx, own.rows, &vectors->abx));
    TRY(fold_matrix(blocks, MATRIX_C, vectors->x, own.rows, &vectors->cx));

    *check = (Check){0};
    for (int64_t i = 0; world->rank % blocks->tiling.grid_columns == 0 && i < own.rows.count; i++) {
        double error = row_error(blocks, vectors->cx[i], vectors->abx[i]);
        check->unchecked_rows += isnan(error) != 0;
        check->error = fmax(check->error, error);
    }
    TRY(world_max_real(world, &check->error, 1));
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
