/* Drops the waits of steps that are long enough for bodies to leave each rank, and arrive. */
#pragma once

#include "nbody/models/models.h"
#include "nbody/system.h"
#include "waits.h"

static Stash start;

/* A step that fails half way leaves no state to go on from, and its streams out of order. */
static Status step(void *context)
{
    System *system = context;
    int dropped = wait_to_drop;
    wait_to_drop = -1;
    Runtime *runtime = system->runtime;
    Status status =
        comm_reduce(runtime->comm, runtime->compute, system->particles.sums->words, 1, REDUCE_MAX);
    status = status ? status : system_restore(system, &start);
    wait_to_drop = dropped;
    waits_seen = 0;
    return status ? status : system_step(system, (Step){.dt = 0.3}, false);
}

static Status drop_each(Runtime *runtime, Gravity gravity, int64_t bodies, System *system)
{
    Model model = {.kind = MODEL_PLUMMER, .count = bodies, .seed = 1};
    TRY(system_create(runtime, (SystemSpec){model.count, gravity, &LEAPFROG_INTEGRATOR, 0, 0},
                      system));
    model_make(model, 1, &system->particles.host);
    TRY(system_start(system));
    TRY(system_stash(system, &start));
    return waits_drop_each(runtime, step, system);
}

static Status waits_drop_in_system(Runtime *runtime, Gravity gravity, int64_t bodies)
{
    System system = {0};
    Status status = runtime_drain(runtime, drop_each(runtime, gravity, bodies, &system));
    system_destroy(&system);
    memory_release(&start.memory);
    return status;
}
