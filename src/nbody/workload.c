#include "nbody/workload.h"

#include "base/host.h"
#include "base/quantity.h"
#include "io/body_file.h"
#include "io/snapshot.h"
#include "io/units.h"
#include "nbody/diagnostics.h"
#include "nbody/models.h"
#include "nbody/schedule.h"
#include "nbody/time_step.h"
#include "run/folder.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    World *world;
    DeviceKind device;
    NbodySettings *settings;
    BodyFile file; /* unused with a model */
    BodyHeader header;
    Gravity gravity;

    System system;
    Schedule schedule;
    Diagnostics diagnostics;
    int64_t step;
    int64_t snapshots;
    uint64_t checksum;

    const char *folder; /* and what is being written to it */
    Moment moment;
} Nbody;

static bool from_model(const Nbody *nbody)
{
    return nbody->settings->model >= 0;
}

static Model model_of(const NbodySettings *settings)
{
    return (Model){settings->model, settings->n, settings->seed};
}

static SnapshotStyle style_of(const NbodySettings *settings)
{
    return (SnapshotStyle){settings->snapshot_precision == SNAPSHOT_SINGLE, settings->save_forces};
}

static bool takes_steps(const Nbody *nbody)
{
    return nbody->settings->steps > 0 || nbody->settings->t_end > nbody->header.time;
}

/* Without softening, close encounters among many bodies ruin a fixed step. */
static Status check_softening(Nbody *nbody)
{
    if (nbody->gravity.softening > 0 || nbody->header.count <= FEW_BODIES || !takes_steps(nbody)) {
        return OK;
    }
    double radius = 1;
    if (!from_model(nbody)) {
        TRY(body_file_radius(&nbody->file, &radius));
    }
    return bad_input("leapfrog steps on %" PRId64 " bodies need a softening length; try "
                     "--softening %g",
                     nbody->header.count,
                     round_to_digits(radius * model_softening(nbody->header.count), 1));
}

static Status create(World *world, DeviceKind device, void *settings, void **self)
{
    TRY(host_allocate(1, sizeof(Nbody), self));
    Nbody *nbody = *self;
    nbody->world = world;
    nbody->device = device;
    nbody->settings = settings;

    TRY(nbody_settings_check(&world->log, settings));
    if (from_model(nbody)) {
        nbody->header = model_header(model_of(settings));
    } else {
        TRY(body_file_open(world, nbody->settings->input, &nbody->file));
        nbody->header = nbody->file.header;
    }
    TRY(nbody_settings_resolve(&world->log, settings, &nbody->header, &nbody->gravity));
    TRY(check_softening(nbody));
    if (isnan(nbody->settings->dt)) {
        return OK;
    }
    return schedule_make(&world->log, settings, nbody->header.time, &nbody->schedule);
}

static void destroy(void *self)
{
    Nbody *nbody = self;
    if (nbody) {
        diagnostics_close(&nbody->diagnostics);
        system_destroy(&nbody->system);
        body_file_close(&nbody->file);
        free(nbody);
    }
}

static Needs needs(const void *self, int ranks)
{
    const Nbody *nbody = self;
    const NbodySettings *settings = nbody->settings;
    Needs needs = system_needs(nbody->device, nbody->gravity.precision, nbody->header.count, ranks);
    double duration = !takes_steps(nbody)    ? 0
                      : settings->steps >= 0 ? (double)settings->steps * settings->dt
                                             : settings->t_end - nbody->header.time;
    needs.output_bytes = schedule_snapshot_count(settings, duration) *
                         snapshot_bytes(nbody->header.count, style_of(settings));
    return needs;
}

static Status verify(void *self)
{
    Nbody *nbody = self;
    double mass;
    return from_model(nbody) ? OK : body_file_weigh(nbody->world, &nbody->file, &mass);
}

static const char *input(const void *self)
{
    return ((const Nbody *)self)->file.path;
}

static Status load(Nbody *nbody, Runtime *runtime)
{
    System *system = &nbody->system;
    TRY(world_agree(nbody->world,
                    system_create(runtime, nbody->header.count, nbody->gravity, system)));
    if (from_model(nbody)) {
        model_make(model_of(nbody->settings), nbody->gravity.constant, &system->host);
        TRY(model_centre(nbody->world, &system->host));
        return system_start(system);
    }
    double start = host_seconds();
    TRY(body_file_read(nbody->world, &nbody->file, &system->host));
    TRY(timeline_add_host(runtime->device->timeline, SPAN_IO, "read", "host", start,
                          host_seconds()));
    return status_at(system_start(system), "%s", nbody->file.path);
}

static Status start(void *self, Runtime *runtime)
{
    Nbody *nbody = self;
    NbodySettings *settings = nbody->settings;
    Log *log = &nbody->world->log;
    TRY(load(nbody, runtime));
    log_note(log, "%" PRId64 " bod%s, %s units; direct gravity in %s precision, softening %g",
             nbody->header.count, nbody->header.count == 1 ? "y" : "ies",
             UNITS_NAMES[settings->units],
             nbody->gravity.precision == PRECISION_SINGLE ? "single" : "double",
             nbody->gravity.softening);
    if (!isnan(settings->dt)) {
        return OK;
    }

    NbodySettings with_step = *settings;
    with_step.dt = 1; /* any will do where no step is taken */
    if (takes_steps(nbody)) {
        TRY(time_step_choose(&nbody->system, &with_step.dt));
        settings->dt = with_step.dt;
        log_note(log, "Chose --dt %g from the initial state", settings->dt);
    }
    return world_agree(nbody->world,
                       schedule_make(log, &with_step, nbody->header.time, &nbody->schedule));
}

static bool is_regular_row(const Nbody *nbody, int64_t step)
{
    int64_t every = nbody->settings->diagnostics_every;
    return step == 0 || (every > 0 && step % every == 0);
}

static Status step(void *self)
{
    Nbody *nbody = self;
    const Schedule *schedule = &nbody->schedule;
    int64_t next = nbody->step + 1;
    bool with_potential = is_regular_row(nbody, next) || next == schedule->end.step;
    TRY(status_at(system_step(&nbody->system, schedule->dt, with_potential), "step %" PRId64,
                  next));
    nbody->step = next;
    return OK;
}

static Position position(const void *self)
{
    const Nbody *nbody = self;
    Position position = {.step = nbody->step, .steps = nbody->schedule.end.step};
    snprintf(position.remark, sizeof position.remark, "t = %.4g, dE/E = %.1e",
             nbody->schedule.start + (double)nbody->step * nbody->schedule.dt,
             diagnostics_energy_error(&nbody->diagnostics));
    return position;
}

static Status write_snapshot(Nbody *nbody)
{
    Path path;
    BodyHeader header = nbody->header;
    header.time = nbody->moment.time;
    double start = host_seconds();
    TRY(folder_snapshot_path(nbody->folder, nbody->snapshots++, path));
    TRY(snapshot_write(nbody->world, path, &header, &nbody->system.host,
                       style_of(nbody->settings)));
    return timeline_add_host(nbody->system.runtime->device->timeline, SPAN_IO, "snapshot", "host",
                             start, host_seconds());
}

/* A shorter step at the end counts as one. */
static int64_t steps_to(Moment moment)
{
    return moment.step + (moment.ahead > 0);
}

static bool is_end(const Nbody *nbody, Moment moment)
{
    return moment.time == nbody->schedule.end.time;
}

/* The system is at nbody->moment. */
static Status write_moment(void *self)
{
    Nbody *nbody = self;
    Moment moment = nbody->moment;
    bool wanted = !nbody->schedule.never;
    TRY(system_download(&nbody->system, wanted && nbody->settings->save_forces));
    if (is_end(nbody, moment)) {
        nbody->checksum = bodies_checksum(&nbody->system.host);
        if (moment.ahead > 0 || !is_regular_row(nbody, moment.step)) {
            TRY(diagnostics_record(&nbody->diagnostics, &nbody->system, nbody->folder,
                                   steps_to(moment), moment.time, nbody->schedule.dt));
        }
    }
    return wanted ? write_snapshot(nbody) : OK;
}

static Status write_output(void *self, const char *folder)
{
    Nbody *nbody = self;
    Schedule *schedule = &nbody->schedule;
    nbody->folder = folder;
    if (is_regular_row(nbody, nbody->step)) {
        TRY(diagnostics_record(&nbody->diagnostics, &nbody->system, folder, nbody->step,
                               schedule_time(schedule, nbody->step), schedule->dt));
    }
    while (schedule->next.step == nbody->step) {
        Moment moment = nbody->moment = schedule->next;
        TRY(moment.ahead > 0 ? system_look_ahead(&nbody->system, moment.ahead, write_moment, nbody)
                             : write_moment(nbody));
        if (is_end(nbody, moment)) {
            break;
        }
        schedule_pass(schedule);
    }
    return OK;
}

static Status report(void *self, json_t *summary, uint64_t *checksum, char *line, size_t bytes)
{
    const Nbody *nbody = self;
    Moment end = nbody->schedule.end;
    *checksum = nbody->checksum;
    snprintf(
        line, bytes, "Reached t = %g in %" PRId64 " steps; energy error %.2g; snapshots: %" PRId64,
        end.time, steps_to(end), diagnostics_energy_error(&nbody->diagnostics), nbody->snapshots);
    TRY(json_merge(summary, json_pack("{sI so sI sf}", "bodies", (json_int_t)nbody->header.count,
                                      "mass", json_measure(nbody->system.total_mass), "steps",
                                      (json_int_t)steps_to(end), "time", end.time)));
    return diagnostics_report(&nbody->diagnostics, summary);
}

const Workload NBODY_WORKLOAD = {
    .command = "nbody",
    .create = create,
    .destroy = destroy,
    .needs = needs,
    .verify = verify,
    .start = start,
    .step = step,
    .position = position,
    .write = write_output,
    .report = report,
    .input = input,
};
