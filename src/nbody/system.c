#include "nbody/system.h"

#include "base/host.h"
#include "nbody/gravity/diagnosis.h"
#include "nbody/integrate/watch.h"

#include <inttypes.h>
#include <string.h>

static SystemSpec completed(SystemSpec spec)
{
    Softenings *softenings = &spec.gravity.softenings;
    bool is_unset = softenings->end[SOFTENING_TYPES - 1] == 0;
    for (int type = 0; is_unset && type < SOFTENING_TYPES; type++) {
        softenings->length[type] = spec.gravity.softening;
        softenings->end[type] = spec.bodies;
    }
    spec.gravity.has_levels = spec.integrator->has_levels;
    return spec;
}

static StoreShape shape_of(DeviceKind device, SystemSpec spec, int ranks)
{
    StoreShape shape = spec.gravity.solver->shape(device, spec.gravity, spec.bodies, ranks);
    shape.has_levels = spec.integrator->has_levels;
    shape.is_watched = !integrator_is_adaptive(spec.integrator);
    return shape;
}

Needs system_needs(DeviceKind device, SystemSpec spec, int ranks)
{
    const GravitySolver *solver = spec.gravity.solver;
    StoreShape shape = shape_of(device, spec, ranks);
    Needs needs = {.slabs = shape.slabs,
                   .elements = "bodies",
                   .grid_columns = 1,
                   .memory = memory_counter(ranks)};
    store_count_memory(&needs.memory, solver->layout, shape);
    if (solver->count_memory) {
        solver->count_memory(&needs.memory, completed(spec).gravity, shape);
    }
    if (spec.integrator->count_memory) {
        spec.integrator->count_memory(&needs.memory, completed(spec), device, shape.slabs);
    }
    memcpy(needs.remark, shape.remark, sizeof needs.remark);
    return needs;
}

Status system_step_cost(DeviceKind device, SystemSpec spec, int ranks, StepCost *cost)
{
    if (spec.integrator->step_cost) {
        *cost = spec.integrator->step_cost(device, completed(spec), ranks);
        return OK;
    }
    const GravitySolver *solver = spec.gravity.solver;
    int times = spec.integrator->evaluations;
    if (!solver->step_cost || times == 0) {
        return bad_input("this %s cannot count the traffic of a step",
                         times == 0 ? "integrator" : "kind of gravity");
    }
    StepCost one;
    TRY(solver->step_cost(completed(spec).gravity, shape_of(device, spec, ranks), &one));
    *cost = (StepCost){.work = times * one.work,
                       .mean_work = times * one.mean_work,
                       .covering_work = times * one.covering_work,
                       .exchanges = times * one.exchanges,
                       .messages = times * one.messages,
                       .bytes = times * one.bytes,
                       .collectives = times * one.collectives,
                       .collective_bytes = times * one.collective_bytes};
    return OK;
}

Status system_create(Runtime *runtime, SystemSpec spec, System *system)
{
    *system = (System){.runtime = runtime,
                       .memory.runtime = runtime,
                       .epoch.budget = NAN,
                       .step_seconds = INFINITY,
                       .gravity = completed(spec).gravity,
                       .integrator = spec.integrator,
                       .eta = spec.eta};
    Slabs slabs = shape_of(runtime->device->kind, spec, runtime->world->size).slabs;
    ParticleStore *store = &system->particles;
    TRY(store_create(&system->memory, spec.gravity.solver->layout, slabs,
                     system->gravity.softenings, store));
    store->field = spec.gravity.external;
    store->watch.least_softening = spec.gravity.softening;
    return OK;
}

SystemSpec system_spec(const System *system)
{
    const ParticleStore *store = &system->particles;
    int64_t bodies = store->slabs.elements;
    return (SystemSpec){bodies, system->gravity, system->integrator, system->eta,
                        bodies - store->masses.massive};
}

void system_destroy(System *system)
{
    if (system->solver_state) {
        system->gravity.solver->destroy(system->solver_state);
    }
    if (system->integrator_state) {
        system->integrator->destroy(system);
    }
    store_destroy(&system->particles);
    memory_release(&system->memory);
    *system = (System){0};
}

static Status check_outcome(System *system, ForceOutcome outcome, ExitCode if_impossible)
{
    if (outcome.verdict == FORCES_GOOD) {
        return OK;
    }
    World *world = system->runtime->world;
    if (system->particles.levels.depth > 0) {
        return world_agree(world, failure("the forces among the %" PRId64
                                          " bodies on short steps are not finite, or have no "
                                          "digits left; try a larger --softening",
                                          store_active(&system->particles)->slabs.elements));
    }
    store_outdate(&system->particles, HOST_HAS_NOTHING); /* an integrator may have moved them */
    TRY(store_download(&system->particles, HOST_HAS_STATE));
    return world_agree(world, diagnose_failed_forces(world, &system->particles.host,
                                                     system->gravity, outcome, if_impossible));
}

Status system_fail_for_step(System *system, int64_t culprit)
{
    return status_at(check_outcome(system, (ForceOutcome){FORCES_TOO_CLOSE, culprit}, EXIT_FAILED),
                     "a body's step shrinks without end");
}

static Status find_forces(System *system, bool with_potential, ExitCode if_impossible)
{
    ForceOutcome outcome = {FORCES_GOOD, -1};
    TRY(store_need_device(&system->particles));
    store_outdate(&system->particles, HOST_HAS_STATE); /* the solver may download, so again below */
    TRY(system->gravity.solver->evaluate(system->solver_state, &system->particles, system->gravity,
                                         with_potential, &outcome));
    store_outdate(&system->particles, HOST_HAS_STATE);
    system->has_stale_forces = false;
    system->has_potential = with_potential;
    return check_outcome(system, outcome, if_impossible);
}

Status system_find_forces(System *system, bool with_potential)
{
    return find_forces(system, with_potential, EXIT_FAILED);
}

Status system_need_potential(System *system)
{
    return system->has_potential ? OK : system_find_forces(system, true);
}

static Status move_bodies(System *system, const char *name, KickDrift move, bool drifts)
{
    TRY(store_need_device(&system->particles));
    TRY_COMPUTE(system->runtime->compute, name, store_kick_drift(&system->particles, move, drifts));
    return OK;
}

Status system_kick_drift(System *system, KickDrift move)
{
    system->has_stale_forces = true;
    system->has_potential = false;
    return move_bodies(system, "kick and drift", move, true);
}

Status system_kick(System *system, KickDrift move)
{
    return move_bodies(system, "kick", move, false);
}

Status system_descend(System *system, Descent descent)
{
    ParticleStore *store = &system->particles;
    const GravitySolver *solver = system->gravity.solver;
    SystemSpec fast = system_spec(system);
    fast.bodies = descent.demands->from[descent.fast_bin];
    if (solver->layout == &ARRAY_LAYOUT) {
        descent.tile = shape_of(system->runtime->device->kind, fast, store->slabs.ranks).slabs.tile;
    }
    TRY(solver->before_descent ? solver->before_descent(system->solver_state, store) : OK);
    system->has_stale_forces = true;
    system->has_potential = false;
    return store_descend(store, descent);
}

Status system_poll_interrupt(System *system)
{
    Interrupt interrupt = system->interrupt;
    return interrupt.poll ? interrupt.poll(interrupt.context, &system->is_interrupted) : OK;
}

/* The potential energy means nothing unless the potentials are there. */
static Status sum_invariants(System *system, double invariants[INVARIANT_COUNT])
{
    TRY(store_invariants(&system->particles, invariants));
    double a = system->epoch.scale_factor;
    for (int k = 0; expansion_is_on(system->gravity.expansion) && k < INVARIANT_COUNT; k++) {
        invariants[k] *= k == INVARIANT_KINETIC     ? a
                         : k == INVARIANT_POTENTIAL ? 1 / a
                                                    : a * sqrt(a);
    }
    return OK;
}

/* Integrates the Layzer-Irvine equation up to this scale factor, by the trapezium rule in ln a. */
static Status advance_epoch(System *system, double scale_factor)
{
    Epoch *epoch = &system->epoch;
    if (!expansion_is_on(system->gravity.expansion)) {
        return OK;
    }
    double span = log(scale_factor / epoch->scale_factor);
    epoch->scale_factor = scale_factor;
    double totals[INVARIANT_COUNT];
    TRY(sum_invariants(system, totals));
    double drain = scale_factor * totals[INVARIANT_KINETIC];
    if (isnan(epoch->budget)) {
        epoch->budget = drain + scale_factor * totals[INVARIANT_POTENTIAL];
    }
    epoch->budget -= span * (epoch->drain + drain) / 2;
    epoch->drain = drain;
    return OK;
}

Status system_start(System *system)
{
    const GravitySolver *solver = system->gravity.solver;
    TRY(store_upload(&system->particles));
    TRY(world_agree(system->runtime->world, integrator_check_count(system_spec(system))));
    TRY(world_agree(system->runtime->world,
                    diagnose_field(&system->particles.host, system->gravity)));
    if (solver->create) {
        TRY(world_agree(system->runtime->world, solver->create(&system->particles, system->gravity,
                                                               &system->solver_state)));
    }
    TRY(find_forces(system, true, EXIT_BAD_INPUT));
    TRY(integrator_is_adaptive(system->integrator) ? OK : watch_start(system));
    TRY(system->integrator->start ? system->integrator->start(system) : OK);
    return advance_epoch(system, system->epoch.scale_factor);
}

static Status take_step(System *system, Step step, bool with_potential)
{
    system->has_potential &= !system->integrator->needs_direct_double;
    store_outdate(&system->particles, HOST_HAS_NOTHING);
    Tally tally = system->tally;
    TRY(system->integrator->step(system, step, with_potential));
    store_outdate(&system->particles, HOST_HAS_NOTHING);
    if (system->is_interrupted) {
        log_note(&system->runtime->world->log,
                 "Giving up the step under way, which the next launch takes from its start");
        system->tally = tally;
        return system->integrator->has_levels ? system_restore(system, system->stash) : OK;
    }
    if (system->integrator->needs_direct_double) {
        system->has_stale_forces = true; /* until something asks for them */
    } else if (system->has_stale_forces) {
        TRY(system_find_forces(system, with_potential));
    }
    return advance_epoch(system, step.end);
}

/* A stash may be as slow as a step of many bodies on a GPU. It is taken where it costs little, and
 * where a stop would otherwise wait long. */
static Status take_step_after_stash(System *system, Step step, bool with_potential, Stash *copy)
{
    const double long_wait = 2;
    const double cheap_share = 0.02;
    Slabs slabs = system->particles.slabs;
    double stash_seconds = 1e-4 + 1e-8 * (double)slabs.elements / slabs.ranks;
    TRY(world_max_real(system->runtime->world, &system->step_seconds, 1));
    if (system->step_seconds > fmin(long_wait, stash_seconds / cheap_share)) {
        TRY(system_stash(system, copy));
        system->stash = copy;
    }
    double start = host_seconds();
    TRY(take_step(system, step, with_potential));
    system->step_seconds = host_seconds() - start;
    store_drop_stash(&system->particles);
    return OK;
}

static Status release_stash(System *system, Stash *copy, Status status)
{
    status = runtime_drain(system->runtime, status);
    system->stash = NULL;
    memory_release(&copy->memory);
    return status;
}

Status system_step(System *system, Step step, bool with_potential)
{
    if (!system->integrator->has_levels || !system->interrupt.poll) {
        return take_step(system, step, with_potential);
    }
    Stash copy = {0};
    return release_stash(system, &copy, take_step_after_stash(system, step, with_potential, &copy));
}

Status system_measure(System *system, double invariants[INVARIANT_COUNT])
{
    TRY(system_need_potential(system));
    return sum_invariants(system, invariants);
}

Status system_download(System *system, bool with_potential)
{
    TRY(with_potential || system->has_stale_forces ? system_need_potential(system) : OK);
    return store_download(&system->particles, HOST_HAS_FORCES);
}

Status system_view(System *system, Bodies *view)
{
    ParticleStore *store = &system->particles;
    return store_view(store, view) ? OK : store_download(store, HOST_HAS_STATE);
}

Status system_view_forces(System *system, Bodies *view)
{
    const ExternalField *field = &system->gravity.external;
    TRY(system_need_potential(system));
    bool is_in_arrays = store_view(&system->particles, view);
    if (field->count == 0 && is_in_arrays) {
        return OK;
    }
    TRY(system_download(system, true));
    *view = system->particles.host;
    view->needs_copy = is_in_arrays;
    if (field->count == 0) {
        return OK;
    }
    store_outdate(&system->particles,
                  HOST_HAS_STATE); /* its forces will differ from the device's */
    for (int64_t i = 0; i < view->range.count; i++) {
        FieldValue external = external_at(field, &view->position[3 * i]);
        view->potential[i] += external.potential;
        for (int axis = 0; axis < 3; axis++) {
            view->acceleration[3 * i + axis] += external.acceleration[axis];
        }
    }
    return OK;
}

Status system_stash(System *system, Stash *copy)
{
    return store_stash(&system->particles, copy);
}

/* Forces that are found again come out the same, wherever the cuts now are. */
Status system_restore(System *system, const Stash *copy)
{
    bool has_forces;
    system->has_potential = false;
    TRY(store_restore(&system->particles, copy, &has_forces));
    return has_forces ? OK : system_find_forces(system, false);
}

static Status visit_ahead(System *system, Step step, Stash *copy, Status (*visit)(void *context),
                          void *context)
{
    Epoch epoch = system->epoch;
    Tally tally = system->tally;
    bool had_stale_forces = system->has_stale_forces;
    TRY(system_stash(system, copy));
    system->stash = copy;
    TRY(take_step(system, step, true));
    if (system->is_interrupted) {
        return OK;
    }
    TRY(visit(context));
    system->epoch = epoch;
    system->has_stale_forces = had_stale_forces;
    system->tally = tally;
    TRY(system->integrator->undo ? system->integrator->undo(system) : OK);
    return system_restore(system, copy);
}

Status system_look_ahead(System *system, Step step, Status (*visit)(void *context), void *context)
{
    Stash copy = {0};
    return release_stash(system, &copy, visit_ahead(system, step, &copy, visit, context));
}
