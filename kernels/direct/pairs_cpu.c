/* The pair kernel of direct gravity.
 *
 * A thread takes one pair of tiles at a time. Each body of the lower tile meets the other tile a
 * vector at a time; the reactions collect in arrays that stay in the first-level cache. The
 * multiply-add units bound its speed. */
#include "kernels/common/atomic.h"
#include "kernels/common/cpu.h"
#include "kernels/common/vector.h"
#include "kernels/direct/table.h"

#include <omp.h>

enum { LOCKS = 64 };

/* What one pair of tiles gives the bodies of one of them: x, y, z and the potential's size. */
typedef struct {
    _Alignas(VECTOR_BYTES) Real of[4][CPU_TILE_MOST];
    Real bodies[4 * CPU_TILE_MOST]; /* a copy of the tile, if only a part of it takes part */
} Terms;

/* One pair of groups of a DirectPairs. */
typedef struct {
    DirectLayout layout;
    const Frame *frame;
    int64_t *overflow;
    GroupPair groups;
} CpuPairs;

typedef struct {
    const CpuPairs *pairs;
    Real softening_squared;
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
    Vector softening = vector_of(job->softening_squared);
    Vector lane_numbers = vector_lane_numbers();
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

static void deposit(Job *job, const SofteningGroup *group, int64_t index, const Terms *terms)
{
    const TileRun *run = &group->run;
    const DirectLayout *layout = &job->pairs->layout;
    int64_t tile = layout->tile;
    int64_t number = run->tiles.first + index;
    int64_t *sums = run->sums + index * direct_sum_count(layout);
    Range members = range_overlap(group->members, (Range){number * tile, tile});

    omp_set_lock(&job->locks[number % LOCKS]);
    for (int k = 0; k < layout->components; k++, sums += LIMBS * tile) {
        int kind = k < 3 ? SUM_ACCELERATION : SUM_POTENTIAL;
        for (int64_t i = members.first % tile, end = i + members.count; i < end; i++) {
            Real limbs[LIMBS];
            if (!cutter_cut(&job->cutters[kind], terms->of[k][i], limbs)) {
                raise_atomically(&job->pairs->overflow[kind],
                                 overflow_make(terms->of[k][i], number * tile + i));
                continue;
            }
            for (int limb = 0; limb < LIMBS; limb++) {
                sums[limb * tile + i] += REAL_CALL(llrint)(limbs[limb]);
            }
        }
    }
    omp_unset_lock(&job->locks[number % LOCKS]);
}

static const Real *bodies_of(const SofteningGroup *group, int64_t index, int64_t tile, Real *copy)
{
    const Real *bodies = (const Real *)group->run.bodies + 4 * tile * index;
    int64_t number = group->run.tiles.first + index;
    if (group_fills_tile(group, number, tile)) {
        return bodies;
    }
    for (int64_t at = 0; at < 4 * tile; at++) {
        Real absent = at < tile ? (Real)direct_far_away(REAL_PRECISION) : 0;
        copy[at] = group_has(group, number * tile + at % tile) ? bodies[at] : absent;
    }
    return copy;
}

static void run_tile_pair(Job *job, int64_t row, int64_t column, bool itself, Terms *on_low,
                          Terms *on_high)
{
    const CpuPairs *pairs = job->pairs;
    const Real *low = bodies_of(&pairs->groups.low, row, pairs->layout.tile, on_low->bodies);
    const Real *high = bodies_of(&pairs->groups.high, column, pairs->layout.tile, on_high->bodies);
    bool potential = pairs->layout.components == 4;

    if (itself) {
        interact(job, low, high, on_low, on_high, true, potential);
    } else if (potential) {
        interact(job, low, high, on_low, on_high, false, true);
    } else {
        interact(job, low, high, on_low, on_high, false, false);
    }
    deposit(job, &pairs->groups.low, row, on_low);
    if (!itself) {
        deposit(job, &pairs->groups.high, column, on_high);
    }
}

static void run_pairs(const void *arguments, int threads)
{
    const CpuPairs *pairs = arguments;
    Job job = {.pairs = pairs};
    job.softening_squared =
        (Real)direct_softening_squared(&pairs->groups.low, &pairs->groups.high, pairs->frame);
    for (int kind = 0; kind < SUM_KINDS; kind++) {
        job.cutters[kind] = cutter_make(&pairs->layout.fixed[kind]);
    }
    for (int lock = 0; lock < LOCKS; lock++) {
        omp_init_lock(&job.locks[lock]);
    }

    /* Walks along diagonals, so that threads at work together rarely want the same lock. */
    int64_t rows = pairs->groups.low.run.tiles.count;
    int64_t columns = pairs->groups.high.run.tiles.count;
    bool triangle = pairs->groups.low.members.first == pairs->groups.high.members.first;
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

static Status launch_groups(Stream *stream, const CpuPairs *pairs)
{
    const TileRun *low = &pairs->groups.low.run;
    const TileRun *high = &pairs->groups.high.run;
    int64_t body_bytes = direct_body_bytes(&pairs->layout);
    int64_t sum_bytes = direct_sum_bytes(&pairs->layout);
    Access accesses[] = {
        READS(pairs->frame, sizeof(Frame)),
        READS(low->bodies, low->tiles.count * body_bytes),
        READS(high->bodies, high->tiles.count * body_bytes),
        WRITES(low->sums, low->tiles.count * sum_bytes),
        WRITES(high->sums, high->tiles.count * sum_bytes),
        WRITES(pairs->overflow, BYTES_OF(int64_t, SUM_KINDS)),
    };
    return CPU_LAUNCH(stream, "pairs", run_pairs, pairs, accesses);
}

static Status launch_pairs(Stream *stream, const DirectPairs *all)
{
    for (int at = 0; at < all->count; at++) {
        TRY(launch_groups(stream,
                          &(CpuPairs){all->layout, all->frame, all->overflow, all->groups[at]}));
    }
    return OK;
}

void FOR_VECTOR(cpu_add_pairs)(DirectKernels *kernels)
{
    kernels->direct_pairs[REAL_PRECISION] = launch_pairs;
}
