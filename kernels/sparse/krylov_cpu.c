#include "kernels/sparse/recurrences_math.h"
#include "kernels/sparse/table.h"
#include "kernels/sparse/tile_dots_cpu.h"
#include "kernels/sparse/vector_updates_math.h"

static inline void sweep_rows(SweepKind kind, Krylov krylov, int64_t tile, TileTerms *terms)
{
    SweepScalars scalars = sweep_scalars(krylov.state);
    int64_t first = tile * krylov.tiles.tile_rows;
    for (int64_t left = tiles_height(krylov.tiles, tile); left > 0; left -= TILE_THREADS) {
        int64_t width = size_min(left, TILE_THREADS);
#pragma omp simd
        for (int64_t t = 0; t < width; t++) {
            sweep_at(kind, &krylov, scalars, first + t, &terms[0][t], &terms[1][t]);
        }
        first += TILE_THREADS;
    }
}

/* One loop for each kind, with its formula inlined. */
__attribute__((flatten)) static bool sweep_tile(const void *arguments, int64_t tile,
                                                TileTerms *terms)
{
    const Sweep *sweep = arguments;
#define SWEEP_CASE(name, dots)                                                                     \
    if (sweep->kind == (name)) {                                                                   \
        sweep_rows(name, sweep->krylov, tile, terms);                                              \
    }
    EACH_SWEEP(SWEEP_CASE)
    return true;
}

static void run_on_tiles(const Krylov *krylov, TileWork *work, const void *arguments, int dots,
                         ExactSum *sums, int threads)
{
    Tiles tiles = krylov->tiles;
    if (!krylov->state->halt) {
        tiles_run((TileLoop){work, arguments, tiles_count(tiles), tiles.tile_rows, dots, sums},
                  host_threads_for(tiles.rows, threads));
    }
}

static void run_sweep(const void *arguments, int threads)
{
    const Sweep *sweep = arguments;
    run_on_tiles(&sweep->krylov, sweep_tile, sweep, sweep_dots(sweep->kind), sweep->krylov.sums,
                 threads);
}

#define TOUCHES(krylov, dots)                                                                      \
    WRITES((krylov)->vectors, BYTES_OF(double, (krylov)->vector_count *(krylov)->stride)),         \
        READS((krylov)->inverse, (krylov)->inverse ? BYTES_OF(double, (krylov)->tiles.rows) : 0),  \
        READS((krylov)->weights, (krylov)->weights ? BYTES_OF(double, (krylov)->tiles.rows) : 0),  \
        READS((krylov)->state, sizeof(KrylovState)),                                               \
        WRITES((krylov)->sums, BYTES_OF(ExactSum, dots))

static Status sweep(Stream *stream, const Sweep *arguments)
{
    Access accesses[] = {TOUCHES(&arguments->krylov, sweep_dots(arguments->kind))};
    return CPU_LAUNCH(stream, "sweep", run_sweep, arguments, accesses);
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
        for (int64_t band = first; band < end; band += TILE_THREADS) {
            int64_t width = size_min(end - band, TILE_THREADS);
#pragma omp simd
            for (int64_t t = 0; t < width; t++) {
                terms[k][t] += step->target[band + t] * vector[band + t];
            }
        }
    }
    return true;
}

static void run_gram_schmidt(const void *arguments, int threads)
{
    const GramSchmidt *step = arguments;
    const Krylov *krylov = &step->krylov;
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
    const Krylov *krylov = &step->krylov;
    int64_t vectors = size_max(step->subtracted, step->projected);
    Access accesses[] = {TOUCHES(krylov, step->projected),
                         READS(step->basis, BYTES_OF(double, vectors * krylov->stride)),
                         READS(step->coefficients, BYTES_OF(double, step->subtracted)),
                         WRITES(step->target, BYTES_OF(double, krylov->tiles.rows))};
    return CPU_LAUNCH(stream, "orthogonalize", run_gram_schmidt, step, accesses);
}

static void run_decision(const void *arguments, int threads)
{
    (void)threads;
    const Decision *decision = arguments;
    if (decision->state->halt) {
        return;
    }
    for (int64_t k = 0; k < decision->count; k++) {
        decision->totals[k] = exact_sum_value(&decision->sums[k]);
        decision->sums[k] = (ExactSum){0};
    }
    decision_take(decision);
}

static Status decide(Stream *stream, const Decision *decision)
{
    LeastSquares problem = decision->least_squares;
    int64_t values = problem.values ? least_squares_size(problem.restart) : 0;
    Access accesses[] = {WRITES(decision->sums, BYTES_OF(ExactSum, decision->count)),
                         WRITES(decision->totals, BYTES_OF(double, decision->count)),
                         WRITES(decision->state, sizeof(KrylovState)),
                         WRITES(problem.values, BYTES_OF(double, values))};
    return CPU_LAUNCH(stream, "decide", run_decision, decision, accesses);
}

void cpu_add_krylov_kernels(SparseKernels *kernels)
{
    kernels->sweep = sweep;
    kernels->gram_schmidt = gram_schmidt;
    kernels->decide = decide;
}
