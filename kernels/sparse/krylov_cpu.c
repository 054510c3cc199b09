#include "kernels/sparse/recurrences_math.h"
#include "kernels/sparse/table.h"
#include "kernels/sparse/tile_dots_cpu.h"
#include "kernels/sparse/vector_updates_math.h"

static inline void update_rows(UpdateKind kind, KrylovData krylov, int64_t tile, TileTerms *terms)
{
    UpdateScalars scalars = update_scalars(krylov.state);
    int64_t first = tile * krylov.tiles.tile_rows;
    for (int64_t left = tiles_height(krylov.tiles, tile); left > 0; left -= TILE_THREADS) {
        int64_t width = size_min(left, TILE_THREADS);
#pragma omp simd
        for (int64_t t = 0; t < width; t++) {
            update_at(kind, &krylov, scalars, first + t, &terms[0][t], &terms[1][t]);
        }
        first += TILE_THREADS;
    }
}

/* One loop for each kind, with its formula inlined. */
__attribute__((flatten)) static bool update_tile(const void *arguments, int64_t tile,
                                                 TileTerms *terms)
{
    const VectorUpdate *update = arguments;
#define UPDATE_CASE(name, dots)                                                                    \
    if (update->kind == (name)) {                                                                  \
        update_rows(name, update->krylov, tile, terms);                                            \
    }
    EACH_UPDATE(UPDATE_CASE)
    return true;
}

static void run_on_tiles(const KrylovData *krylov, TileWork *work, const void *arguments, int dots,
                         ExactSum *sums, int threads)
{
    Tiles tiles = krylov->tiles;
    if (!krylov->state->halt) {
        tiles_run(&(TileLoop){work, arguments, tiles_count(tiles), tiles.tile_rows, dots, sums}, 1,
                  host_threads_for(tiles.rows, threads));
    }
}

static void run_update(const void *arguments, int threads)
{
    const VectorUpdate *update = arguments;
    run_on_tiles(&update->krylov, update_tile, update, update_dots(update->kind),
                 update->krylov.sums, threads);
}

#define TOUCHES(krylov, dots)                                                                      \
    WRITES((krylov)->vectors, BYTES_OF(double, (krylov)->vector_count *(krylov)->stride)),         \
        READS((krylov)->inverse, (krylov)->inverse ? BYTES_OF(double, (krylov)->tiles.rows) : 0),  \
        READS((krylov)->weights, (krylov)->weights ? BYTES_OF(double, (krylov)->tiles.rows) : 0),  \
        READS((krylov)->state, sizeof(KrylovState)),                                               \
        WRITES((krylov)->sums, BYTES_OF(ExactSum, dots))

static Status vector_update(Stream *stream, const VectorUpdate *arguments)
{
    Access accesses[] = {TOUCHES(&arguments->krylov, update_dots(arguments->kind))};
    return CPU_LAUNCH(stream, "vector update", run_update, arguments, accesses);
}

static bool subtract_tile(const void *arguments, int64_t tile, TileTerms *terms)
{
    (void)terms;
    const GramSchmidt *step = arguments;
    int64_t first = tile * step->krylov.tiles.tile_rows;
    int height = tiles_height(step->krylov.tiles, tile);
    double *target = step->target + first;
    for (int64_t k = 0; k < step->subtracted; k++) {
        const double *vector = step->basis + k * step->krylov.stride + first;
        double coefficient = step->coefficients[k];
#pragma omp simd
        for (int row = 0; row < height; row++) {
            target[row] -= coefficient * vector[row];
        }
    }
    for (int row = 0; row < height; row++) {
        gram_schmidt_store(step, first + row, target[row]);
    }
    return false;
}

static bool project_tile(const void *arguments, int64_t tile, TileTerms *terms)
{
    const GramSchmidt *step = arguments;
    int64_t first = tile * step->krylov.tiles.tile_rows;
    int64_t end = first + tiles_height(step->krylov.tiles, tile);
    for (int64_t k = 0; k < step->projected; k++) {
        const double *vector = step->basis + k * step->krylov.stride;
        for (int64_t strip = first; strip < end; strip += TILE_THREADS) {
            int64_t width = size_min(end - strip, TILE_THREADS);
#pragma omp simd
            for (int64_t t = 0; t < width; t++) {
                terms[k][t] += step->target[strip + t] * vector[strip + t];
            }
        }
    }
    return true;
}

static void run_gram_schmidt(const void *arguments, int threads)
{
    const GramSchmidt *step = arguments;
    const KrylovData *krylov = &step->krylov;
    if (step->subtracted > 0 || step->normalizes) {
        run_on_tiles(krylov, subtract_tile, step, 0, NULL, threads);
    }
    for (int64_t first = 0; first < step->projected; first += TILE_DOT_LIMIT) {
        GramSchmidt group = *step;
        group.basis += first * krylov->stride;
        group.projected = size_min(TILE_DOT_LIMIT, step->projected - first);
        run_on_tiles(krylov, project_tile, &group, (int)group.projected, krylov->sums + first,
                     threads);
    }
}

static Status gram_schmidt(Stream *stream, const GramSchmidt *step)
{
    const KrylovData *krylov = &step->krylov;
    int64_t vectors = size_max(step->subtracted, step->projected);
    Access accesses[] = {TOUCHES(krylov, step->projected),
                         READS(step->basis, BYTES_OF(double, vectors * krylov->stride)),
                         READS(step->coefficients, BYTES_OF(double, step->subtracted)),
                         WRITES(step->target, BYTES_OF(double, krylov->tiles.rows))};
    return CPU_LAUNCH(stream, "orthogonalize", run_gram_schmidt, step, accesses);
}

static void run_recurrence(const void *arguments, int threads)
{
    (void)threads;
    const Recurrence *recurrence = arguments;
    if (recurrence->state->halt) {
        return;
    }
    for (int64_t k = 0; k < recurrence->count; k++) {
        recurrence->totals[k] = exact_sum_value(&recurrence->sums[k]);
        recurrence->sums[k] = (ExactSum){0};
    }
    recurrence_apply(recurrence);
}

static Status recur(Stream *stream, const Recurrence *recurrence)
{
    LeastSquares problem = recurrence->least_squares;
    int64_t values = problem.values ? least_squares_size(problem.restart) : 0;
    Access accesses[] = {WRITES(recurrence->sums, BYTES_OF(ExactSum, recurrence->count)),
                         WRITES(recurrence->totals, BYTES_OF(double, recurrence->count)),
                         WRITES(recurrence->state, sizeof(KrylovState)),
                         WRITES(problem.values, BYTES_OF(double, values))};
    return CPU_LAUNCH(stream, "recurrence", run_recurrence, recurrence, accesses);
}

void cpu_add_krylov_kernels(SparseKernels *kernels)
{
    kernels->vector_update = vector_update;
    kernels->gram_schmidt = gram_schmidt;
    kernels->recur = recur;
}
