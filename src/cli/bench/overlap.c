/* bench overlap: how much of a slow link's time each workload hides, in wall-clock time.
 *
 * The link is slowed until a step's transfers take half as long as the kernels beside them. The
 * steps of one run then alternate between three settings of the link and the overlap, so that a
 * drift in the machine's speed affects all three alike. */
#include "base/host.h"
#include "cli/bench/bench.h"
#include "cli/command.h"
#include "driver/capacity.h"
#include "driver/matmul/workload.h"
#include "driver/nbody/workload.h"
#include "driver/solve/workload.h"

#include <stdlib.h>
#include <string.h>

static const double TRANSFER_SHARE = 0.5;
static const double SECONDS_FOR_A_CASE = 18;

enum { WORD_LIMIT = 16, BATCHES = 5, ROUND_LIMIT = 1000 };

static const Column COLUMNS[] = {
    {"case", "Workload", AS_TEXT},
    {"size", "Size", AS_COUNT},
    {"link_bytes_per_second", "Link, GB/s", AS_RATE},
    {"beside_seconds", "Kernels beside", AS_SECONDS},
    {"transfer_seconds", "Transfers", AS_SECONDS},
    {"free_seconds", "Step: no delay", AS_SECONDS},
    {"seconds", "overlap on", AS_SECONDS},
    {"off_seconds", "off", AS_SECONDS},
    {"hidden", "Hidden", AS_PERCENT},
    {"hidden_error", "+-", AS_PERCENT},
    {"reduction_seconds", "Reductions", AS_SECONDS},
    {"first_panel_seconds", "First panel", AS_SECONDS},
    {0},
};

typedef struct {
    const Command *command;
    const Workload *workload;
    const char *arguments; /* each %1$d is the size */
    int size_on_gpu;
    int size_on_cpu;
    double power; /* a step's work grows as this power of the size */
    bool starts_exposed;
} Case;

static const Case CASES[] = {
    {&NBODY_COMMAND, &NBODY_WORKLOAD,
     "--model plummer --n %1$d --gravity direct --dt 1e-4 --steps 1e6 --diagnostics-every never",
     1 << 18, 1 << 14, 2, false},
    {&MATMUL_COMMAND, &MATMUL_WORKLOAD,
     "random:%1$dx4096 random:4096x%1$d --method native --grid-columns 1", 16384, 768, 2, true},
    {&SOLVE_COMMAND, &SOLVE_WORKLOAD, "poisson:%1$dx%1$dx%1$d --tolerance 1e-300", 320, 128, 3,
     false},
};

static double usual_size(const Bench *bench, const Case *of)
{
    return bench->gpu.device ? of->size_on_gpu : of->size_on_cpu;
}

/* --n counts bodies, and the other cases follow with as large a share of their usual work. */
static double shrinkage(const Bench *bench)
{
    return bench->n > 0 ? (double)bench->n / usual_size(bench, CASES) : 1;
}

typedef struct {
    const Case *of;
    Runtime *runtime;
    int size;
    void *settings;
    void *self;
    Sample first_waits;
} Trial;

/* Of one step, on the slowest rank. */
typedef struct {
    double wall;
    double beside; /* kernels that were queued while transfers were under way */
    double waits;  /* for those transfers */
    double reductions;
    double bytes;
    double transfers; /* what the link takes for them */
} Lap;

static Status restart(Trial *trial)
{
    const Case *of = trial->of;
    Runtime *runtime = trial->runtime;
    char text[256];
    char *words[WORD_LIMIT];
    int count = 0;
    snprintf(text, sizeof text, of->arguments, trial->size);
    for (char *rest = text; rest;) {
        words[count++] = strsep(&rest, " ");
    }
    of->workload->destroy(trial->self);
    trial->self = NULL;

    const char *operand;
    Options options = of->command->options(trial->settings);
    Machine machine = {runtime->placement.kind, false, runtime->world->size,
                       runtime->placement.threads};
    TRY(world_agree(runtime->world, options_parse(&options, count, words, &operand)));
    TRY(world_agree(
        runtime->world,
        of->workload->create(runtime->world, machine, options.groups[0].settings, &trial->self)));
    TRY(capacity_check(runtime, of->workload->needs, trial->self));
    return of->workload->start(trial->self, runtime);
}

static bool is_reduction(Trace trace, int64_t index)
{
    return index < trace.count && strcmp(trace.spans[index].name, "all-reduce") == 0;
}

/* Spans are listed as they were queued. So the kernel beside a transfer is the last before its
 * wait, and a reduction is next to its own. */
static void read_spans(Trace trace, Lap *lap)
{
    double kernel = 0;
    for (int64_t s = 0; s < trace.count; s++) {
        const TracedSpan *span = &trace.spans[s];
        if (span->kind == SPAN_COMPUTE) {
            kernel = span->seconds;
        } else if (span->kind == SPAN_EXPOSED) {
            bool reduces = is_reduction(trace, s + 1) || (s > 0 && is_reduction(trace, s - 1));
            *(reduces ? &lap->reductions : &lap->waits) += span->seconds;
            lap->beside += reduces ? 0 : kernel;
            kernel = 0;
        }
    }
}

static Status take_step(Trial *trial, Slowdown slowdown, Lap *lap)
{
    Runtime *runtime = trial->runtime;
    Timeline *timeline = runtime->device->timeline;
    TRY(runtime_synchronize(runtime));
    TRY(timeline_reset(timeline));
    comm_set_slowdown(runtime->comm, slowdown);
    int64_t sent = comm_traffic(runtime->comm).message_bytes;
    TRY(world_barrier(runtime->world));

    double start = host_seconds();
    TRY(trial->of->workload->step(trial->self, 1));
    TRY(runtime_synchronize(runtime));
    *lap = (Lap){.wall = host_seconds() - start,
                 .bytes = (double)(comm_traffic(runtime->comm).message_bytes - sent)};
    lap->transfers = lap->bytes * slowdown.link.seconds_per_byte;
    comm_set_slowdown(runtime->comm, runtime->slowdown);
    TRY(timeline_collect(timeline));
    read_spans(timeline_trace(timeline), lap);
    return world_max_real(runtime->world, (double *)lap, sizeof *lap / sizeof(double));
}

/* The first and the last step of a run are unlike the others. */
static Status take_middle_step(Trial *trial, Slowdown slowdown, Lap *lap)
{
    Position position = trial->self ? trial->of->workload->position(trial->self) : (Position){0};
    if (position.step + 1 >= position.steps) {
        TRY(restart(trial));
        TRY(take_step(trial, (Slowdown){false, slowdown.link}, lap));
        if (slowdown.link.seconds_per_byte > 0) {
            sample_add(&trial->first_waits, lap->waits);
        }
    }
    return take_step(trial, slowdown, lap);
}

static double median_of(double *values, int count)
{
    return measurement_of(values, count).median;
}

enum { FREE, ON, OFF, PACES };

typedef struct {
    Lap of[PACES];
} Round;

/* What overlap saves, over what the link costs without it. */
static double hidden_share(const Round *rounds, int count)
{
    double saved[ROUND_LIMIT];
    double cost[ROUND_LIMIT];
    for (int r = 0; r < count; r++) {
        saved[r] = rounds[r].of[OFF].wall - rounds[r].of[ON].wall;
        cost[r] = rounds[r].of[OFF].wall - rounds[r].of[FREE].wall;
    }
    return median_of(saved, count) / median_of(cost, count);
}

/* The standard error, from the scatter of batches. */
static double hidden_error(const Round *rounds, int count)
{
    double all = hidden_share(rounds, count);
    double squares = 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        Range part = range_part((Range){0, count}, BATCHES, batch);
        squares += pow(hidden_share(rounds + part.first, (int)part.count) - all, 2);
    }
    return sqrt(squares / (BATCHES - 1) / BATCHES);
}

static Measurement summarise(const Round *rounds, int count, int pace, size_t member)
{
    double values[ROUND_LIMIT];
    for (int r = 0; r < count; r++) {
        memcpy(&values[r], (const char *)&rounds[r].of[pace] + member, sizeof(double));
    }
    return measurement_of(values, count);
}

#define SUMMARY(pace, member) summarise(rounds, count, pace, offsetof(Lap, member))

static Status measure(const Bench *bench, Trial *trial, Round *rounds, json_t *rows)
{
    Lap first;
    TRY(take_middle_step(trial, (Slowdown){0}, &first));
    if (first.bytes == 0) {
        return world_agree(trial->runtime->world, bad_input("--n: is too small to send anything"));
    }
    double end = host_seconds() + SECONDS_FOR_A_CASE * fmin(1, shrinkage(bench));
    int count = 0;
    for (int64_t goes_on = true; goes_on && count < ROUND_LIMIT; count++) {
        /* From all rounds so far: a link set once would keep the noise of that moment. */
        double beside = count > 0 ? SUMMARY(FREE, beside).median : first.beside;
        Link link = {0, TRANSFER_SHARE * beside / first.bytes};
        const Slowdown slowdowns[PACES] = {[ON] = {false, link}, [OFF] = {true, link}};
        for (int turn = 0; turn < PACES; turn++) {
            int pace = (count + turn) % PACES;
            TRY(take_middle_step(trial, slowdowns[pace], &rounds[count].of[pace]));
        }
        goes_on = count + 1 < 3 * BATCHES || host_seconds() < end;
        TRY(world_reduce(trial->runtime->world, &goes_on, 1, REDUCE_MAX));
    }

    json_t *row = table_add_row(rows, trial->of->command->name, SUMMARY(ON, wall));
    TRY(json_merge(row, json_pack("{si}", "size", trial->size)));
    table_set(row, "link_bytes_per_second", first.bytes / SUMMARY(ON, transfers).median);
    table_set(row, "beside_seconds", SUMMARY(ON, beside).median);
    table_set(row, "transfer_seconds", SUMMARY(ON, transfers).median);
    table_set(row, "free_seconds", SUMMARY(FREE, wall).median);
    table_set(row, "off_seconds", SUMMARY(OFF, wall).median);
    table_set(row, "hidden", hidden_share(rounds, count));
    table_set(row, "hidden_error", hidden_error(rounds, count));
    if (SUMMARY(ON, reductions).median > 0) {
        table_set(row, "reduction_seconds", SUMMARY(ON, reductions).median);
    }
    if (trial->of->starts_exposed) {
        table_set(row, "first_panel_seconds", sample_quantile(&trial->first_waits, 0.5));
    }
    return OK;
}

static Status run_case(const Bench *bench, const Case *of, json_t *rows)
{
    Runtime *runtime = bench->runtime;
    Log *log = &runtime->world->log;
    double size = usual_size(bench, of) * pow(shrinkage(bench), CASES->power / of->power);
    Trial trial = {.of = of, .runtime = runtime, .size = (int)fmin(round(size), INT32_MAX)};
    Round *rounds = NULL;
    Status status = ALLOCATE(rounds, ROUND_LIMIT);
    status = status ? status : host_allocate(1, of->command->settings_bytes, &trial.settings);
    status = world_agree(runtime->world, status);

    bool spoke = log->speaks;
    log->speaks = false; /* each restart would say the same */
    status = runtime_drain(runtime, status ? status : measure(bench, &trial, rounds, rows));
    log->speaks = spoke;
    of->workload->destroy(trial.self);
    free(trial.settings);
    free(rounds);
    return status;
}

Status bench_overlap(Bench *bench)
{
    Runtime *runtime = bench->runtime;
    json_t *rows;
    TRY(bench_add_rows(bench, "overlap", &rows));
    TRY(timeline_start_trace(runtime->device->timeline, runtime->compute));
    for (int c = 0; c < COUNT_OF(CASES); c++) {
        TRY(run_case(bench, &CASES[c], rows));
    }
    if (bench->prints) {
        table_print(COLUMNS, rows, 0);
    }
    return OK;
}
