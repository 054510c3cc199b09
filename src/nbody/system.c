#include "nbody/system.h"

#include "nbody/gravity/diagnosis.h"
#include "nbody/gravity/solver.h"
#include "runtime/exact.h"

#include <stdlib.h>

static const Method *method_for(Gravity gravity)
{
    return gravity.box > 0 ? &TREEPM_METHOD : gravity.accuracy > 0 ? &TREE_METHOD : &DIRECT_METHOD;
}

static Gravity with_types(Gravity gravity, int64_t bodies)
{
    if (gravity.softenings.end[BODY_TYPES - 1] == 0) {
        BodyHeader header = {.of_type[DEFAULT_BODY_TYPE] = bodies, .softening = gravity.softening};
        gravity.softenings = body_header_softenings(&header);
    }
    return gravity;
}

Needs system_needs(DeviceKind device, Gravity gravity, int64_t bodies, int ranks)
{
    Needs needs = method_for(gravity)->needs(device, gravity, bodies, ranks);
    needs.elements = "bodies";
    needs.grid_columns = 1;
    needs.host_bytes += (double)slabs_elements(needs.slabs, 0).count * BODY_HOST_BYTES;
    if (gravity.eta > 0) {
        hermite_add_needs(device, with_types(gravity, bodies), &needs);
    }
    return needs;
}

Status system_load(DeviceKind device, Gravity gravity, int64_t bodies, int ranks, StepCost *load)
{
    if (gravity.eta > 0) {
        *load = hermite_load(device, with_types(gravity, bodies), bodies, ranks);
        return OK;
    }
    return method_for(gravity)->load(device, gravity, bodies, ranks, load);
}

Status system_create(Runtime *runtime, int64_t bodies, Gravity gravity, System *system)
{
    Device *device = runtime->device;
    Needs needs = system_needs(device->kind, gravity, bodies, runtime->world->size);
    *system = (System){.runtime = runtime,
                       .slabs = needs.slabs,
                       .gravity = with_types(gravity, bodies),
                       .epoch.budget = NAN,
                       .method = method_for(gravity)};
    TRY(bodies_allocate(slabs_elements(system->slabs, runtime->world->rank), &system->host));
    TRY(gravity.eta > 0 ? hermite_create(runtime, bodies, system->gravity, &system->hermite) : OK);
    return device_allocate(device, sizeof(ExactSum[INVARIANT_COUNT]), &system->sums);
}

void system_destroy(System *system)
{
    if (!system->runtime) {
        return;
    }
    if (system->state) {
        system->method->destroy(system);
    }
    hermite_destroy(system->hermite);
    device_release(system->runtime->device, system->sums);
    bodies_free(&system->host);
    *system = (System){0};
}

static Status judge(System *system, ForceOutcome outcome, ExitCode if_impossible)
{
    if (outcome.verdict == SCALE_FITS) {
        return OK;
    }
    World *world = system->runtime->world;
    TRY(system->method->download(system, false));
    return world_agree(
        world, collision_explain(world, &system->host, system->gravity, outcome, if_impossible));
}

static Status evaluate(System *system, bool with_potential, ExitCode if_impossible)
{
    ForceOutcome outcome;
    system->is_downloaded = false;
    TRY(system->method->evaluate(system, with_potential, &outcome));
    system->has_potential = with_potential;
    return judge(system, outcome, if_impossible);
}

Status system_need_potential(System *system)
{
    return system->has_potential ? OK : evaluate(system, true, EXIT_FAILED);
}

/* The potential energy means nothing unless the potentials are there. */
static Status add_up(System *system, double invariants[INVARIANT_COUNT])
{
    Runtime *runtime = system->runtime;
    Stream *compute = runtime->compute;
    ExactSum sums[INVARIANT_COUNT];
    TRY(stream_zero(compute, system->sums, sizeof sums));
    TRY_COMPUTE(compute, "invariants", system->method->add_invariants(system));
    TRY(stream_copy(compute, sums, system->sums, sizeof sums));
    TRY(runtime_synchronize(runtime));
    TRY(exact_totals(runtime->world, sums, INVARIANT_COUNT, invariants));

    double a = system->epoch.scale_factor;
    for (int k = 0; expansion_is_on(system->gravity.expansion) && k < INVARIANT_COUNT; k++) {
        invariants[k] *= k == INVARIANT_KINETIC     ? a
                         : k == INVARIANT_POTENTIAL ? 1 / a
                                                    : a * sqrt(a);
    }
    return OK;
}

/* Moves the budget on by the trapezium rule, over `span` in ln a. */
static Status keep_accounts(System *system, double span)
{
    Epoch *epoch = &system->epoch;
    double totals[INVARIANT_COUNT];
    TRY(add_up(system, totals));
    double drain = epoch->scale_factor * totals[INVARIANT_KINETIC];
    if (isnan(epoch->budget)) {
        epoch->budget = drain + epoch->scale_factor * totals[INVARIANT_POTENTIAL];
    }
    epoch->budget -= span * (epoch->drain + drain) / 2;
    epoch->drain = drain;
    return OK;
}

Status system_start(System *system)
{
    World *world = system->runtime->world;
    const Bodies *host = &system->host;
    ExactSum mass = {0};
    for (int64_t i = 0; i < host->range.count; i++) {
        exact_sum_add(&mass, host->mass[i]);
    }
    TRY(exact_totals(world, &mass, 1, &system->total_mass));
    TRY(world_agree(world, system->method->create(system)));
    TRY(evaluate(system, true, EXIT_BAD_INPUT));
    TRY(system->hermite ? hermite_start(system->hermite, host) : OK);
    return expansion_is_on(system->gravity.expansion) ? keep_accounts(system, 0) : OK;
}

static Status step_hermite(System *system, double dt)
{
    Bodies slab = system->method->view(system);
    ForceOutcome outcome;
    system->has_potential = system->is_downloaded = false;
    TRY(hermite_step(system->hermite, dt, system->stop_control, &slab, &outcome));
    return status_at(judge(system, outcome, EXIT_FAILED), "a body's step shrinks without end");
}

static Status step_leapfrog(System *system, Stride stride, bool with_potential)
{
    Stream *compute = system->runtime->compute;
    Expansion expansion = system->gravity.expansion;
    double from = system->epoch.scale_factor;
    Leap leap = expansion_is_on(expansion)
                    ? expansion_leap(expansion, from, stride.end)
                    : (Leap){{1, stride.dt / 2, stride.dt}, {1, stride.dt / 2, 0}};

    TRY_COMPUTE(compute, "kick and drift", system->method->move(system, leap.before, true));
    TRY(evaluate(system, with_potential, EXIT_FAILED));
    system->is_downloaded = false;
    TRY_COMPUTE(compute, "kick", system->method->move(system, leap.after, false));
    if (!expansion_is_on(expansion)) {
        return OK;
    }
    system->epoch.scale_factor = stride.end;
    return keep_accounts(system, log(stride.end / from));
}

Status system_step(System *system, Stride stride, bool with_potential)
{
    return system->hermite ? step_hermite(system, stride.dt)
                           : step_leapfrog(system, stride, with_potential);
}

Status system_measure(System *system, double invariants[INVARIANT_COUNT])
{
    TRY(system_need_potential(system));
    return add_up(system, invariants);
}

Status system_download(System *system, bool with_potential)
{
    TRY(with_potential ? system_need_potential(system) : OK);
    TRY(system->is_downloaded ? OK : system->method->download(system, system->has_potential));
    system->is_downloaded = true;
    return OK;
}

Status system_view(System *system, Bodies *view)
{
    *view = system->method->view ? system->method->view(system) : system->host;
    return system->method->view ? OK : system_download(system, false);
}

Status system_checksum(System *system, uint64_t *checksum)
{
    TRY(system_download(system, false));
    *checksum = bodies_checksum(&system->host);
    return world_agree(system->runtime->world, bodies_check_state(&system->host));
}

Status system_report(const System *system, json_t *summary)
{
    return system->method->report ? system->method->report(system, summary) : OK;
}

static Status step_aside(System *system, Stride stride, void **copy, Status (*visit)(void *context),
                         void *context)
{
    Epoch epoch = system->epoch;
    TRY(world_agree(system->runtime->world, system->method->stash(system, copy)));
    TRY(system_step(system, stride, true));
    if (system_is_interrupted(system)) {
        return OK;
    }
    TRY(visit(context));
    system->epoch = epoch;
    system->has_potential = system->is_downloaded = false;
    TRY(system->hermite ? hermite_undo(system->hermite) : OK);
    return system->method->restore(system, *copy);
}

Status system_look_ahead(System *system, Stride stride, Status (*visit)(void *context),
                         void *context)
{
    void *copy = NULL;
    Status status =
        runtime_drain(system->runtime, step_aside(system, stride, &copy, visit, context));
    free(copy);
    return status;
}
