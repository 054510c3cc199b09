#include "kernels/common/cpu.h"
#include "kernels/particles/invariants_math.h"
#include "kernels/particles/table.h"

static void add_tiles(InvariantsOf *sum_tile, const void *arguments, int64_t tiles, int threads,
                      ExactSum *totals)
{
#pragma omp parallel for num_threads(threads)
    for (int64_t tile = 0; tile < tiles; tile++) {
        double sums[INVARIANT_COUNT] = {0};
        sum_tile(arguments, tile, 0, 1, sums);
#pragma omp critical(invariants)
        for (int k = 0; k < INVARIANT_COUNT; k++) {
            exact_sum_add(&totals[k], sums[k]);
        }
    }
}

static void run_invariants(const void *arguments, int threads)
{
    const Invariants *bodies = arguments;
    add_tiles(invariants_of_tile, bodies, size_divide_up(bodies->count, bodies->tile),
              host_threads_for(bodies->count, threads), bodies->sums);
}

static Status invariants(Stream *stream, const Invariants *bodies)
{
    int64_t bytes = BYTES_OF(double, bodies->count);
    Access accesses[] = {READS(bodies->position, 3 * bytes), READS(bodies->velocity, 3 * bytes),
                         READS(bodies->mass, bytes), READS(bodies->potential, bytes),
                         WRITES(bodies->sums, BYTES_OF(ExactSum, INVARIANT_COUNT))};
    return CPU_LAUNCH(stream, "invariants", run_invariants, bodies, accesses);
}

static void run_particles_invariants(const void *arguments, int threads)
{
    const ParticlesInvariants *slab = arguments;
    add_tiles(invariants_of_column, slab, slab->columns, host_threads_for(slab->count, threads),
              slab->sums);
}

static Status particles_invariants(Stream *stream, const ParticlesInvariants *slab)
{
    Access accesses[] = {READS(slab->starts, BYTES_OF(int32_t, slab->columns * slab->side + 1)),
                         READS(slab->particles, BYTES_OF(Particle, slab->count)),
                         READS(slab->forces, BYTES_OF(Force, slab->count)),
                         WRITES(slab->sums, BYTES_OF(ExactSum, INVARIANT_COUNT))};
    return CPU_LAUNCH(stream, "invariants", run_particles_invariants, slab, accesses);
}

void cpu_add_invariant_kernels(ParticleKernels *kernels)
{
    kernels->invariants = invariants;
    kernels->particles_invariants = particles_invariants;
}
