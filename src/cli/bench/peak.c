/* bench peak: what the processors can do at best. Scaling reports hold their rates against it. */
#include "cli/bench/bench.h"

Status bench_peak_rates(Bench *bench)
{
    World *world = bench->runtime->world;
    const Worker *worker = bench_worker(bench);
    double copy;
    double flops[PRECISIONS];
    TRY(bench_copy(world, worker, bench->gpu.device ? 1 << 29 : 1 << 27, &copy));
    for (Precision precision = 0; precision < PRECISIONS; precision++) {
        TRY(bench_peak(world, worker, precision, &flops[precision]));
    }
    if (bench->prints) {
        printf("\nThe peak of %d rank(s) together:\n"
               "memory  %.1f GB/s, read plus written, in a copy\n"
               "single  %.1f GFLOP/s, in a loop of multiply-adds\n"
               "double  %.1f GFLOP/s\n",
               world->size, copy / 1e9, flops[PRECISION_SINGLE] / 1e9,
               flops[PRECISION_DOUBLE] / 1e9);
    }
    return json_merge(bench->results,
                      json_pack("{s{sf sf sf}}", "peak", "bytes_per_second", copy,
                                "single_flops_per_second", flops[PRECISION_SINGLE],
                                "double_flops_per_second", flops[PRECISION_DOUBLE]));
}
