#include "cli/bench/baselines/table.h"
#include "kernels/common/cpu.h"
#include "kernels/common/vector.h"

/* Enough independent chains to cover the latency of two multiply-add units. */
enum { CHAINS = 12, REPEATS = 256 };

static void run_peak(const void *arguments, int threads)
{
    const Peak *peak = arguments;
    double total = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : total)
    for (int thread = 0; thread < threads; thread++) {
        Vector chains[CHAINS];
        for (int c = 0; c < CHAINS; c++) {
            chains[c] = vector_of((Real)(c + thread));
        }
        for (int64_t round = 0; round < peak->rounds * REPEATS; round++) {
#pragma GCC unroll 12
            for (int c = 0; c < CHAINS; c++) {
                chains[c] = vector_multiply_add(chains[c], vector_of((Real)0.75), vector_of(1));
            }
        }
        for (int c = 0; c < CHAINS; c++) {
            total += vector_sum(chains[c]);
        }
    }
    *peak->sink = total;
}

static Status launch_peak(Stream *stream, const Peak *peak, double *flops)
{
    *flops = 2.0 * CHAINS * REPEATS * LANES * (double)peak->rounds * stream->device->threads;
    Access accesses[] = {WRITES(peak->sink, sizeof(double))};
    return CPU_LAUNCH(stream, "peak", run_peak, peak, accesses);
}

void FOR_VECTOR(cpu_add_peak)(BaselineKernels *kernels)
{
    kernels->peak[REAL_PRECISION] = launch_peak;
}
