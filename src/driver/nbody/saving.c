#include "driver/nbody/saving.h"

#include "driver/record.h"
#include "io/bodies/body_checkpoint.h"
#include "nbody/integrate/individual.h"

/* With the bodies, this is the leapfrog's whole state: the forces depend on the positions alone. */
static const Field FIELDS[] = {
    {"Step", VALUE_INTEGER, 1, offsetof(Nbody, step)},
    {"StartTime", VALUE_REAL, 1, offsetof(Nbody, header.time)},
    {"IgnoredBoxAndRedshift", VALUE_REAL, 2, offsetof(Nbody, ignored)},
    {"Snapshots", VALUE_INTEGER, 1, offsetof(Nbody, output.written.snapshots)},
    {"LastSnapshotTime", VALUE_REAL, 1, offsetof(Nbody, output.written.last_snapshot)},
    {"LastRowStep", VALUE_INTEGER, 1, offsetof(Nbody, output.written.measures.step)},
    {"FirstRow", VALUE_REAL, INVARIANT_EXTERNAL, offsetof(Nbody, output.written.measures.initial)},
    {"LastRow", VALUE_REAL, INVARIANT_EXTERNAL, offsetof(Nbody, output.written.measures.latest)},
    {"MaxEnergyError", VALUE_REAL, 1, offsetof(Nbody, output.written.measures.worst_error)},
    {0},
};

static const Field BOX_FIELDS[] = {
    {"EnergyBudget", VALUE_REAL, 1, offsetof(Nbody, budget)},
    {"LastRowExpectedEnergy", VALUE_REAL, 1, offsetof(Nbody, output.written.measures.expected)},
    {0},
};

static const Field CHECK_FIELDS[] = {
    {"MaxMedianForceError", VALUE_REAL, 1, offsetof(Nbody, output.written.force_errors.median)},
    {"MaxP99ForceError", VALUE_REAL, 1, offsetof(Nbody, output.written.force_errors.p99)},
    {0},
};

static const Field EXTERNAL_FIELDS[] = {
    {"FirstRowExternalEnergy", VALUE_REAL, 1,
     offsetof(Nbody, output.written.measures.initial[INVARIANT_EXTERNAL])},
    {"LastRowExternalEnergy", VALUE_REAL, 1,
     offsetof(Nbody, output.written.measures.latest[INVARIANT_EXTERNAL])},
    {0},
};

static const Field MASSLESS_FIELDS[] = {
    {"MasslessError", VALUE_REAL, 1, offsetof(Tally, massless_error)},
    {0},
};

static Array carried_array(const Nbody *nbody, int field, Range own, void *data)
{
    CarriedField carried = nbody->spec.integrator->carried[field];
    return (Array){carried.name,
                   carried.is_integer ? VALUE_INTEGER : VALUE_REAL,
                   carried.columns,
                   nbody->header.count,
                   own,
                   data,
                   true};
}

WriteJob nbody_plan_checkpoint(const Nbody *nbody, const Bodies *bodies)
{
    CheckpointContents contents = {0};
    status_free(body_checkpoint_add(&contents, &nbody->header, bodies));
    for (int field = 0; nbody->spec.integrator->carried[field].name; field++) {
        status_free(
            checkpoint_add_array(&contents, carried_array(nbody, field, bodies->range, NULL)));
    }
    return record_job(&contents);
}

static const Field *tally_fields(Nbody *nbody)
{
    const char *names[COUNTS] = {nbody->system.integrator->own_steps.checkpoint_name, "BodySteps"};
    for (size_t c = 0; c < COUNTS; c++) {
        nbody->tally_fields[c] =
            (Field){names[c], VALUE_INTEGER, 1, offsetof(Tally, counts) + c * sizeof(int64_t)};
    }
    return nbody->tally_fields;
}

static Status save_integrator(Nbody *nbody, CheckpointContents *contents)
{
    const System *system = &nbody->system;
    const Integrator *integrator = system->integrator;
    for (int field = 0; integrator->carried[field].name; field++) {
        contents->version = CHECKPOINT_WITH_ORBITS;
        TRY(checkpoint_add_array(contents,
                                 carried_array(nbody, field, system->particles.host.range,
                                               integrator->carried_values(system, field))));
    }
    if (!integrator_is_adaptive(integrator)) {
        return OK;
    }
    contents->version = integrator->has_levels ? CHECKPOINT_WITH_LEVELS : CHECKPOINT_WITH_ORBITS;
    TRY(integrator->checks_massless
            ? checkpoint_add_fields(contents, MASSLESS_FIELDS, &system->tally)
            : OK);
    return checkpoint_add_fields(contents, tally_fields(nbody), &system->tally);
}

static Status read_tally(Nbody *nbody)
{
    Checkpoint *checkpoint = nbody->file.state;
    Tally *tally = &nbody->system.tally;
    if (checkpoint_has_field(checkpoint, MASSLESS_FIELDS[0].name)) {
        TRY(checkpoint_read_fields(checkpoint, MASSLESS_FIELDS, tally));
    }
    return checkpoint_read_fields(checkpoint, tally_fields(nbody), tally);
}

static Status resume_field(Nbody *nbody, int field)
{
    System *system = &nbody->system;
    Array array = carried_array(nbody, field, system->particles.host.range, NULL);
    if (system->integrator->carried[field].is_optional &&
        !checkpoint_has_array(nbody->file.state, array.name)) {
        return OK;
    }
    Status status = host_allocate(array.columns * array.rows.count, sizeof(double), &array.data);
    status = world_agree(nbody->world,
                         status ? status : checkpoint_read_array(nbody->file.state, array));
    status = status ? status : system->integrator->set_carried(system, field, array.data);
    status = runtime_drain(system->runtime, status);
    free(array.data);
    return status;
}

Status nbody_resume_integrator(Nbody *nbody)
{
    for (int field = 0; nbody->system.integrator->carried[field].name; field++) {
        TRY(resume_field(nbody, field));
    }
    return integrator_is_adaptive(nbody->system.integrator)
               ? world_agree(nbody->world, read_tally(nbody))
               : OK;
}

Status nbody_save(void *self, CheckpointContents *contents)
{
    Nbody *nbody = self;
    BodyHeader now = nbody->header;
    now.time = schedule_time(&nbody->output.schedule, nbody->step);
    Bodies bodies;
    TRY(system_view(&nbody->system, &bodies));
    TRY(body_checkpoint_add(contents, &now, &bodies));
    TRY(save_integrator(nbody, contents));
    nbody->budget = nbody->system.epoch.budget;
    TRY(now.box > 0 ? checkpoint_add_fields(contents, BOX_FIELDS, nbody) : OK);
    TRY(nbody->spec.gravity.external.count > 0
            ? checkpoint_add_fields(contents, EXTERNAL_FIELDS, nbody)
            : OK);
    if (nbody->output.written.force_errors.sample > 0) {
        TRY(checkpoint_add_fields(contents, CHECK_FIELDS, nbody));
    }
    return checkpoint_add_fields(contents, FIELDS, nbody);
}

/* `auto` stays what it chose. By now the run has a --dt, which would make it the leapfrog. */
static void recall_integrator(NbodySettings *settings, const Checkpoint *checkpoint)
{
    for (int choice = 1; choice < INTEGRATOR_CHOICES && settings->integrator == INTEGRATOR_AUTO;
         choice++) {
        const char *name = INTEGRATORS[choice]->own_steps.checkpoint_name;
        settings->integrator =
            name && checkpoint_has_field(checkpoint, name) ? choice : INTEGRATOR_AUTO;
    }
    if (settings->integrator == INTEGRATOR_AUTO) {
        settings->integrator = INTEGRATOR_LEAPFROG;
    }
    if (settings->integrator == INTEGRATOR_LEAPFROG && settings->time_steps == TIME_STEPS_AUTO) {
        bool has_levels =
            checkpoint_has_field(checkpoint, INDIVIDUAL_INTEGRATOR.own_steps.checkpoint_name);
        settings->time_steps = has_levels ? TIME_STEPS_INDIVIDUAL : TIME_STEPS_FIXED;
    }
}

Status nbody_load(Nbody *nbody, Checkpoint *checkpoint)
{
    nbody->is_resumed = true;
    TRY(body_checkpoint_view(checkpoint, &nbody->file));
    nbody->header = nbody->file.header;
    TRY(checkpoint_read_fields(checkpoint, FIELDS, nbody));
    recall_integrator(nbody->settings, checkpoint);
    if (checkpoint_has_field(checkpoint, EXTERNAL_FIELDS[0].name)) {
        TRY(checkpoint_read_fields(checkpoint, EXTERNAL_FIELDS, nbody));
    }
    if (checkpoint_has_field(checkpoint, CHECK_FIELDS[0].name)) {
        TRY(checkpoint_read_fields(checkpoint, CHECK_FIELDS, nbody));
        nbody->output.written.force_errors.sample =
            (int)size_min(nbody->header.count, FORCE_SAMPLE);
    }
    if (nbody->header.box > 0) {
        TRY(checkpoint_read_fields(checkpoint, BOX_FIELDS, nbody));
        nbody->header.redshift = nbody->header.is_comoving ? redshift_of(nbody->header.time) : 0;
    }
    return OK;
}
