#include "driver/launch.h"

#include "base/host.h"
#include "comm/watchdog.h"
#include "driver/capacity.h"
#include "driver/job.h"
#include "driver/plan.h"
#include "driver/runtime_options.h"

#include <inttypes.h>

static int planned_ranks(const Launch *launch)
{
    return launch->settings->ranks < 0 ? launch->world->size : (int)launch->settings->ranks;
}

/* Creates the workload, or loads it. */
static Status open_problem(Launch *launch, DeviceKind device)
{
    World *world = launch->world;
    int64_t slow_double = launch->runtime.device && launch->runtime.device->slow_double;
    TRY(world_reduce(world, &slow_double, 1, REDUCE_MAX));
    Machine machine = {device, slow_double, planned_ranks(launch),
                       (int)launch->settings->runtime.threads};
    const Workload *workload = launch->workload;
    const char *folder = launch->settings->dir;
    if (launch->settings->resume) {
        TRY(resume_open(world, workload->command, folder, launch->options, &launch->resume));
    }
    Checkpoint *checkpoint = launch->resume.checkpoint;
    void *settings = launch->workload_settings;
    Status status = checkpoint ? workload->load(world, machine, settings, checkpoint, &launch->self)
                               : workload->create(world, machine, settings, &launch->self);
    if (launch->settings->resume && !checkpoint && !launch->resume.has_run_file) {
        status = status_at(status, "%s holds no run to resume, and none can start", folder);
    }
    TRY(world_agree(world, status));
    return resume_check(world, folder, launch->options, &launch->resume);
}

static Status print_plan(Launch *launch, DeviceKind device, const StepCost *counted, json_t *facts)
{
    const Workload *workload = launch->workload;
    int ranks = planned_ranks(launch);
    RunPlan plan = {workload->needs(launch->self, ranks),
                    device,
                    launch->options,
                    counted,
                    idle_ranks_advise(launch->world, workload, launch->self, ranks, counted),
                    facts};
    idle_ranks_warn(&launch->world->log, plan.advice, plan.needs.elements);
    return plan_print(&plan, launch->settings->json);
}

Status launch_dry_run(Launch *launch)
{
    World *world = launch->world;
    const Workload *workload = launch->workload;
    RunSettings *settings = launch->settings;
    bool here = settings->ranks < 0;
    if (here) {
        TRY(runtime_start(world, &settings->runtime, &launch->runtime));
    }
    DeviceKind device = placement_foresee(settings->runtime.device);
    TRY(open_problem(launch, device));
    TRY(workload->survey ? workload->survey(launch->self) : OK);
    if (here) {
        TRY(capacity_check(&launch->runtime, workload->needs, launch->self));
    }
    StepCost cost;
    int ranks = planned_ranks(launch);
    TRY(settings->traffic ? workload->count(launch->self, ranks, &cost)
                          : workload->verify(launch->self));
    TRY(run_folder_check(&launch->run_folder, launch->options, workload->files(launch->self)));

    json_t *facts = json_object();
    Status status =
        workload->describe && !settings->traffic ? workload->describe(launch->self, facts) : OK;
    if (!status && world->rank == 0) {
        status = print_plan(launch, device, settings->traffic ? &cost : NULL, facts);
    }
    json_decref(facts);
    return status;
}

static Status start_problem(Launch *launch)
{
    Runtime *runtime = &launch->runtime;
    TRY(runtime_introduce(runtime));
    if (*launch->settings->trace) {
        TRY(world_barrier(launch->world)); /* so that all ranks' clocks start together */
        TRY(timeline_start_trace(runtime->device->timeline, runtime->compute));
    }
    double began = host_seconds();
    TRY(launch->workload->start(launch->self, runtime));
    double seconds = host_seconds() - began;
    launch->stop_control.first_lap =
        seconds - launch->workload->position(launch->self).set_up_seconds;
    watchdog_add_step(launch->world, seconds);

    Inputs inputs = launch->resume.record.inputs;
    if (!launch->resume.checkpoint) {
        TRY(resume_check_sum_inputs(launch->world, launch->options, &inputs));
    }
    return world_agree(launch->world, record_make(launch->workload->command, launch->options,
                                                  inputs, &launch->record));
}

static Status take_folder(Launch *launch)
{
    World *world = launch->world;
    RunSettings *settings = launch->settings;
    const Resume *resume = &launch->resume;
    Position position = launch->workload->position(launch->self);
    Needs needs = launch->workload->needs(launch->self, world->size);
    TRY(run_folder_take(&launch->run_folder, &launch->record, launch->options, position.snapshots));
    launch->owes_summary = true;
    launch->keeps_checkpoint = resume->checkpoint || run_keeps_checkpoints(settings);
    launch->timing.earlier_gpu_hours = resume->gpu_hours;
    launch->target = (OutputTarget){
        .folder = settings->dir, .overwrites = settings->overwrite, .replanned = resume->replanned};
    launch->stop_control.checkpoint_bytes = needs.checkpoint_bytes;
    launch->stop_control.least_write =
        3 * launch->run_folder.run_file_seconds; /* a checkpoint has three times as many syncs */
    TRY(run_folder_check_room(&launch->run_folder, &needs));
    if (needs.output_bytes != 0 || run_keeps_checkpoints(settings)) {
        TRY(run_folder_check_shared(&launch->run_folder));
    }

    if (resume->checkpoint) {
        log_note(&world->log, "Going on from step %" PRId64 ", in %s", position.step,
                 checkpoint_path(resume->checkpoint));
        launch->saved_step = resume->replanned || resume->fell_back ? -1 : position.step;
    }
    log_note(&world->log, "Writing to %s", settings->dir);
    return OK;
}

Status launch_set_up(Launch *launch)
{
    Runtime *runtime = &launch->runtime;
    TRY(stop_control_catch_signals());
    TRY(stop_file_note(launch->settings->dir, &launch->stop_control.stop_file));
    TRY(run_folder_lock(&launch->run_folder));
    TRY(runtime_start(launch->world, &launch->settings->runtime, runtime));
    timeline_enter(runtime->device->timeline, PHASE_SET_UP);
    TRY(job_find_limit(launch->world, launch->settings, &launch->stop_control.job_limit));
    TRY(timing_count_gpus(&launch->timing, runtime));
    TRY(open_problem(launch, runtime->placement.kind));
    TRY(capacity_check(runtime, launch->workload->needs, launch->self));
    TRY(run_folder_check(&launch->run_folder, launch->options,
                         launch->workload->files(launch->self)));
    TRY(start_problem(launch));
    TRY(take_folder(launch));

    resume_close(&launch->resume); /* from here on, only the writer calls HDF5 */
    return writer_create(runtime, &launch->run_folder.lock, &launch->target.writer);
}
