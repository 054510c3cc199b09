#include "cli/bench/runs/runs.h"

#include "base/host.h"
#include "base/quantity.h"
#include "cli/bench/children/runner.h"
#include "cli/bench/children/scratch.h"
#include "cli/bench/runs/compare.h"
#include "cli/bench/table.h"
#include "io/text/spelling.h"

#include <string.h>

typedef enum { HERNQUIST, GALAXY, SMALL_BOX, LARGE_BOX, MERGER, RUN_COUNT } RunKind;

static const char *const NAMES[] = {"hernquist", "galaxy", "small-box",
                                    "large-box", "merger", NULL};

static const Option OPTIONS[] = {
    {"runs", OPTION_TEXT, offsetof(RunsSettings, chosen), .placeholder = "NAME,...",
     .help = "Some of hernquist, galaxy, small-box, large-box and merger; by default all."},
    {"galaxy", OPTION_PATH, offsetof(RunsSettings, galaxy), .placeholder = "FILE",
     .help = "GADGET-2's galaxy_littleendian.dat; without it, that run is left out."},
    {0},
};

OptionGroup runs_options(RunsSettings *settings)
{
    return (OptionGroup){"Whole runs", OPTIONS, settings};
}

typedef struct {
    const char *const *words;
    const char *const *on_gpu;
    const char *const *on_cpu;
    const char *reference; /* the option that makes one; or NULL */
    double most_wave;      /* in h/Mpc, of a box */
    double bound;          /* of the radii from 1% up, or of the power */
} WholeRun;

static const double ENERGY_BOUND = 1e-3;

/* The bounds of the radii and the power hold for the GPU's sizes. The CPU's are so small that
 * chance alone exceeds those. */
static const double CPU_ALLOWANCE = 10;

static const WholeRun RUNS[RUN_COUNT] = {
    [HERNQUIST] = {WORDS("--model=hernquist"), WORDS("--n=2M", "--softening=0.0005", "--t-end=1"),
                   WORDS("--n=4k", "--softening=0.005", "--t-end=0.1"), "--time-steps=fixed",
                   .bound = 0.02},
    [GALAXY] = {WORDS("--softening=1:1.0,2:0.4"), WORDS("--t-end=3"), WORDS("--t-end=0.02"),
                .reference = NULL},
    [SMALL_BOX] = {WORDS("--model=lcdm"), WORDS("--n=256^3", "--box=256Mpc", "--z-end=0"),
                   WORDS("--n=16^3", "--box=16Mpc", "--z-start=9", "--z-end=3"), "--dt=0.00125", 5,
                   0.005},
    [LARGE_BOX] = {WORDS("--model=lcdm", "--z-end=0"), WORDS("--n=256^3", "--box=1000Mpc"),
                   WORDS("--n=16^3", "--box=62.5Mpc"), "--dt=0.005", 0.8, 0.002},
    [MERGER] = {WORDS("--model=merger", "--dt=0.001", "--t-end=0.24", "--snapshot-every=0.08"),
                WORDS("--n=16M"), WORDS("--n=2k"), .reference = NULL},
};

enum { MERGER_SNAPSHOTS = 4 };

static const Column COLUMNS[] = {
    {"case", "Run", AS_TEXT},
    {"seconds", "Command", AS_SECONDS},
    {"setup_seconds", "Set-up", AS_SECONDS},
    {"finish_seconds", "Finish", AS_SECONDS},
    {"snapshot_wait_seconds", "Snapshot", AS_SECONDS},
    {"evaluations", "Forces", AS_COUNT},
    {"energy_error", "Energy", AS_POWER_OF_TEN},
    {"error", "Radii or P(k)", AS_POWER_OF_TEN},
    {"core_error", "0.1% radius", AS_POWER_OF_TEN},
    {"reference_seconds", "Fixed step", AS_SECONDS},
    {0},
};

static const char LEGEND[] =
    "Command is from the start of the process to its end. Snapshot is the steps' wait for each, "
    "and\n"
    "Forces the evaluations for each body. The last three are against a run with a fixed step.";

typedef struct {
    World *world;
    const RunsSettings *settings;
    bool on_gpu;
    Runner runner;
    json_t *rows;
} Runs;

static Status run(Runs *runs, RunKind kind, bool is_reference, double *seconds, json_t **summary)
{
    const WholeRun *whole = &RUNS[kind];
    Arguments words = {0};
    arguments_add(&words, "nbody");
    arguments_add_all(&words, whole->words);
    arguments_add_all(&words, runs->on_gpu ? whole->on_gpu : whole->on_cpu);
    if (kind == GALAXY) {
        arguments_add(&words, "--input=%s", runs->settings->galaxy);
    }
    if (is_reference) {
        arguments_add(&words, "%s", whole->reference);
    }
    double start = host_seconds();
    RunRequest request = {&words, is_reference ? "reference" : "run", .ranks = 1};
    TRY(runner_run(&runs->runner, request, summary));
    *seconds = host_seconds() - start;
    log_note(&runs->world->log, "%s%s: %s", NAMES[kind], is_reference ? " with a fixed step" : "",
             format_seconds(*seconds).text);
    return OK;
}

static void describe(RunKind kind, const json_t *summary, json_t *row)
{
    const json_t *parts = json_object_get(summary, "seconds");
    const json_t *rank = json_array_get(json_object_get(summary, "per_rank"), 0);
    json_object_set(row, "processor", json_object_get(rank, "processor"));
    table_set(row, "total_seconds", table_get(parts, "total"));
    table_set(row, "setup_seconds", table_get(parts, "setup"));
    table_set(row, "finish_seconds", table_get(parts, "finish"));
    table_set(row, "energy_error", table_get(summary, "max_energy_error"));
    table_set(row, "peak_memory", table_get(rank, "peak_memory"));
    if (kind == MERGER) {
        table_set(row, "snapshot_wait_seconds", table_get(parts, "io_exposed") / MERGER_SNAPSHOTS);
    } else {
        table_set(row, "evaluations",
                  round(table_get(summary, "force_evaluations") / table_get(summary, "bodies")));
    }
}

static Status compare(Runs *runs, RunKind kind, json_t *row)
{
    double seconds;
    json_t *summary;
    Status status = run(runs, kind, true, &seconds, &summary);
    const json_t *rank = json_array_get(json_object_get(summary, "per_rank"), 0);
    table_set(row, "reference_peak_memory", table_get(rank, "peak_memory"));
    json_decref(summary);
    TRY(status);
    table_set(row, "reference_seconds", seconds);

    Path folders[2];
    TRY(path_format(folders[0], "%s/run", runs->runner.folder));
    TRY(path_format(folders[1], "%s/reference", runs->runner.folder));
    double errors[2] = {NAN, 0};
    TRY(kind == HERNQUIST ? compare_radii(runs->world, folders[0], folders[1], errors)
                          : compare_power(folders[0], folders[1], RUNS[kind].most_wave, errors));
    table_set(row, "error", errors[0]);
    if (kind == HERNQUIST) {
        table_set(row, "core_error", errors[1]);
    }
    double bound = RUNS[kind].bound * (runs->on_gpu ? 1 : CPU_ALLOWANCE);
    return errors[0] <= bound && errors[1] <= 2 * bound
               ? OK
               : failure("it differs from the run with a fixed step by %.2g%%, which is too much",
                         100 * (errors[0] <= bound ? errors[1] : errors[0]));
}

static Status time_one(Runs *runs, RunKind kind)
{
    double seconds;
    json_t *summary;
    Status status = run(runs, kind, false, &seconds, &summary);
    json_t *row = NULL;
    if (!status) {
        row = json_pack("{ss sf}", "case", NAMES[kind], "seconds", seconds);
        json_array_append_new(runs->rows, row);
        describe(kind, summary, row);
    }
    json_decref(summary);
    TRY(status);
    TRY(RUNS[kind].reference ? compare(runs, kind, row) : OK);
    double energy = table_get(row, "energy_error");
    return RUNS[kind].most_wave > 0 || energy <= ENERGY_BOUND
               ? OK
               : failure("its energy error is %.2g, and over %g", energy, ENERGY_BOUND);
}

/* A run that is not accurate enough does not keep the others from being timed. */
static Status time_all(Runs *runs, unsigned chosen)
{
    Status first = OK;
    for (RunKind kind = HERNQUIST; kind < RUN_COUNT; kind++) {
        Status status = runner_check_signals();
        if (!status && chosen >> kind & 1) {
            status = runner_open(&runs->runner);
            status = status ? status : status_at(time_one(runs, kind), "%s", NAMES[kind]);
            status = status_first(status, runner_close(&runs->runner));
        }
        first = status_first(first, status);
    }
    return first;
}

static Status report(const Runs *runs, bool as_json)
{
    const char *processor =
        json_string_value(json_object_get(json_array_get(runs->rows, 0), "processor"));
    if (!as_json) {
        printf("\nWhole runs on %s\n", processor);
        table_print(COLUMNS, runs->rows, 0);
        printf("\n%s\n", LEGEND);
        return OK;
    }
    json_t *results = json_pack("{ss ss sO}", "device", runs->on_gpu ? "gpu" : "cpu", "processor",
                                processor, "runs", runs->rows);
    Status status = results ? json_write(results, stdout) : failure("out of memory");
    json_decref(results);
    return status;
}

Status bench_runs(World *world, const Options *options, const RunsSettings *settings,
                  const RuntimeSettings *runtime, bool as_json)
{
    TRY(runner_refuse_launcher(world, "runs"));
    unsigned chosen = *settings->galaxy ? ~0U : ~(1U << GALAXY);
    TRY(runner_choose("runs", settings->chosen, NAMES, &chosen));
    if (chosen >> GALAXY & 1 && !*settings->galaxy) {
        return bad_input("--runs: galaxy needs its file; give --galaxy FILE");
    }
    Runs runs = {.world = world, .settings = settings};
    DeviceKind device;
    TRY(runner_choose_device(runtime, &device));
    TRY(runner_pass_options(options, runtime, device, &runs.runner));
    TRY(runner_catch_signals());
    runs.on_gpu = device == DEVICE_GPU;
    runs.rows = json_array();
    Status status = time_all(&runs, chosen);
    status = status_first(status, json_array_size(runs.rows) ? report(&runs, as_json) : OK);
    json_decref(runs.rows);
    return status;
}
