/* The benchmarks. Each checks its result, and prints it beside a baseline from the same run. */
#pragma once

#include "cli/bench/lessons/lessons.h"
#include "cli/bench/table.h"
#include "cli/bench/timing.h"

typedef struct {
    Runtime *runtime;
    int64_t n;               /* -1 for the benchmark's own choice */
    const char *matrix;      /* of bench solve; empty for its own */
    TransportKind transport; /* as the user asked */
    bool prints;             /* this rank prints tables */
    json_t *results;         /* of all benchmarks */

    Worker cpu;
    Worker gpu;             /* without a device if there is none */
    const char *why_no_gpu; /* else NULL */

    /* Looked up once, as some lessons time only nanoseconds. */
    CpuLessons cpu_lessons;
    GpuLessons gpu_lessons;
} Bench;

/* Each adds its rows to the results. These are collective. */
Status bench_nbody(Bench *bench);
Status bench_tree(Bench *bench);
Status bench_orbits(Bench *bench);
Status bench_treepm(Bench *bench);
Status bench_matmul(Bench *bench);
Status bench_solve(Bench *bench);
Status bench_vector_add(Bench *bench);
Status bench_peak_rates(Bench *bench);

/* Collective. A part of bench_tree, with a table of its own. */
Status bench_hermite_rows(Bench *bench, int64_t bodies, json_t *rows);

/* These need two ranks or more. The second leaves the timeline tracing. */
Status bench_links(Bench *bench);
Status bench_overlap(Bench *bench);

/* These are about one GPU, and run on rank 0 alone. */
Status bench_streams(Bench *bench);
Status bench_memory(Bench *bench);
Status bench_kernels(Bench *bench);

/* Not collective. Fails unless this rank has room for what the counter holds, which is for `count`
 * elements. */
Status bench_check_room(const Bench *bench, int64_t count, const char *elements,
                        const Memory *counter);

/* The run's own device. */
static inline const Worker *bench_worker(const Bench *bench)
{
    return bench->gpu.device ? &bench->gpu : &bench->cpu;
}

/* --n, or the size that suits the device. */
static inline int64_t bench_size(const Bench *bench, int64_t with_gpu, int64_t without)
{
    return bench->n > 0 ? bench->n : bench->gpu.device ? with_gpu : without;
}

/* For a case that a benchmark can do without. If its capacity_check failed, says so, and frees that
 * failure. */
static inline bool bench_leaves_out(World *world, const char *benchmark, Status too_large)
{
    if (!too_large) {
        return false;
    }
    log_note(&world->log, "bench %s leaves out its largest case: %s", benchmark,
             too_large->message);
    status_free(too_large);
    return true;
}

/* A new list of rows among the results, which own it. */
static inline Status bench_add_rows(Bench *bench, const char *name, json_t **rows)
{
    *rows = json_array();
    return json_merge(bench->results, json_pack("{so}", name, *rows));
}
