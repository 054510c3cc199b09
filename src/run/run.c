#include "run/run.h"

#include "base/host.h"
#include "comm/watch.h"
#include "io/trace.h"
#include "run/capacity.h"
#include "run/claim.h"
#include "run/go_on.h"
#include "run/progress.h"
#include "run/summary.h"

#include <inttypes.h>

typedef struct {
    World *world;
    const Workload *workload;
    void *workload_settings;
    void *self;
    RunSettings *settings;
    const Options *options;

    Runtime runtime;
    Resume resume;
    Claim claim;
    Record record;
    Outlet outlet;
    Voter voter;
    Timing timing;
    int64_t saved_step; /* of a checkpoint that is as this launch would write it; else -1 */
    bool owes_summary;
} Run;

/* Creates the workload, or loads it. */
static Status open_problem(Run *run, DeviceKind device)
{
    World *world = run->world;
    const Workload *workload = run->workload;
    const char *folder = run->settings->dir;
    if (run->settings->resume) {
        TRY(resume_open(world, workload->command, folder, run->options, &run->resume));
    }
    Checkpoint *checkpoint = run->resume.checkpoint;
    void *settings = run->workload_settings;
    TRY(world_agree(world, checkpoint
                               ? workload->load(world, device, settings, checkpoint, &run->self)
                               : workload->create(world, device, settings, &run->self)));
    return resume_check(world, folder, run->options, &run->resume);
}

static Status dry_run(Run *run)
{
    World *world = run->world;
    const Workload *workload = run->workload;
    RunSettings *settings = run->settings;
    bool here = settings->ranks < 0;
    if (here) {
        TRY(runtime_open(world, &settings->runtime, &run->runtime));
    }
    DeviceKind device = placement_foresee(settings->runtime.device);
    TRY(open_problem(run, device));
    if (here) {
        TRY(capacity_check(&run->runtime, workload->needs, run->self));
    }
    TRY(workload->verify(run->self));
    TRY(claim_check(&run->claim, workload->input(run->self)));

    Needs needs = workload->needs(run->self, here ? world->size : (int)settings->ranks);
    return world->rank == 0 ? capacity_print(&needs, device, settings->json) : OK;
}

static Status start_problem(Run *run)
{
    Runtime *runtime = &run->runtime;
    TRY(runtime_introduce(runtime));
    if (*run->settings->trace) {
        TRY(world_barrier(run->world)); /* so that all ranks' clocks start together */
        TRY(timeline_start_trace(runtime->device->timeline, runtime->compute));
    }
    double began = host_seconds();
    TRY(run->workload->start(run->self, runtime));
    run->voter.first_lap = host_seconds() - began;
    watch_add_step(run->world, run->voter.first_lap);

    Inputs inputs = run->resume.record.inputs;
    if (!run->resume.checkpoint) {
        TRY(physics_sum_inputs(run->world, run->options, &inputs));
    }
    return world_agree(run->world,
                       record_make(run->workload->command, run->options, inputs, &run->record));
}

static Status take_folder(Run *run)
{
    World *world = run->world;
    RunSettings *settings = run->settings;
    const Resume *resume = &run->resume;
    Position position = run->workload->position(run->self);
    Needs needs = run->workload->needs(run->self, world->size);
    TRY(claim_take(&run->claim, run->workload->command, run->options, position.snapshots));
    run->owes_summary = true;
    run->timing.earlier_gpu_hours = resume->gpu_hours;
    run->voter.checkpoint_bytes = needs.checkpoint_bytes;
    if (needs.output_bytes != 0 || run_keeps_checkpoints(settings)) {
        TRY(claim_check_shared(&run->claim));
    }

    if (resume->checkpoint) {
        log_note(&world->log, "Going on from step %" PRId64 ", in %s", position.step,
                 checkpoint_path(resume->checkpoint));
        run->saved_step = resume->replanned || resume->fell_back ? -1 : position.step;
    }
    log_note(&world->log, "Writing to %s", settings->dir);
    return OK;
}

/* The folder is taken last, so that bad input leaves nothing behind and removes nothing. */
static Status set_up(Run *run)
{
    Runtime *runtime = &run->runtime;
    TRY(vote_catch_signals());
    TRY(claim_lock(&run->claim));
    TRY(runtime_open(run->world, &run->settings->runtime, runtime));
    TRY(timing_count_gpus(&run->timing, runtime));
    TRY(open_problem(run, runtime->placement.kind));
    TRY(capacity_check(runtime, run->workload->needs, run->self));
    TRY(claim_check(&run->claim, run->workload->input(run->self)));
    TRY(start_problem(run));
    TRY(take_folder(run));

    resume_close(&run->resume); /* from here on, only the writer calls HDF5 */
    run->outlet.folder = run->settings->dir;
    return writer_create(runtime, &run->outlet.writer);
}

static Status save(Run *run, int64_t step)
{
    if (step == run->saved_step) {
        return OK;
    }
    run->saved_step = step;
    run->record.gpu_hours = timing_gpu_hours(&run->timing, host_seconds() - run->timing.started);
    return record_save(&run->record, run->workload, run->self, &run->outlet);
}

static Status take_step(Run *run)
{
    double start = host_seconds();
    TRY(run->workload->step(run->self));
    double seconds = host_seconds() - start;
    timing_add_step(&run->timing, seconds);
    watch_add_step(run->world, seconds);

    TRY(run->workload->write(run->self, &run->outlet));
    vote_add_lap(&run->voter, host_seconds() - start);
    return OK;
}

static Status take_steps(Run *run, StopReason *stop)
{
    const Workload *workload = run->workload;
    TRY(workload->write(run->self, &run->outlet));
    Position position = workload->position(run->self);
    Progress progress = progress_start(&run->world->log, position.step);
    Verdict verdict = {GO_ON, false};
    vote_start(&run->voter, run->world, run->settings, run->outlet.writer);

    while (position.step < position.steps) {
        TRY(vote_hold(&run->voter, position.step, &verdict));
        if (verdict.stop) {
            break;
        }
        TRY(verdict.checkpoint ? save(run, position.step) : OK);
        TRY(take_step(run));
        position = workload->position(run->self);
        progress_show(&progress, &position);
    }
    *stop = verdict.stop;
    return verdict.stop || run_keeps_checkpoints(run->settings) ? save(run, position.step) : OK;
}

static Status write_trace(Run *run)
{
    World *world = run->world;
    Trace trace = timeline_trace(run->runtime.device->timeline);
    int64_t cut_short = trace.cut_short;
    TRY(world_reduce(world, &cut_short, 1, REDUCE_MAX));
    if (cut_short) {
        log_warning(&world->log, "the trace holds only the first %d spans of each rank",
                    TRACE_LIMIT);
    }
    return trace_write(world, run->settings->trace, trace);
}

static Status finish(Run *run, StopReason stop, json_t *summary)
{
    World *world = run->world;
    const Workload *workload = run->workload;
    uint64_t checksum;
    char results[256];
    TRY(summary_begin(&run->runtime, workload->command, stop ? "stopped" : "done", summary));
    if (stop) {
        TRY(json_merge(summary, json_pack("{ss}", "stopped_by", STOP_NAMES[stop])));
    }
    TRY(workload->report(run->self, summary, &checksum, results, sizeof results));
    TRY(writer_finish(run->outlet.writer));
    TRY(world_agree(world, stop && world->rank == 0 ? vote_withdraw_stop_file(run->settings) : OK));
    TRY(runtime_synchronize(&run->runtime));
    TRY(timeline_collect(run->runtime.device->timeline));
    TRY(summary_add_measures(&run->runtime, &run->timing, checksum, summary));
    TRY(world_agree(world, world->rank == 0 ? summary_write(run->settings, summary) : OK));
    run->owes_summary = false;

    log_note(&world->log, "%s", results);
    TRY(*run->settings->trace ? write_trace(run) : OK);
    if (!stop) {
        summary_log(&world->log, summary);
        return OK;
    }
    if (stop == STOP_WALL_LIMIT && run->timing.steps == 0) {
        log_warning(&world->log,
                    "--wall-limit left no time for a step; the next launch needs more");
    }
    return go_on_status(world, workload->command, run->options, run->settings->dir, stop,
                        workload->position(run->self));
}

static Status real_run(Run *run)
{
    StopReason stop;
    run->timing.started = host_seconds();
    TRY(set_up(run));
    run->timing.setup = host_seconds() - run->timing.started;
    TRY(take_steps(run, &stop));

    json_t *summary = json_object();
    Status status = finish(run, stop, summary);
    json_decref(summary);
    return status;
}

/* Not collective: the other ranks may be anywhere. */
static void record_failure(Run *run, const Error *error)
{
    json_t *summary = json_object();
    double hours = timing_gpu_hours(&run->timing, host_seconds() - run->timing.started);
    Status status = summary_begin(&run->runtime, run->workload->command, "failed", summary);
    if (!status) {
        status = json_merge(
            summary, json_pack("{so sf}", "error", json_text(error->message), "gpu_hours", hours));
    }
    status_free(status ? status : summary_write(run->settings, summary));
    json_decref(summary);
}

static Status take_down(Run *run, Status status)
{
    /* A checkpoint that is under way is from before the failure, and good. */
    Writer *writer = run->outlet.writer;
    status = writer ? status_first(status, writer_finish(writer)) : status;
    if (status && run->owes_summary && run->world->rank == 0) {
        record_failure(run, status);
    }
    if (writer && writer_is_busy(writer)) {
        return status; /* it is stuck, and keeps its memory and the lock until the job is aborted */
    }
    status = runtime_drain(&run->runtime, status);
    writer_destroy(writer);
    run->workload->destroy(run->self);
    resume_close(&run->resume);
    record_free(&run->record);
    runtime_close(&run->runtime);
    lock_release(&run->claim.lock);
    return status;
}

Status run_workload(World *world, const Workload *workload, void *workload_settings,
                    RunSettings *settings, const Options *options)
{
    world->log.quiet = settings->quiet;
    TRY(run_settings_check(settings));
    Run run = {.world = world,
               .workload = workload,
               .workload_settings = workload_settings,
               .settings = settings,
               .options = options,
               .saved_step = -1};
    run.claim = (Claim){.world = world, .settings = settings, .resume = &run.resume};
    return take_down(&run, settings->dry_run ? dry_run(&run) : real_run(&run));
}
