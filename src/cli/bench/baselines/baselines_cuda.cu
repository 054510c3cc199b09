/* The benchmarks' baselines, compiled once for each precision. The build lets the compiler fuse
 * and flush to zero here, so that they are at their best. */
#include "kernels/common/launch.cuh"

extern "C" {
#include "cli/bench/baselines/table.h"
}

#include "kernels/common/real.h"

namespace
{

constexpr int THREADS = 256;

struct alignas(16) Body {
    Real x;
    Real y;
    Real z;
    Real mass;
};

/* One thread for each target; the block stages the sources through shared memory. The rate of
 * issue bounds the speed. */
__global__ void textbook_kernel(const Textbook problem)
{
    __shared__ Body staged[THREADS];
    const auto *bodies = static_cast<const Body *>(problem.bodies);
    auto softening_squared = static_cast<Real>(problem.softening * problem.softening);
    int64_t target = static_cast<int64_t>(blockIdx.x) * THREADS + threadIdx.x;
    Body own = target < problem.targets ? bodies[target] : Body{};

    Real ax = 0;
    Real ay = 0;
    Real az = 0;
    for (int64_t first = 0; first < problem.count; first += THREADS) {
        int64_t source = first + threadIdx.x;
        staged[threadIdx.x] = source < problem.count ? bodies[source] : Body{};
        __syncthreads();
#pragma unroll 32
        for (int j = 0; j < THREADS; j++) {
            Body other = staged[j];
            Real dx = other.x - own.x;
            Real dy = other.y - own.y;
            Real dz = other.z - own.z;
            Real inverse = REAL_CALL(rsqrt)(softening_squared + dx * dx + dy * dy + dz * dz);
            Real weight = other.mass * inverse * inverse * inverse;
            ax += weight * dx;
            ay += weight * dy;
            az += weight * dz;
        }
        __syncthreads();
    }

    if (target < problem.targets) {
        Real *acceleration = static_cast<Real *>(problem.acceleration) + 3 * target;
        acceleration[0] = ax;
        acceleration[1] = ay;
        acceleration[2] = az;
    }
}

Status textbook(Stream *stream, const Textbook *problem)
{
    auto blocks = static_cast<unsigned>(size_divide_up(problem->targets, THREADS));
    return launch(stream, "textbook", textbook_kernel, blocks, THREADS, *problem);
}

constexpr int PEAK_BLOCKS = 16384;
constexpr int ROUND_LENGTH = 256;

/* Every thread runs eight chains of multiply-adds that read a single register each. The arithmetic
 * units bound the speed. */
__global__ void peak_kernel(const Peak peak)
{
    Real values[8];
    for (int c = 0; c < 8; c++) {
        values[c] = static_cast<Real>(threadIdx.x + c) / 1024;
    }
    for (int round = 0; round < static_cast<int>(peak.rounds); round++) {
#pragma unroll
        for (int c = 0; c < ROUND_LENGTH; c++) {
            values[c % 8] = values[c % 8] * values[c % 8] - static_cast<Real>(1.5);
        }
    }
    Real total = 0;
    for (Real value : values) {
        total += value;
    }
    if (total > 100) { /* never: the map keeps each value within [-1.5, 1.5] */
        *peak.sink = total;
    }
}

Status peak(Stream *stream, const Peak *arguments, double *flops)
{
    *flops = 2.0 * ROUND_LENGTH * THREADS * PEAK_BLOCKS * static_cast<double>(arguments->rounds);
    return launch(stream, "peak", peak_kernel, PEAK_BLOCKS, THREADS, *arguments);
}

} // namespace

void FOR_REAL(cuda_add_baselines)(BaselineKernels *kernels)
{
    kernels->textbook[REAL_PRECISION] = textbook;
    kernels->peak[REAL_PRECISION] = peak;
}
