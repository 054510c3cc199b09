#include "cli/bench.h"

#include "base/host.h"
#include "cli/command.h"

#include <string.h>

static const Option OPTIONS[] = {
    {"n", OPTION_COUNT, offsetof(BenchSettings, n), .placeholder = "N", .least = 2,
     .most = INT64_MAX / 2,
     .help = "The size of the problem. By default it suits the device, and a GPU also gets a small "
             "one."},
    {"json", OPTION_FLAG, offsetof(BenchSettings, json), .help = "Print the results as JSON."},
    {0},
};

static const struct {
    const char *name;
    Status (*run)(Runtime *runtime, const BenchSettings *settings, json_t *results);
} BENCHMARKS[] = {
    {"nbody", bench_nbody},
};

Status bench_time(Runtime *runtime, Status (*work)(void *context), void *context, double seconds,
                  int least, Measurement *measurement)
{
    double once = -host_seconds();
    TRY(work(context));
    once += host_seconds();
    TRY(world_max_real(runtime->world, &once, 1));
    int repeats = (int)fmax(least, fmin(seconds / once, SAMPLE_LIMIT));

    double times[SAMPLE_LIMIT];
    double before = host_seconds();
    for (int r = 0; r < repeats; r++) {
        TRY(work(context));
        double now = host_seconds();
        times[r] = now - before;
        before = now;
    }
    TRY(world_max_real(runtime->world, times, repeats));
    statistics_sort(times, repeats);
    double median = statistics_quantile(times, repeats, 0.5);
    double width =
        statistics_quantile(times, repeats, 0.9) - statistics_quantile(times, repeats, 0.1);
    *measurement = (Measurement){median, width / median, repeats};
    return OK;
}

typedef struct {
    Runtime *runtime;
    Precision precision;
    Peak arguments;
    double flops;
} PeakJob;

static Status run_peak(void *context)
{
    PeakJob *job = context;
    Runtime *runtime = job->runtime;
    TRY(runtime->kernels.peak[job->precision](runtime->compute, &job->arguments, &job->flops));
    TRY(runtime_synchronize(runtime));
    return world_barrier(runtime->world);
}

Status bench_peak(Runtime *runtime, Precision precision, double *flops_per_second)
{
    PeakJob job = {
        runtime, precision, {runtime->device->kind == DEVICE_GPU ? 500 : 20000, NULL}, 0};
    TRY(device_allocate(runtime->device, sizeof(double), &job.arguments.sink));
    Measurement time = {0};
    Status status = runtime_drain(runtime, bench_time(runtime, run_peak, &job, 0.1, 3, &time));
    device_release(runtime->device, job.arguments.sink);
    TRY(status);

    int64_t flops = (int64_t)job.flops;
    TRY(world_reduce(runtime->world, &flops, 1, REDUCE_SUM));
    *flops_per_second = (double)flops / time.median;
    return OK;
}

static Options options_of(void *memory)
{
    BenchSettings *settings = memory;
    return (Options){
        .groups = {{"The benchmark", OPTIONS, settings}, runtime_options(&settings->runtime)}};
}

static bool selects(const char *operand, int benchmark)
{
    return operand &&
           (strcmp(operand, "all") == 0 || strcmp(operand, BENCHMARKS[benchmark].name) == 0);
}

static Status run_selected(Runtime *runtime, const BenchSettings *settings, const char *operand,
                           json_t *results)
{
    TRY(runtime_introduce(runtime));
    TRY(json_merge(results,
                   json_pack("{ss so si si sb}", "device", DEVICE_NAMES[runtime->device->kind],
                             "processor", json_text(runtime->device->name), "ranks",
                             runtime->world->size, "threads", runtime->device->threads,
                             "shared_gpu", runtime->placement.shared_gpu)));
    for (int b = 0; b < COUNT_OF(BENCHMARKS); b++) {
        if (selects(operand, b)) {
            TRY(BENCHMARKS[b].run(runtime, settings, results));
        }
    }
    return settings->json && runtime->world->rank == 0 ? json_write(results, stdout) : OK;
}

static Status run(World *world, void *memory, const Options *options, const char *operand)
{
    (void)options;
    bool known = false;
    for (int b = 0; b < COUNT_OF(BENCHMARKS); b++) {
        known |= selects(operand, b);
    }
    if (!known) {
        return bad_input("bench needs the name of a benchmark: nbody, or all");
    }
    BenchSettings *settings = memory;
    Runtime runtime;
    json_t *results = json_object();
    Status status = runtime_open(world, &settings->runtime, &runtime);
    if (!status) {
        status = run_selected(&runtime, settings, operand, results);
    }
    json_decref(results);
    runtime_close(&runtime);
    return status;
}

const Command BENCH_COMMAND = {
    "bench",
    "nbody|all [OPTIONS]",
    "Measure speed against a baseline, and check the result.",
    sizeof(BenchSettings),
    options_of,
    run,
};
