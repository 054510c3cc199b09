/* bench nbody: whole leapfrog steps on a Plummer sphere, beside the textbook's force kernel. */
#include "cli/bench.h"

#include "base/quantity.h"
#include "cli/textbook.h"
#include "nbody/models.h"
#include "nbody/random.h"
#include "nbody/system.h"
#include "run/capacity.h"

#include <inttypes.h>

/* Of a pair taken once: 3 differences, 3 + 6 multiply-adds, 4 products and a reciprocal root. */
static const double FLOPS_PER_INTERACTION = 26.0 / 2;

static const double SOFTENING = 0.01;
static const double STEP = 1e-3;
static const double ALLOWED_ERROR[PRECISIONS] = {1e-6, 1e-13};

enum { GPU_BODIES = 1 << 20, GPU_FEW = 1 << 14, CPU_BODIES = 1 << 15 };

typedef struct {
    const char *name;
    Precision precision;
    bool equal_masses;
    int64_t bodies;
} Case;

typedef struct {
    Runtime *runtime;
    Case of;
    System system;
    Bodies all; /* for the baseline and the check */
    Measurement time;
    double bytes_per_body;
    TextbookResult textbook;
} Trial;

static Needs trial_needs(const void *context, int ranks)
{
    const Trial *trial = context;
    Needs needs =
        system_needs(trial->runtime->device->kind, trial->of.precision, trial->of.bodies, ranks);
    needs.host_bytes += (double)trial->of.bodies * (BODY_HOST_BYTES + TEXTBOOK_BODY_BYTES);
    needs.device_bytes += (double)trial->of.bodies * TEXTBOOK_BODY_BYTES;
    return needs;
}

/* With unequal masses no two are alike, so that no tile takes the kernel's shortcut. */
static void make_bodies(Case of, Bodies *bodies)
{
    model_make((Model){MODEL_PLUMMER, of.bodies, 1}, 1, bodies);
    for (int64_t i = 0; !of.equal_masses && i < bodies->range.count; i++) {
        Random random = {2, (uint64_t)(bodies->range.first + i), 0};
        bodies->mass[i] *= 0.5 + random_uniform(&random);
    }
}

static Status take_step(void *system)
{
    return system_step(system, STEP, false);
}

/* The median relative error of a sample of the slab's accelerations, against sums in long double.
 */
static Status check_forces(Trial *trial, double *error)
{
    System *system = &trial->system;
    TRY(system_download(system, false));
    *error = textbook_error(&trial->all, SOFTENING, system->host.range, system->host.acceleration);
    TRY(world_max_real(trial->runtime->world, error, 1));
    if (!(*error < ALLOWED_ERROR[trial->of.precision])) {
        return failure("bench nbody: wrong forces: the median error is %g", *error);
    }
    return OK;
}

static Status measure(Trial *trial, double *error)
{
    Runtime *runtime = trial->runtime;
    World *world = runtime->world;
    System *system = &trial->system;
    Gravity gravity = {trial->of.precision, 1, SOFTENING};
    TRY(capacity_check(runtime, trial_needs, trial));
    TRY(world_agree(world, bodies_allocate((Range){0, trial->of.bodies}, &trial->all)));
    make_bodies(trial->of, &trial->all);

    int64_t bytes_before = runtime->device->allocated_bytes;
    TRY(world_agree(world, system_create(runtime, trial->of.bodies, gravity, system)));
    make_bodies(trial->of, &system->host);
    TRY(system_start(system));
    int64_t own = system->host.range.count;
    trial->bytes_per_body =
        own > 0 ? (double)(runtime->device->allocated_bytes - bytes_before) / (double)own : 0;
    TRY(world_max_real(world, &trial->bytes_per_body, 1));

    /* The timed steps skip the potential, so check the kernel that does. */
    TRY(system_step(system, 0, false));
    TRY(check_forces(trial, error));
    TRY(bench_time(runtime, take_step, system, 1.5, 5, &trial->time));
    return textbook_measure(runtime, &trial->all, gravity, &trial->textbook);
}

static Status run_case(Runtime *runtime, Case of, double peak, bool print, json_t *rows)
{
    Trial trial = {.runtime = runtime, .of = of};
    double error = 0;
    Status status = runtime_drain(runtime, measure(&trial, &error));
    system_destroy(&trial.system);
    bodies_free(&trial.all);
    TRY(status);

    double rate = (double)of.bodies * (double)of.bodies / trial.time.median;
    int64_t units = runtime->device->kind == DEVICE_GPU ? 1 : runtime->device->threads;
    TRY(world_reduce(runtime->world, &units, 1, REDUCE_SUM));
    double speedup = rate / (double)units / trial.textbook.rate;
    double share = rate * FLOPS_PER_INTERACTION / peak;
    if (print) {
        printf("%-22s %8" PRId64 " %9s %5.1f%% %10.3e %4.0f%% %10.3e %6.2f %8.1e %6.0f\n", of.name,
               of.bodies, format_seconds(trial.time.median).text, 100 * trial.time.spread, rate,
               100 * share, trial.textbook.rate, speedup, error, trial.bytes_per_body);
        fflush(stdout);
    }
    json_array_append_new(
        rows,
        json_pack("{ss sI sf sf si sf sf sf sf sf sf sf}", "case", of.name, "bodies",
                  (json_int_t)of.bodies, "seconds_per_step", trial.time.median, "spread",
                  trial.time.spread, "repeats", trial.time.repeats, "interactions_per_second", rate,
                  "share_of_peak", share, "baseline_interactions_per_second", trial.textbook.rate,
                  "speedup", speedup, "median_error", error, "baseline_median_error",
                  trial.textbook.error, "device_bytes_per_body", trial.bytes_per_body));
    return OK;
}

static void print_legend(const Runtime *runtime, const double peak[PRECISIONS])
{
    bool gpu = runtime->device->kind == DEVICE_GPU;
    printf(
        "\nrate      interactions/s over whole steps; N bodies make N^2\n"
        "peak      at %.0f flops an interaction, of the measured %.3g (single) and %.3g (double) "
        "flop/s\n"
        "baseline  %s, forces only\n"
        "ratio     the rate for each %s, over the baseline\n"
        "error     median relative force error, against sums in extended precision\n"
        "B/body    device memory on the fullest rank, for each of its bodies\n",
        FLOPS_PER_INTERACTION, peak[PRECISION_SINGLE], peak[PRECISION_DOUBLE],
        gpu ? "the textbook shared-memory kernel on one GPU" : "the plain loop at -O3 on one core",
        gpu ? "rank" : "thread");
    if (runtime->placement.shared_gpu) {
        puts("Ranks share a GPU: these rates say nothing about scaling.");
    }
}

Status bench_nbody(Runtime *runtime, const BenchSettings *settings, json_t *results)
{
    bool gpu = runtime->device->kind == DEVICE_GPU;
    int64_t bodies = settings->n > 0 ? settings->n : gpu ? GPU_BODIES : CPU_BODIES;
    const Case cases[] = {
        {"single, unequal masses", PRECISION_SINGLE, false, bodies},
        {"single, equal masses", PRECISION_SINGLE, true, bodies},
        {"double, unequal masses", PRECISION_DOUBLE, false, bodies},
        {"single, unequal masses", PRECISION_SINGLE, false, GPU_FEW},
    };
    int count = COUNT_OF(cases) - (settings->n > 0 || !gpu);

    double peak[PRECISIONS];
    TRY(bench_peak(runtime, PRECISION_SINGLE, &peak[PRECISION_SINGLE]));
    TRY(bench_peak(runtime, PRECISION_DOUBLE, &peak[PRECISION_DOUBLE]));
    json_t *rows = json_array();
    TRY(json_merge(results, json_pack("{so}", "nbody", rows)));

    bool print = !settings->json && runtime->world->rank == 0;
    if (print) {
        printf("%-22s %8s %9s %6s %10s %5s %10s %6s %8s %6s\n", "direct gravity", "bodies", "step",
               "spread", "rate", "peak", "baseline", "ratio", "error", "B/body");
    }
    for (int c = 0; c < count; c++) {
        TRY(run_case(runtime, cases[c], peak[cases[c].precision], print, rows));
    }
    if (print) {
        print_legend(runtime, peak);
    }
    return OK;
}
