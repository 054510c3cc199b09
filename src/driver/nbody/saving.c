#include "driver/nbody/saving.h"

#include "io/bodies/body_checkpoint.h"

/* With the bodies, this is the leapfrog's whole state: the forces depend on the positions alone. */
static const Field FIELDS[] = {
    {"Step", VALUE_INTEGER, 1, offsetof(Nbody, step)},
    {"StartTime", VALUE_REAL, 1, offsetof(Nbody, header.time)},
    {"IgnoredBoxAndRedshift", VALUE_REAL, 2, offsetof(Nbody, ignored)},
    {"Snapshots", VALUE_INTEGER, 1, offsetof(Nbody, output.written.snapshots)},
    {"LastSnapshotTime", VALUE_REAL, 1, offsetof(Nbody, output.written.last_snapshot)},
    {"LastRowStep", VALUE_INTEGER, 1, offsetof(Nbody, output.written.measures.step)},
    {"FirstRow", VALUE_REAL, INVARIANT_COUNT, offsetof(Nbody, output.written.measures.initial)},
    {"LastRow", VALUE_REAL, INVARIANT_COUNT, offsetof(Nbody, output.written.measures.latest)},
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

Status nbody_save(void *self, CheckpointContents *contents)
{
    Nbody *nbody = self;
    BodyHeader now = nbody->header;
    now.time = schedule_time(&nbody->output.schedule, nbody->step);
    Bodies bodies;
    TRY(system_view(&nbody->system, &bodies));
    TRY(body_checkpoint_add(contents, &now, &bodies));
    if (nbody->system.hermite) {
        TRY(hermite_save(nbody->system.hermite, bodies.range, contents));
    }
    nbody->budget = nbody->system.epoch.budget;
    TRY(now.box > 0 ? checkpoint_add_fields(contents, BOX_FIELDS, nbody) : OK);
    if (nbody->output.written.force_errors.sample > 0) {
        TRY(checkpoint_add_fields(contents, CHECK_FIELDS, nbody));
    }
    return checkpoint_add_fields(contents, FIELDS, nbody);
}

Status nbody_load(Nbody *nbody, Checkpoint *checkpoint)
{
    nbody->is_resumed = true;
    TRY(body_checkpoint_view(checkpoint, &nbody->file));
    nbody->header = nbody->file.header;
    TRY(checkpoint_read_fields(checkpoint, FIELDS, nbody));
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
