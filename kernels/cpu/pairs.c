/* The pair kernel of direct gravity.
 *
 * A thread takes one pair of tiles at a time. Each body of the lower tile meets the other tile a
 * vector at a time; the reactions collect in arrays that stay in the first-level cache. The
 * multiply-add units bound its speed. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/vector.h"

#include <omp.h>

enum { LOCKS = 64 };

/* What one pair of tiles gives the bodies of one of them: x, y, z and the potential's size. */
typedef struct {
    _Alignas(VECTOR_BYTES) Real of[4][CPU_TILE_MOST];
} Terms;

typedef struct {
    const DirectPairs *pairs;
    Cutter cutters[SUM_KINDS];
    omp_lock_t locks[LOCKS]; /* each guards the sums of every LOCKS-th tile */
} Job;

/* A tile meets itself without reactions, and without each body's own lane. */
static inline __attribute__((always_inline)) void interact(const Job *job, const Real *low,
                                                           const Real *high, Terms *restrict on_low,
                                                           Terms *restrict on_high, bool itself,
                                                           bool potential)
{
    int64_t tile = job->pairs->layout.tile;
    Vector softening = vector_of((Real)job->pairs->frame->softening_squared);
    Vector lane_numbers;
    for (int lane = 0; lane < LANES; lane++) {
        lane_numbers[lane] = (Real)lane;
    }
    for (int k = 0; k < 3 + potential; k++) {
        memset(on_high->of[k], 0, (size_t)tile * sizeof(Real));
    }

    for (int64_t i = 0; i < tile; i++) {
        Vector own[3] = {vector_of(low[i]), vector_of(low[tile + i]), vector_of(low[2 * tile + i])};
        Vector own_mass = vector_of(low[3 * tile + i]);
        Vector sums[4] = {{0}};
        for (int64_t j = 0; j < tile; j += LANES) {
            Vector apart[3];
            Vector squared = softening;
            for (int axis = 0; axis < 3; axis++) {
                apart[axis] = *(const Vector *)&high[axis * tile + j] - own[axis];
                squared = vector_multiply_add(apart[axis], apart[axis], squared);
            }
            Vector inverse = vector_inverse_root(squared);
            if (itself) {
                inverse = (Vector)((VectorMask)inverse & (lane_numbers != (Real)(i - j)));
            }
            Vector cubed = inverse * inverse * inverse;
            Vector mass = *(const Vector *)&high[3 * tile + j];

            for (int axis = 0; axis < 3; axis++) {
                sums[axis] = vector_multiply_add(mass * cubed, apart[axis], sums[axis]);
                if (!itself) {
                    Vector *reaction = (Vector *)&on_high->of[axis][j];
                    *reaction = vector_multiply_add(-(own_mass * cubed), apart[axis], *reaction);
                }
            }
            if (potential) {
                sums[3] = vector_multiply_add(mass, inverse, sums[3]);
                Vector *reaction = (Vector *)&on_high->of[3][j];
                *reaction = vector_multiply_add(own_mass, inverse, *reaction);
            }
        }
        for (int k = 0; k < 3 + potential; k++) {
            on_low->of[k][i] = vector_sum(sums[k]);
        }
    }
}

static void report_overflow(const Job *job, int kind, Real term, int64_t body)
{
#pragma omp critical(overflow)
    job->pairs->overflow[kind] = size_max(job->pairs->overflow[kind], overflow_make(term, body));
}

static void deposit(Job *job, const TileRun *run, int64_t index, const Terms *terms)
{
    const DirectLayout *layout = &job->pairs->layout;
    int64_t tile = layout->tile;
    int64_t number = run->tiles.first + index;
    int64_t *sums = run->sums + index * direct_sum_count(layout);

    omp_set_lock(&job->locks[number % LOCKS]);
    for (int k = 0; k < layout->components; k++, sums += LIMBS * tile) {
        int kind = k < 3 ? SUM_ACCELERATION : SUM_POTENTIAL;
        for (int64_t i = 0; i < tile; i++) {
            Real limbs[LIMBS];
            if (!cutter_cut(&job->cutters[kind], terms->of[k][i], limbs)) {
                report_overflow(job, kind, terms->of[k][i], number * tile + i);
                continue;
            }
            for (int limb = 0; limb < LIMBS; limb++) {
                sums[limb * tile + i] += REAL_CALL(llrint)(limbs[limb]);
            }
        }
    }
    omp_unset_lock(&job->locks[number % LOCKS]);
}

static void run_tile_pair(Job *job, int64_t row, int64_t column, bool itself, Terms *on_low,
                          Terms *on_high)
{
    const DirectPairs *pairs = job->pairs;
    const Real *low = (const Real *)pairs->low.bodies + 4 * pairs->layout.tile * row;
    const Real *high = (const Real *)pairs->high.bodies + 4 * pairs->layout.tile * column;
    bool potential = pairs->layout.components == 4;

    if (itself) {
        interact(job, low, high, on_low, on_high, true, potential);
    } else if (potential) {
        interact(job, low, high, on_low, on_high, false, true);
    } else {
        interact(job, low, high, on_low, on_high, false, false);
    }
    deposit(job, &pairs->low, row, on_low);
    if (!itself) {
        deposit(job, &pairs->high, column, on_high);
    }
}

static void run_pairs(const void *arguments, int threads)
{
    const DirectPairs *pairs = arguments;
    Job job = {.pairs = pairs};
    for (int kind = 0; kind < SUM_KINDS; kind++) {
        job.cutters[kind] = cutter_make(&pairs->layout.fixed[kind]);
    }
    for (int lock = 0; lock < LOCKS; lock++) {
        omp_init_lock(&job.locks[lock]);
    }

    /* Walks along diagonals, so that threads at work together rarely want the same lock. */
    int64_t rows = pairs->low.tiles.count;
    int64_t columns = pairs->high.tiles.count;
    bool triangle = pairs->low.tiles.first == pairs->high.tiles.first;
    Terms on_low;
    Terms on_high;
#pragma omp parallel for schedule(dynamic) private(on_low, on_high)                                \
    num_threads((int)size_min(threads, rows *columns))
    for (int64_t pair = 0; pair < rows * columns; pair++) {
        int64_t row = pair % rows;
        int64_t column = (row + pair / rows) % columns;
        if (!triangle || row <= column) {
            run_tile_pair(&job, row, column, triangle && row == column, &on_low, &on_high);
        }
    }

    for (int lock = 0; lock < LOCKS; lock++) {
        omp_destroy_lock(&job.locks[lock]);
    }
}

static Status launch_pairs(Stream *stream, const DirectPairs *pairs)
{
    if (pairs->low.tiles.count == 0 || pairs->high.tiles.count == 0) {
        return OK;
    }
    int64_t body_bytes = direct_body_bytes(&pairs->layout);
    int64_t sum_bytes = direct_sum_bytes(&pairs->layout);
    Access accesses[] = {
        READS(pairs->frame, sizeof(Frame)),
        READS(pairs->low.bodies, pairs->low.tiles.count * body_bytes),
        READS(pairs->high.bodies, pairs->high.tiles.count * body_bytes),
        WRITES(pairs->low.sums, pairs->low.tiles.count * sum_bytes),
        WRITES(pairs->high.sums, pairs->high.tiles.count * sum_bytes),
        WRITES(pairs->overflow, BYTES_OF(int64_t, SUM_KINDS)),
    };
    return CPU_LAUNCH(stream, "pairs", run_pairs, pairs, accesses);
}

void FOR_VECTOR(cpu_add)(Kernels *kernels)
{
    kernels->direct_pairs[REAL_PRECISION] = launch_pairs;
    kernels->peak[REAL_PRECISION] = FOR_VECTOR(cpu_peak);
}
