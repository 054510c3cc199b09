#include "driver/run.h"

#include "base/host.h"
#include "comm/watchdog.h"
#include "driver/folder.h"
#include "driver/job.h"
#include "driver/launch.h"
#include "driver/progress.h"
#include "driver/stop_message.h"
#include "io/trace.h"

#include <inttypes.h>

static void enter(Launch *launch, HostPhase phase)
{
    timeline_enter(launch->runtime.device->timeline, phase);
}

static Status save(Launch *launch, int64_t step)
{
    if (step == launch->saved_step) {
        return OK;
    }
    launch->saved_step = step;
    launch->record.gpu_hours =
        timing_gpu_hours(&launch->timing, host_seconds() - launch->timing.started);
    return record_save(&launch->record, launch->workload, launch->self, &launch->target);
}

/* A stop would wait for these writes too, so this takes none of the time that is kept for one. */
static Status time_disk(Launch *launch, int64_t step)
{
    if (writer_job_count(launch->target.writer) == 0) {
        launch->has_trial_checkpoint = !launch->keeps_checkpoint;
        launch->saved_step = -1;
        TRY(save(launch, step));
    }
    return writer_finish(launch->target.writer);
}

static Status time_lap(Launch *launch, double start, int64_t steps, const Position *position)
{
    Runtime *runtime = &launch->runtime;
    Timing *timing = &launch->timing;
    double end = host_seconds();
    timing_add_step(timing, (end - start) / (double)steps);
    watchdog_add_step(launch->world, end - start);
    if (*launch->settings->trace) {
        char name[64];
        snprintf(name, sizeof name, steps > 1 ? "steps %" PRId64 " to %" PRId64 : "step %" PRId64,
                 position->step - steps + 1, position->step);
        TRY(timeline_add_host(runtime->device->timeline, SPAN_STEP, name, "host", start, end));
    }
    if (position->step >= position->steps) {
        return meter_read(runtime, position->step, &timing->meter.last);
    }
    return timing->laps == WARM_UP_LAPS ? meter_read(runtime, position->step, &timing->meter.first)
                                        : OK;
}

/* Output may outdate a checkpoint of the same step, if that was taken in an interrupted lap. */
static Status write_output(Launch *launch, Position *position)
{
    int64_t before = position->snapshots;
    enter(launch, PHASE_OUTPUT);
    TRY(launch->workload->write(launch->self, &launch->target));
    enter(launch, PHASE_STEPS);
    *position = launch->workload->position(launch->self);
    if (position->snapshots > before) {
        launch->saved_step = -1;
        launch->has_advanced |= position->snapshots > 1; /* the first is of the start */
    }
    return OK;
}

static Status take_lap(Launch *launch, int64_t most, Position *position)
{
    int64_t before = position->step;
    double start = host_seconds();
    TRY(launch->workload->step(launch->self, most));
    if (stop_control_has_interrupted(&launch->stop_control)) {
        return OK;
    }
    *position = launch->workload->position(launch->self);
    launch->has_advanced = true;
    int64_t steps = position->step - before;
    TRY(time_lap(launch, start, steps, position));

    TRY(write_output(launch, position));
    stop_control_add_lap(&launch->stop_control, host_seconds() - start, steps);
    return OK;
}

static Status take_laps(Launch *launch, Position *position, StopReason *stop)
{
    StopControl *stop_control = &launch->stop_control;
    Progress progress = progress_start(&launch->world->log, position->step);
    Meter *meter = &launch->timing.meter;
    TRY(meter_read(&launch->runtime, position->step, &meter->first));
    meter->last = meter->first;

    while (position->step < position->steps && !stop_control_has_interrupted(stop_control)) {
        StopDecision verdict;
        TRY(stop_control_decide(stop_control, position->step, &verdict));
        if (verdict.stop) {
            *stop = verdict.stop;
            return meter_read(&launch->runtime, position->step, &meter->last);
        }
        enter(launch, PHASE_OUTPUT);
        TRY(verdict.checkpoint ? save(launch, position->step) : OK);
        TRY(verdict.times_disk ? time_disk(launch, position->step) : OK);
        enter(launch, PHASE_STEPS);
        if (verdict.times_disk) {
            continue;
        }
        TRY(take_lap(launch, verdict.stride, position));
        if (!stop_control_has_interrupted(stop_control)) {
            progress_show(&progress, position);
        }
    }
    if (position->step < position->steps) {
        meter->last = meter->first; /* a reading now would count the step that was given up */
    }
    *stop = stop_control->interruption;
    return OK;
}

static Status take_steps(Launch *launch, StopReason *stop)
{
    const Workload *workload = launch->workload;
    stop_control_start(&launch->stop_control, launch->world, launch->settings,
                       launch->target.writer);
    if (workload->listen) {
        workload->listen(launch->self, &launch->stop_control);
    }
    Position position = workload->position(launch->self);
    TRY(write_output(launch, &position));
    launch->timing.meter.before = meter_read_energy(&launch->runtime);
    TRY(take_laps(launch, &position, stop));
    launch->timing.meter.after = meter_read_energy(&launch->runtime);
    enter(launch, PHASE_FINISH);
    bool saves_end = position.saves_end && run_keeps_checkpoints(launch->settings);
    return *stop || saves_end ? save(launch, position.step) : OK;
}

static Status write_trace(Launch *launch)
{
    World *world = launch->world;
    Trace trace = timeline_trace(launch->runtime.device->timeline);
    int64_t cut_short = trace.cut_short;
    TRY(world_reduce(world, &cut_short, 1, REDUCE_MAX));
    if (cut_short) {
        log_warning(&world->log, "the trace holds only the first %d spans of each rank",
                    TRACE_LIMIT);
    }
    Path receipts;
    TRY(folder_receipts_path(launch->settings->dir, receipts));
    return trace_write(world, launch->settings->trace, receipts, trace);
}

static Status finish(Launch *launch, StopReason stop, bool fell_short, json_t *summary)
{
    World *world = launch->world;
    const Workload *workload = launch->workload;
    const char *outcome = stop ? "stopped" : fell_short ? "not-converged" : "done";
    uint64_t checksum;
    char results[256];
    TRY(summary_begin(&launch->runtime, workload->command, outcome, summary));
    if (stop) {
        TRY(json_merge(summary, json_pack("{ss}", "stopped_by", STOP_NAMES[stop])));
    }
    TRY(workload->report(launch->self, summary, &checksum, results, sizeof results));
    TRY(writer_finish(launch->target.writer));
    TRY(world_agree(world, lock_check(&launch->run_folder.lock)));
    TRY(world_agree(world, world->rank == 0 ? stop_file_withdraw(launch->settings->dir) : OK));
    bool discards = !stop && launch->has_trial_checkpoint && world->rank == 0;
    TRY(world_agree(world, discards ? folder_remove_checkpoint(launch->settings->dir) : OK));
    TRY(runtime_synchronize(&launch->runtime));
    TRY(timeline_collect(launch->runtime.device->timeline));
    TRY(summary_add_measures(&launch->runtime, &launch->timing, checksum, summary));
    TRY(world_agree(world, world->rank == 0 ? summary_write(launch->settings, summary) : OK));
    launch->owes_summary = false;

    log_note(&world->log, "%s", results);
    TRY(*launch->settings->trace ? write_trace(launch) : OK);
    if (!stop) {
        summary_log(&world->log, summary);
        return OK;
    }
    if ((stop == STOP_WALL_LIMIT || stop == STOP_JOB_LIMIT) && !launch->has_advanced) {
        log_warning(&world->log, "%s left no time for a step; the next launch needs more",
                    stop_describe(stop));
    }
    TRY(world_agree(
        world, world->rank == 0 ? job_report_stop(STOP_NAMES[stop], launch->has_advanced) : OK));
    return stop_message_status(world, workload->command, launch->options, launch->settings->dir,
                               stop, workload->position(launch->self));
}

static Status real_run(Launch *launch)
{
    StopReason stop;
    launch->timing.started = host_seconds();
    TRY(launch_set_up(launch));
    launch->timing.setup = host_seconds() - launch->timing.started;
    TRY(take_steps(launch, &stop));

    const Workload *workload = launch->workload;
    Status unconverged =
        !stop && workload->convergence_status ? workload->convergence_status(launch->self) : OK;
    json_t *summary = json_object();
    Status status = finish(launch, stop, unconverged != OK, summary);
    json_decref(summary);
    return status_first(status, unconverged);
}

/* Not collective: the other ranks may be anywhere. */
static void record_failure(Launch *launch, const Error *error)
{
    json_t *summary = json_object();
    double hours = timing_gpu_hours(&launch->timing, host_seconds() - launch->timing.started);
    Status status = lock_check(&launch->run_folder.lock);
    if (!status) {
        status = summary_begin(&launch->runtime, launch->workload->command, "failed", summary);
    }
    if (!status) {
        status = json_merge(
            summary, json_pack("{so sf}", "error", json_text(error->message), "gpu_hours", hours));
    }
    status_free(status ? status : summary_write(launch->settings, summary));
    json_decref(summary);
}

static Status take_down(Launch *launch, Status status)
{
    /* A checkpoint that is under way is from before the failure, and good. */
    Writer *writer = launch->target.writer;
    status = writer ? status_first(status, writer_finish(writer)) : status;
    if (status && launch->owes_summary && launch->world->rank == 0) {
        record_failure(launch, status);
    }
    if (writer && writer_is_busy(writer)) {
        return status; /* it is stuck, and keeps its memory and the lock until the job is aborted */
    }
    status = runtime_drain(&launch->runtime, status);
    writer_destroy(writer);
    launch->workload->destroy(launch->self);
    resume_close(&launch->resume);
    record_free(&launch->record);
    runtime_close(&launch->runtime);
    lock_release(&launch->run_folder.lock);
    return status;
}

Status run_workload(World *world, const Workload *workload, void *workload_settings,
                    RunSettings *settings, const Options *options)
{
    world->log.quiet = settings->quiet;
    TRY(job_adopt(world, workload->command, settings));
    TRY(run_settings_check(settings, world->size));
    Launch launch = {.world = world,
                     .workload = workload,
                     .workload_settings = workload_settings,
                     .settings = settings,
                     .options = options,
                     .saved_step = -1};
    launch.run_folder = (RunFolder){.world = world, .settings = settings, .resume = &launch.resume};
    return take_down(&launch, settings->dry_run ? launch_dry_run(&launch) : real_run(&launch));
}
