#include "driver/nbody/output.h"

#include "driver/folder.h"
#include "io/bodies/power.h"
#include "nbody/units.h"

#include <inttypes.h>
#include <stdlib.h>

Status output_catch_up(Output *output, int64_t step)
{
    Schedule *schedule = &output->schedule;
    double last = output->written.last_snapshot;
    if (schedule->end.step < step || schedule_is_before(schedule, schedule->end.time, last)) {
        return bad_input(
            "--resume: %s would end the run at %s, but it has already reached "
            "%s, in %" PRId64 " steps",
            output->settings->steps >= 0     ? "steps"
            : isnan(output->settings->z_end) ? "t-end"
                                             : "z-end",
            schedule_describe(schedule, schedule->end.time, 6).text,
            schedule_describe(schedule, fmax(last, schedule_time(schedule, step)), 6).text, step);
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

/* Comoving spectra are in h/Mpc and (Mpc/h)^3, whatever the run's units. */
static Status write_power(const Output *output, PowerTable *power)
{
    const BodyHeader *header = output->header;
    World *world = output->system->runtime->world;
    double unit = header->is_comoving ? UNITS[header->units].length_parsecs / 1e6 : 1;
    Path path;
    TRY(folder_power_path(output->target->folder, output->written.snapshots, path));
    for (int64_t row = 0; row < power->count; row++) {
        power->rows[row].wave /= unit;
        power->rows[row].power *= pow(unit, 3);
    }
    return world_agree(world, world->rank == 0 ? power_write(path, power) : OK);
}

static Status analyse(Output *output, double time)
{
    Findings findings;
    Status status = analyses_run(output->system, AT_SNAPSHOTS, &findings);
    if (!status && findings.power.rows) {
        status = write_power(output, &findings.power);
    }
    if (!status && findings.force_errors.sample > 0) {
        status = force_check_judge(output->system, time, findings.force_errors,
                                   &output->written.force_errors);
    }
    findings_free(&findings);
    return status;
}

WriteJob output_snapshot_job(int64_t all_bodies, SnapshotStyle style, Bodies *bodies)
{
    double scalars = (double)bodies->range.count * sizeof(double);
    return (WriteJob){
        .name = "snapshot",
        .file_bytes = snapshot_bytes(all_bodies, style),
        .arrays = {{&bodies->position, 3 * scalars},
                   {&bodies->velocity, 3 * scalars},
                   {&bodies->acceleration, 3 * scalars},
                   {&bodies->potential, scalars}},
        .array_count = !bodies->needs_copy ? 0
                       : style.with_forces ? 4
                                           : 2,
    };
}

static Status write_snapshot(Output *output, double time)
{
    SnapshotStyle style = nbody_snapshot_style(output->settings);
    SnapshotTask task = {.snapshot = {.header = *output->header, .style = style}};
    TRY((style.with_forces ? system_view_forces : system_view)(output->system,
                                                               &task.snapshot.bodies));
    task.snapshot.header.time = time;
    if (output->header->is_comoving) {
        task.snapshot.header.redshift = redshift_of(time);
        task.snapshot.growth = cosmology_growth(output->header->cosmology, time).first;
    }
    TRY(folder_snapshot_path(output->target->folder, output->written.snapshots++, task.path));
    output->written.last_snapshot = time;

    WriteJob job = output_snapshot_job(output->header->count, style, &task.snapshot.bodies);
    job.task = write_file;
    job.arguments = &task;
    job.argument_bytes = sizeof task;
    return writer_submit(output->target->writer, &job);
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
    bool is_end = moment.time == schedule->end.time;
    timeline_enter(output->system->runtime->device->timeline, PHASE_OUTPUT);
    if (is_end) {
        if (moment_steps(moment) > output->diagnostics.measures.step) {
            TRY(add_row(output, moment_steps(moment), moment.time));
        }
        output->tally = output->system->tally;
        output->reached_end = true;
    }
    bool is_due = !schedule->never &&
                  schedule_is_before(schedule, output->written.last_snapshot, moment.time);
    if (is_due) {
        TRY(nbody_snapshot_style(output->settings).with_forces
                ? system_need_potential(output->system)
                : OK);
        TRY(analyse(output, moment.time));
    }
    /* A step ahead, the device's bodies are gone once they are on the host. */
    TRY(is_end && moment.ahead > 0 ? store_checksum(&output->system->particles, &output->checksum)
                                   : OK);
    return is_due ? write_snapshot(output, moment.time) : OK;
}

static Status wait_for_writer(void *writer)
{
    return writer_finish(writer);
}

Status output_write(Output *output, const OutputTarget *target, int64_t step)
{
    Schedule *schedule = &output->schedule;
    if (!output->target) {
        TRY(diagnostics_open(output->system->runtime->world, target, &output->written.measures,
                             &output->diagnostics));
    }
    output->target = target;
    output->system->particles.readers = (HostReaders){wait_for_writer, target->writer};
    if (is_regular_row(output, step) && step > output->written.measures.step) {
        TRY(add_row(output, step, schedule_time(schedule, step)));
        output->written.measures = output->diagnostics.measures;
    }
    while (schedule->next.step == step && !output->reached_end) {
        Step ahead = {schedule->next.ahead, schedule->next.time};
        /* A shorter last step is no cost of output. */
        bool is_last_step = ahead.dt > 0 && ahead.end == schedule->end.time;
        timeline_enter(output->system->runtime->device->timeline,
                       is_last_step ? PHASE_STEPS : PHASE_OUTPUT);
        TRY(ahead.dt > 0 ? system_look_ahead(output->system, ahead, write_moment, output)
                         : write_moment(output));
        if (output->system->is_interrupted) {
            break;
        }
        schedule_pass(schedule);
    }
    return OK;
}
