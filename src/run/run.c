#include "run/run.h"

#include "base/host.h"
#include "io/trace.h"
#include "run/capacity.h"
#include "run/folder.h"
#include "run/progress.h"
#include "run/summary.h"

#define SETTING(member) .offset = offsetof(RunSettings, member), .of_launch = true

static const Option OPTIONS[] = {
    {"dir", OPTION_PATH, SETTING(dir), .placeholder = "DIR",
     .help = "The run's folder; by default the next free runs/COMMAND-NNN. One that holds a run "
             "is refused without --overwrite."},
    {"overwrite", OPTION_FLAG, SETTING(overwrite),
     .help = "Replace an earlier run. Only files that slabwise wrote are removed."},
    {"trace", OPTION_PATH, SETTING(trace), .placeholder = "FILE",
     .help = "Write a timeline of every rank and stream, as Chrome trace JSON."},
    {"dry-run", OPTION_FLAG, SETTING(dry_run),
     .help = "Check the input; print the slabs, the memory for each rank and the size of the "
             "output. Nothing is written."},
    {"ranks", OPTION_COUNT, SETTING(ranks), .placeholder = "N", .least = 1, .most = 1 << 24,
     .help = "With --dry-run: plan for this many ranks. With --device gpu it needs no GPU."},
    {"json", OPTION_FLAG, SETTING(json), .help = "Print the summary as JSON on standard output."},
    {"quiet", OPTION_FLAG, SETTING(quiet), .help = "Show no progress; only warnings and errors."},
    {0},
};

OptionGroup run_options(RunSettings *settings)
{
    return (OptionGroup){"The run", OPTIONS, settings};
}

typedef struct {
    const Workload *workload;
    void *self;
    RunSettings *settings;
    Runtime runtime;
    Timing timing;
    bool owes_summary;
} Run;

static Status dry_run(World *world, Run *run, void *workload_settings)
{
    const Workload *workload = run->workload;
    RunSettings *settings = run->settings;
    bool here = settings->ranks < 0;
    if (here) {
        TRY(runtime_open(world, &settings->runtime, &run->runtime));
    }
    DeviceKind device = placement_foresee(settings->runtime.device);
    TRY(world_agree(world, workload->create(world, device, workload_settings, &run->self)));
    if (here) {
        TRY(capacity_check(&run->runtime, workload->needs, run->self));
    }
    TRY(workload->verify(run->self));
    TRY(folder_check(world, settings, workload->input(run->self)));

    Needs needs = workload->needs(run->self, here ? world->size : (int)settings->ranks);
    return world->rank == 0 ? capacity_print(&needs, device, settings->json) : OK;
}

/* The folder is touched last, so that bad input leaves nothing behind and removes nothing. */
static Status set_up(World *world, Run *run, void *workload_settings, const Options *options)
{
    const Workload *workload = run->workload;
    RunSettings *settings = run->settings;
    Runtime *runtime = &run->runtime;
    TRY(runtime_open(world, &settings->runtime, runtime));
    TRY(world_agree(
        world, workload->create(world, runtime->placement.kind, workload_settings, &run->self)));
    TRY(capacity_check(runtime, workload->needs, run->self));
    TRY(folder_check(world, settings, workload->input(run->self)));
    TRY(runtime_introduce(runtime));

    if (*settings->trace) {
        TRY(world_barrier(world)); /* so that all ranks' clocks start together */
        TRY(timeline_start_trace(runtime->device->timeline, runtime->compute));
    }
    TRY(workload->start(run->self, runtime));
    TRY(folder_claim(world, workload->command, settings, options));
    run->owes_summary = true;
    log_note(&world->log, "Writing to %s", settings->dir);
    return OK;
}

static Status take_steps(World *world, Run *run)
{
    const Workload *workload = run->workload;
    TRY(workload->write(run->self, run->settings->dir));
    Position position = workload->position(run->self);
    Progress progress = progress_start(&world->log);
    while (position.step < position.steps) {
        double start = host_seconds();
        TRY(workload->step(run->self));
        timing_add_step(&run->timing, host_seconds() - start);
        TRY(workload->write(run->self, run->settings->dir));
        position = workload->position(run->self);
        progress_show(&progress, &position);
    }
    return OK;
}

static Status write_trace(World *world, Run *run)
{
    Trace trace = timeline_trace(run->runtime.device->timeline);
    int64_t cut_short = trace.cut_short;
    TRY(world_reduce(world, &cut_short, 1, REDUCE_MAX));
    if (cut_short) {
        log_warning(&world->log, "the trace holds only the first %d spans of each rank",
                    TRACE_LIMIT);
    }
    return trace_write(world, run->settings->trace, trace);
}

static Status finish(World *world, Run *run, json_t *summary)
{
    uint64_t checksum;
    char results[256];
    TRY(summary_begin(&run->runtime, run->workload->command, "done", summary));
    TRY(run->workload->report(run->self, summary, &checksum, results, sizeof results));
    TRY(runtime_synchronize(&run->runtime));
    TRY(timeline_collect(run->runtime.device->timeline));
    TRY(summary_add_measures(&run->runtime, &run->timing, checksum, summary));
    TRY(world_agree(world, world->rank == 0 ? summary_write(run->settings, summary) : OK));
    run->owes_summary = false;

    log_note(&world->log, "%s", results);
    summary_log(&world->log, summary);
    return *run->settings->trace ? write_trace(world, run) : OK;
}

/* Not collective: the other ranks may be anywhere. */
static void record_failure(Run *run, const Error *error)
{
    json_t *summary = json_object();
    Status status = summary_begin(&run->runtime, run->workload->command, "failed", summary);
    if (!status) {
        status = json_merge(summary, json_pack("{so}", "error", json_text(error->message)));
    }
    status_free(status ? status : summary_write(run->settings, summary));
    json_decref(summary);
}

static Status real_run(World *world, Run *run, void *workload_settings, const Options *options)
{
    if (run->settings->ranks >= 0) {
        return bad_input("--ranks goes with --dry-run; a run has as many ranks as mpirun or srun "
                         "starts");
    }
    run->timing.started = host_seconds();
    TRY(set_up(world, run, workload_settings, options));
    run->timing.setup = host_seconds() - run->timing.started;
    TRY(take_steps(world, run));

    json_t *summary = json_object();
    Status status = finish(world, run, summary);
    json_decref(summary);
    return status;
}

Status run_workload(World *world, const Workload *workload, void *workload_settings,
                    RunSettings *settings, const Options *options)
{
    world->log.quiet = settings->quiet;
    Run run = {.workload = workload, .settings = settings};
    Status status = settings->dry_run ? dry_run(world, &run, workload_settings)
                                      : real_run(world, &run, workload_settings, options);
    if (status && run.owes_summary && world->rank == 0) {
        record_failure(&run, status);
    }
    status = runtime_drain(&run.runtime, status);
    workload->destroy(run.self);
    runtime_close(&run.runtime);
    return status;
}
