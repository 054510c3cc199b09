#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/particles/table.h"
}

#include "kernels/particles/invariants_math.h"

/* One warp for each tile: lanes stride through it, then combine by a fixed tree. Memory bounds
 * the speed. */
template <typename Arguments, InvariantsOf *sum_tile>
static __global__ void invariants_kernel(const __grid_constant__ Arguments bodies)
{
    double sums[INVARIANT_COUNT] = {};
    sum_tile(&bodies, blockIdx.x, static_cast<int>(threadIdx.x), WARP, sums);

    for (int k = 0; k < INVARIANT_COUNT; k++) {
        double sum = sum_over_lanes(sums[k]);
        if (threadIdx.x == 0) {
            exact_sum_add_atomically(&bodies.sums[k], sum);
        }
    }
}

static Status invariants(Stream *stream, const Invariants *bodies)
{
    auto tiles = static_cast<unsigned>(size_divide_up(bodies->count, bodies->tile));
    return launch(stream, "invariants", invariants_kernel<Invariants, invariants_of_tile>, tiles,
                  WARP, *bodies);
}

static Status particles_invariants(Stream *stream, const ParticlesInvariants *slab)
{
    return launch(stream, "invariants",
                  invariants_kernel<ParticlesInvariants, invariants_of_column>,
                  static_cast<unsigned>(slab->columns), WARP, *slab);
}

void cuda_add_invariant_kernels(ParticleKernels *kernels)
{
    kernels->invariants = invariants;
    kernels->particles_invariants = particles_invariants;
}
