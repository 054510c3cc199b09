#include "dense/freivalds.h"

#include "base/quantity.h"
#include "kernels/dense/matrix_math.h"
#include "kernels/dense/table.h"

#include <float.h>

/* By Hoeffding's inequality, a row whose entries all meet the bound exceeds this multiple of it
 * with odds of 1 in 4e13. */
static const double ALLOWANCE = 8;

/* A smaller error is the check's own rounding, which depends on the grid, and is reported as 0. */
static const double RESOLUTION = 0x1p-80;

static const uint64_t SIGNS_KEY = 0x5157;

/* B x is made in chunks of this many elements, and this many partial sums are gathered at once. */
enum { DEPTH_AT_ONCE = 1 << 16, GATHERED_AT_ONCE = 1 << 16 };

typedef struct {
    const Blocks *blocks;
    Memory memory;
    DoubleDouble *on_device; /* a vector, and then its product with this rank's block */

    DoubleDouble *partial;  /* that product, on the host */
    DoubleDouble *gathered; /* such products of all ranks, for some of the rows */
    int64_t *offsets;       /* of each rank's among those */

    DoubleDouble *x;
    DoubleDouble *bx; /* one chunk of it */
    DoubleDouble *abx;
    DoubleDouble *cx;
} Workspace;

/* Of the part of a rank's block that is multiplied at once. */
static Window largest_window(const Tiling *tiling, MatrixRole which, int rank)
{
    Window own = tiling_window(tiling, which, rank);
    own.rows.count = size_min(own.rows.count, which == MATRIX_B ? DEPTH_AT_ONCE : INT64_MAX);
    own.columns.count = size_min(own.columns.count, which == MATRIX_A ? DEPTH_AT_ONCE : INT64_MAX);
    return own;
}

/* The most elements that a vector and its product have together. */
static int64_t longest_pair(const Tiling *tiling, int rank)
{
    int64_t longest = 0;
    for (MatrixRole which = MATRIX_A; which < MATRICES; which++) {
        Window window = largest_window(tiling, which, rank);
        longest = size_max(longest, window.rows.count + window.columns.count);
    }
    return longest;
}

/* Each row has a partial sum from every column of the grid. */
static int64_t rows_gathered_at_once(const Tiling *tiling)
{
    int64_t most = size_max(tiling->size.rows, size_min(tiling->size.depth, DEPTH_AT_ONCE));
    return size_min(most, size_divide_up(GATHERED_AT_ONCE, tiling->grid_columns));
}

static void take_arrays(Memory *memory, const Tiling *tiling, int rank, Workspace *work)
{
    Window own = tiling_window(tiling, MATRIX_C, rank);
    MEMORY_TAKE(memory, work->on_device, longest_pair(tiling, rank));
    MEMORY_TAKE_IN(memory, IN_HOST, work->partial, longest_pair(tiling, rank));
    MEMORY_TAKE_IN(memory, IN_HOST, work->gathered,
                   rows_gathered_at_once(tiling) * tiling->grid_columns);
    MEMORY_TAKE_IN(memory, IN_HOST, work->offsets, tiling->grid_rows * tiling->grid_columns + 1);
    MEMORY_TAKE_IN(memory, IN_HOST, work->x, own.columns.count);
    MEMORY_TAKE_IN(memory, IN_HOST, work->bx, size_min(tiling->size.depth, DEPTH_AT_ONCE));
    MEMORY_TAKE_IN(memory, IN_HOST, work->abx, own.rows.count);
    MEMORY_TAKE_IN(memory, IN_HOST, work->cx, own.rows.count);
}

void freivalds_count_memory(Memory *counter, const Tiling *tiling)
{
    take_arrays(counter, tiling, 0, &(Workspace){0});
}

static Status workspace_create(Workspace *work)
{
    const Tiling *tiling = &work->blocks->tiling;
    const World *world = work->blocks->runtime->world;
    Window own = work->blocks->of[MATRIX_C].own;
    take_arrays(&work->memory, tiling, world->rank, work);
    TRY(memory_check(&work->memory));
    for (int64_t j = 0; j < own.columns.count; j++) {
        work->x[j].high = scramble(SIGNS_KEY, (uint64_t)(own.columns.first + j)) >> 63 ? -1 : 1;
    }
    return OK;
}

/* result += a window of one matrix times a vector */
typedef struct {
    MatrixRole which;
    Window window;
    const DoubleDouble *vector; /* for this rank's columns of the window */
    Range wanted;               /* the rows that `result` has */
    DoubleDouble *result;
} WindowProduct;

static Status multiply_block(Workspace *work, const WindowProduct *product)
{
    Stream *compute = work->blocks->runtime->compute;
    View view = matrix_block_view(&work->blocks->of[product->which], product->window);
    MatrixVector arguments = {view, product->which == MATRIX_B, work->on_device,
                              work->on_device + view.columns};
    TRY(stream_copy(compute, work->on_device, product->vector,
                    BYTES_OF(DoubleDouble, view.columns)));
    TRY(dense_kernels(compute->device).matrix_vector[work->blocks->precision](compute, &arguments));
    return stream_copy(compute, work->partial, arguments.results,
                       BYTES_OF(DoubleDouble, view.rows));
}

static Range rows_of_rank(const Workspace *work, MatrixRole which, int rank, Range rows)
{
    return range_overlap(tiling_window(&work->blocks->tiling, which, rank).rows, rows);
}

static Status gather_partial_sums(Workspace *work, const WindowProduct *product, Range rows)
{
    World *world = work->blocks->runtime->world;
    for (int rank = 0; rank < world->size; rank++) {
        work->offsets[rank + 1] =
            work->offsets[rank] + rows_of_rank(work, product->which, rank, rows).count;
    }
    Range own = rows_of_rank(work, product->which, world->rank, rows);
    int64_t first = rows_of_rank(work, product->which, world->rank, product->window.rows).first;
    for (int64_t i = 0; i < own.count; i++) {
        work->gathered[work->offsets[world->rank] + i] = work->partial[own.first - first + i];
    }
    return world_all_gather_v(world, work->gathered, sizeof(DoubleDouble), work->offsets);
}

/* Each row's are added in the order of the grid's columns. */
static void add_partial_sums(const Workspace *work, const WindowProduct *product, Range rows)
{
    for (int rank = 0; rank < work->blocks->runtime->world->size; rank++) {
        Range theirs = rows_of_rank(work, product->which, rank, rows);
        Range wanted = range_overlap(theirs, product->wanted);
        for (int64_t row = wanted.first; row < range_end(wanted); row++) {
            DoubleDouble term = work->gathered[work->offsets[rank] + row - theirs.first];
            DoubleDouble *sum = &product->result[row - product->wanted.first];
            double_double_add(sum, term.high, term.low);
            sum->size =
                product->which == MATRIX_B ? hypot(sum->size, term.size) : sum->size + term.size;
        }
    }
}

static Status multiply_window(Workspace *work, WindowProduct product)
{
    Runtime *runtime = work->blocks->runtime;
    Range all = product.window.rows;
    int64_t most = rows_gathered_at_once(&work->blocks->tiling);
    TRY(world_agree(runtime->world, runtime_drain(runtime, multiply_block(work, &product))));
    for (int64_t first = all.first; first < range_end(all); first += most) {
        Range rows = range_overlap(all, (Range){first, most});
        TRY(gather_partial_sums(work, &product, rows));
        add_partial_sums(work, &product, rows);
    }
    return OK;
}

/* Finds A (B x) and C x, for this rank's rows of C. */
static Status multiply_vectors(Workspace *work)
{
    const Blocks *blocks = work->blocks;
    Extents size = blocks->tiling.size;
    Range rows = {0, size.rows};
    Range columns = {0, size.columns};
    Range own_rows = blocks->of[MATRIX_C].own.rows;
    for (int64_t first = 0; first < size.depth; first += DEPTH_AT_ONCE) {
        Range depth = {first, size_min(DEPTH_AT_ONCE, size.depth - first)};
        Range own_depth = range_overlap(depth, blocks->of[MATRIX_A].own.columns);
        memset(work->bx, 0, (size_t)BYTES_OF(DoubleDouble, depth.count));
        TRY(multiply_window(
            work, (WindowProduct){MATRIX_B, {depth, columns}, work->x, own_depth, work->bx}));
        TRY(multiply_window(
            work, (WindowProduct){MATRIX_A, {rows, depth}, work->bx, own_rows, work->abx}));
    }
    return multiply_window(work,
                           (WindowProduct){MATRIX_C, {rows, columns}, work->x, own_rows, work->cx});
}

static double residual_of(DoubleDouble found, DoubleDouble expected)
{
    double_double_add(&found, -expected.high, -expected.low);
    return fabs(found.high + found.low);
}

/* NaN for a row that cannot be judged. */
static double row_error(const Blocks *blocks, double residual, DoubleDouble expected)
{
    bool single = blocks->precision == PRECISION_SINGLE;
    Extents size = blocks->tiling.size;
    if (!isfinite(expected.high + expected.low) || !isfinite(expected.size)) {
        return NAN;
    }
    if (!isfinite(residual)) {
        double largest_possible = 2 * expected.size * sqrt((double)size.columns);
        return largest_possible < (single ? FLT_MAX : DBL_MAX) ? INFINITY : NAN;
    }
    double underflow = (double)size.depth * (double)size.columns * (single ? FLT_MIN : DBL_MIN);
    return residual > underflow ? (residual - underflow) / expected.size : 0;
}

static Status measure(Workspace *work, FreivaldsResult *check)
{
    const Blocks *blocks = work->blocks;
    World *world = blocks->runtime->world;
    TRY(world_agree(world, workspace_create(work)));
    TRY(multiply_vectors(work));

    enum { ERROR, RESIDUAL, EXPECTED, MAXIMA };
    double largest[MAXIMA] = {0};
    int64_t unchecked = 0;
    bool judges = world->rank % blocks->tiling.grid_columns == 0;
    for (int64_t i = 0; judges && i < blocks->of[MATRIX_C].own.rows.count; i++) {
        DoubleDouble expected = work->abx[i];
        double residual = residual_of(work->cx[i], expected);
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
    *check = (FreivaldsResult){largest[ERROR], round_to_digits(relative, 3), unchecked};
    return world_reduce(world, &check->unchecked_rows, 1, REDUCE_SUM);
}

Status freivalds_check(const Blocks *blocks, double bound, FreivaldsResult *check)
{
    Workspace work = {blocks, .memory.runtime = blocks->runtime};
    Status status = measure(&work, check);
    memory_release(&work.memory);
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
