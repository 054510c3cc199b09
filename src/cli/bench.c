#include "cli/bench/bench.h"

#include "base/host.h"
#include "cli/bench/lessons/table.h"
#include "cli/bench/runs/runs.h"
#include "cli/bench/shares/shares.h"
#include "cli/command.h"
#include "device/gpu_list.h"
#include "driver/capacity.h"
#include "driver/runtime_options.h"
#include "io/text/spelling.h"

#include <string.h>

/* An option's group is known by the address of its settings, so no group's come first. */
typedef struct {
    int64_t n;
    Path matrix;
    bool json;
    RuntimeSettings runtime;
    SharesSettings shares;
    RunsSettings runs;
} Settings;

static const Option OPTIONS[] = {
    {"n", OPTION_COUNT, offsetof(Settings, n), .placeholder = "N", .least = 2,
     .most = INT64_MAX / 2,
     .help = "The size of the problem: bodies, a matrix's rows, an array's elements, or the "
             "longest message's bytes. By default it suits the device. With all, it is the size of "
             "nbody alone; with overlap, the other two follow that."},
    {"matrix", OPTION_PATH, offsetof(Settings, matrix), .placeholder = "MATRIX",
     .names_matrix = true,
     .help = "For solve: a definite matrix to time in place of its own, and the reading of it."},
    {"json", OPTION_FLAG, offsetof(Settings, json), .help = "Print the results as JSON."},
    {0},
};

#define NAMES                                                                                      \
    "nbody|tree|orbits|treepm|matmul|solve|peak|vector-add|streams|memory|kernels|links|"          \
    "overlap|shares|runs|all"

typedef enum { FOR_RANK_0, FOR_ANY_RANKS, FOR_SEVERAL_RANKS } Company;

typedef struct {
    const char *name;
    Status (*run)(Bench *bench);
    Company company;
    bool needs_gpu; /* for some of its rows */
} Benchmark;

static const Benchmark BENCHMARKS[] = {
    {"nbody", bench_nbody, FOR_ANY_RANKS, false},
    {"tree", bench_tree, FOR_ANY_RANKS, false},
    {"orbits", bench_orbits, FOR_ANY_RANKS, false},
    {"treepm", bench_treepm, FOR_ANY_RANKS, false},
    {"matmul", bench_matmul, FOR_ANY_RANKS, true},
    {"solve", bench_solve, FOR_ANY_RANKS, false},
    {"peak", bench_peak_rates, FOR_ANY_RANKS, false},
    {"vector-add", bench_vector_add, FOR_ANY_RANKS, true},
    {"streams", bench_streams, FOR_RANK_0, true},
    {"memory", bench_memory, FOR_RANK_0, true},
    {"kernels", bench_kernels, FOR_RANK_0, true},
    {"links", bench_links, FOR_SEVERAL_RANKS, false},
    {"overlap", bench_overlap, FOR_SEVERAL_RANKS, false},
};

static Options options_of(void *memory)
{
    Settings *settings = memory;
    return (Options){.groups = {{"The benchmark", OPTIONS, settings},
                                shares_options(&settings->shares),
                                runs_options(&settings->runs),
                                runtime_options(&settings->runtime)}};
}

static const char *why_no_gpu(DeviceKind asked)
{
    GpuList list;
    const char *why = "this process is given none";
    status_free(asked == DEVICE_AUTO ? gpu_list(&list, &why) : OK);
    return asked == DEVICE_AUTO ? why : "--device asks for the CPU";
}

/* Beside a GPU, the CPU is a second device. */
static Status find_workers(Bench *bench)
{
    Runtime *runtime = bench->runtime;
    Worker own = {runtime->device, runtime->compute};
    if (own.device->kind != DEVICE_GPU) {
        bench->cpu = own;
        return OK;
    }
    bench->gpu = own;
    TRY(device_create(DEVICE_CPU, -1, runtime->placement.threads, &bench->cpu.device));
    bench->cpu.device->simd = runtime->placement.simd;
    return stream_create(bench->cpu.device, "cpu", PRIORITY_NORMAL, &bench->cpu.stream);
}

static void dismiss_on_stream(const void *arguments, int threads)
{
    (void)arguments;
    (void)threads;
    host_dismiss_threads();
}

/* So that one benchmark's threads do not slow the next one's. */
static Status dismiss_threads(const Worker *cpu)
{
    host_dismiss_threads();
    TRY(stream_submit(cpu->stream, dismiss_on_stream, "", 0));
    return stream_synchronize(cpu->stream);
}

static Needs on_any_ranks(const void *needs, int ranks)
{
    (void)ranks;
    return *(const Needs *)needs;
}

Status bench_check_room(const Bench *bench, int64_t count, const char *elements,
                        const Memory *counter)
{
    Needs needs = {.slabs.elements = count, .elements = elements, .memory = *counter};
    return capacity_check_alone(bench->runtime, on_any_ranks, &needs);
}

static Status run_one(Bench *bench, const Benchmark *benchmark)
{
    World *world = bench->runtime->world;
    if (benchmark->company != FOR_RANK_0) {
        TRY(benchmark->run(bench));
    } else {
        TRY(world_agree(world, world->rank == 0 ? benchmark->run(bench) : OK));
    }
    TRY(world_agree(world, dismiss_threads(&bench->cpu)));
    if (!bench->prints) {
        return OK;
    }
    if (benchmark->needs_gpu && bench->why_no_gpu) {
        printf("The GPU's rows are missing: %s.\n", bench->why_no_gpu);
    }
    if (benchmark->company == FOR_RANK_0 && world->size > 1) {
        puts("Rank 0 ran this alone.");
    } else if (bench->runtime->placement.shared_gpu && bench->runtime->placement.under_mps) {
        puts("Ranks share a GPU under MPS: these rates show latencies, but no link between GPUs.");
    } else if (bench->runtime->placement.shared_gpu) {
        puts("Ranks share a GPU: these rates say nothing about scaling.");
    } else if (bench->runtime->placement.shared_cores) {
        puts("Ranks share a core: these rates say nothing about scaling.");
    }
    return OK;
}

static Status run_selected(Bench *bench, const char *name, const Settings *settings)
{
    Runtime *runtime = bench->runtime;
    TRY(runtime_introduce(runtime));
    TRY(world_agree(runtime->world, find_workers(bench)));
    bench->cpu_lessons = lesson_kernels(bench->cpu.device).cpu_lessons;
    bench->gpu_lessons = lesson_kernels(runtime->device).gpu_lessons;
    TRY(json_merge(bench->results,
                   json_pack("{ss so so si si sb sb ss?}", "device",
                             DEVICE_NAMES[runtime->device->kind], "processor",
                             json_text(runtime->device->name), "cpu",
                             json_text(bench->cpu.device->name), "ranks", runtime->world->size,
                             "threads", runtime->device->threads, "shared_gpu",
                             runtime->placement.shared_gpu, "shared_cores",
                             runtime->placement.shared_cores, "why_no_gpu", bench->why_no_gpu)));
    for (int b = 0; b < COUNT_OF(BENCHMARKS); b++) {
        bool is_named = spelling_same(name, BENCHMARKS[b].name);
        bench->n = is_named || BENCHMARKS[b].run == bench_nbody ? settings->n : -1;
        bool is_lonely = BENCHMARKS[b].company == FOR_SEVERAL_RANKS && runtime->world->size == 1;
        if (is_named && is_lonely) {
            return bad_input("bench %s needs two ranks or more: start it with mpirun -np 2", name);
        }
        if (is_named || (spelling_same(name, "all") && !is_lonely)) {
            TRY(run_one(bench, &BENCHMARKS[b]));
        }
    }
    return settings->json && runtime->world->rank == 0 ? json_write(bench->results, stdout) : OK;
}

/* Refuses the options of one benchmark's group with any other. */
static Status check_group(const Options *options, const void *group, const char *owner,
                          const char *operand)
{
    Setting setting;
    for (int index = 0; !spelling_same(operand, owner) && options_at(options, index, &setting);
         index++) {
        if (setting.given && setting.settings == group) {
            return bad_input("--%s: is for bench %s", setting.option->name, owner);
        }
    }
    return OK;
}

static Status check_usage(const Settings *settings, const Options *options, const char *operand)
{
    bool known = operand && spelling_is_among(operand, WORDS("shares", "runs", "all"));
    for (int b = 0; operand && b < COUNT_OF(BENCHMARKS); b++) {
        known |= spelling_same(operand, BENCHMARKS[b].name);
    }
    if (!known) {
        return bad_input("bench needs the name of a benchmark: " NAMES);
    }
    if (*settings->matrix && (!spelling_same(operand, "solve") || settings->n > 0)) {
        return bad_input("--matrix: is for bench solve, in place of --n");
    }
    TRY(check_group(options, &settings->shares, "shares", operand));
    TRY(check_group(options, &settings->runs, "runs", operand));
    if (settings->n > 0 && spelling_same(operand, "runs")) {
        return bad_input("--n: bench runs has sizes of its own");
    }
    return settings->n > 0 && spelling_same(operand, "shares")
               ? bad_input("--n: bench shares takes --sizes in its place")
               : OK;
}

static Status run(World *world, void *memory, const Options *options, const char *operand)
{
    Settings *settings = memory;
    TRY(check_usage(settings, options, operand));
    if (spelling_same(operand, "shares")) {
        return bench_shares(world, options, &settings->shares, &settings->runtime, settings->json);
    }
    if (spelling_same(operand, "runs")) {
        return bench_runs(world, options, &settings->runs, &settings->runtime, settings->json);
    }
    DeviceKind asked = settings->runtime.device;
    Runtime runtime;
    Bench bench = {.runtime = &runtime,
                   .matrix = settings->matrix,
                   .transport = settings->runtime.transport,
                   .prints = !settings->json && world->rank == 0,
                   .results = json_object()};
    Status status = runtime_start(world, &settings->runtime, &runtime);
    if (!status) {
        bench.why_no_gpu = runtime.device->kind == DEVICE_GPU ? NULL : why_no_gpu(asked);
        status = run_selected(&bench, operand, settings);
    }
    if (bench.gpu.device) {
        stream_destroy(bench.cpu.stream);
        device_destroy(bench.cpu.device);
    }
    json_decref(bench.results);
    runtime_close(&runtime);
    return status;
}

const Command BENCH_COMMAND = {
    "bench",          NAMES " [OPTIONS]", "Measure speed against a baseline, and check the result.",
    sizeof(Settings), options_of,         run,
};
