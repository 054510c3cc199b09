#include "nbody/output.h"

#include "io/snapshot.h"
#include "run/folder.h"

#include <inttypes.h>

Status output_catch_up(Output *output, int64_t step)
{
    Schedule *schedule = &output->schedule;
    double last = output->written.last_snapshot;
    if (schedule->end.step < step || schedule_is_before(schedule, schedule->end.time, last)) {
        return bad_input("--resume: %s would end the run at t = %g, but it has already reached "
                         "t = %g, in %" PRId64 " steps",
                         output->settings->steps >= 0 ? "steps" : "t-end", schedule->end.time,
                         fmax(last, schedule_time(schedule, step)), step);
    }
    while (
        schedule->next.time != schedule->end.time &&
        (schedule->next.step < step || !schedule_is_before(schedule, last, schedule->next.time))) {
        schedule_pass(schedule);
    }
    return OK;
}

static bool is_regular_row(const Output *output, int64_t step)
{
    int64_t every = output->settings->diagnostics_every;
    return step == 0 || (every > 0 && step % every == 0);
}

bool output_needs_potential(const Output *output, int64_t step)
{
    return is_regular_row(output, step) || step == output->schedule.end.step;
}

typedef struct {
    Path path;
    Snapshot snapshot;
} SnapshotTask;

static Status write_file(World *world, const void *arguments)
{
    const SnapshotTask *task = arguments;
    return snapshot_write(world, task->path, &task->snapshot);
}

static Status write_snapshot(Output *output, double time)
{
    SnapshotStyle style = nbody_snapshot_style(output->settings);
    TRY(style.with_forces ? system_need_potential(output->system) : OK);
    SnapshotTask task = {.snapshot = {*output->header, system_view(output->system), style}};
    task.snapshot.header.time = time;
    TRY(folder_snapshot_path(output->outlet->folder, output->written.snapshots++, task.path));
    output->written.last_snapshot = time;

    Bodies *bodies = &task.snapshot.bodies;
    int64_t scalars = bodies->range.count * (int64_t)sizeof(double);
    WriteJob job = {
        .name = "snapshot",
        .file_bytes = snapshot_bytes(output->header->count, style),
        .task = write_file,
        .arguments = &task,
        .argument_bytes = sizeof task,
        .cargo = {{&bodies->position, 3 * scalars},
                  {&bodies->velocity, 3 * scalars},
                  {&bodies->acceleration, 3 * scalars},
                  {&bodies->potential, scalars}},
        .cargo_count = style.with_forces ? 4 : 2,
    };
    return writer_submit(output->outlet->writer, &job);
}

static Status add_row(Output *output, int64_t step, double time)
{
    return diagnostics_record(&output->diagnostics, output->system, step, time,
                              output->schedule.dt);
}

/* The system is at schedule.next. The row of an end that is not regular stays out of `written`, so
 * that a run that is extended has the diagnostics of an unbroken one. */
static Status write_moment(void *context)
{
    Output *output = context;
    const Schedule *schedule = &output->schedule;
    Moment moment = schedule->next;
    if (moment.time == schedule->end.time) {
        if (moment_steps(moment) > output->diagnostics.measures.step) {
            TRY(add_row(output, moment_steps(moment), moment.time));
        }
        TRY(moment.ahead > 0 ? system_checksum(output->system, &output->checksum) : OK);
        output->reached_end = true;
    }
    bool is_new = schedule_is_before(schedule, output->written.last_snapshot, moment.time);
    return !schedule->never && is_new ? write_snapshot(output, moment.time) : OK;
}

Status output_write(Output *output, const Outlet *outlet, int64_t step)
{
    Schedule *schedule = &output->schedule;
    if (!output->outlet) {
        TRY(diagnostics_open(output->system->runtime->world, outlet, &output->written.measures,
                             &output->diagnostics));
    }
    output->outlet = outlet;
    if (is_regular_row(output, step) && step > output->written.measures.step) {
        TRY(add_row(output, step, schedule_time(schedule, step)));
        output->written.measures = output->diagnostics.measures;
    }
    while (schedule->next.step == step && !output->reached_end) {
        double ahead = schedule->next.ahead;
        TRY(ahead > 0 ? system_look_ahead(output->system, ahead, write_moment, output)
                      : write_moment(output));
        schedule_pass(schedule);
    }
    return OK;
}
