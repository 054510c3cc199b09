/* bench tree: the methods for isolated systems beyond direct leapfrog steps. */
#include "cli/bench/bench.h"

enum { GPU_HERMITE_BODIES = 1 << 17, CPU_HERMITE_BODIES = 1 << 11 };

Status bench_tree(Bench *bench)
{
    json_t *rows;
    TRY(bench_add_rows(bench, "tree", &rows));
    return bench_hermite_rows(bench, bench_size(bench, GPU_HERMITE_BODIES, CPU_HERMITE_BODIES),
                              rows);
}
