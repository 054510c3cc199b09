#include "nbody/integrate/watch.h"

#include "kernels/particles/step_watch.h"
#include "nbody/integrate/time_step.h"

/* About a second's work for one host. */
static const double MOST_PAIRS = 1e7;

Status watch_start(System *system)
{
    ParticleStore *store = &system->particles;
    TRY(world_agree(system->runtime->world, store_start_watch(store)));
    SystemSpec spec = system_spec(system);
    int64_t massive = spec.bodies - spec.massless;
    if (massive <= FEW_BODIES && (double)massive * (double)spec.bodies <= MOST_PAIRS &&
        !expansion_is_on(system->gravity.expansion)) {
        TRY(few_bodies_tightest(system, &system->tightest_frequency, &system->tightest_body));
    }

    /* Only bodies that stay in the input's order are judged by the change of their forces. */
    Bodies view;
    if (!store_view(store, &view)) {
        return OK;
    }
    TRY(system_download(system, false));
    double typical;
    TRY(time_step_typical_acceleration(system, &typical));
    store->watch.least_acceleration = typical > 0 ? typical : INFINITY;
    return OK;
}

Status watch_find_unresolved(System *system, double dt, Unresolved *found)
{
    int64_t worst;
    TRY(store_watch_report(&system->particles, &worst));
    double angle = system->tightest_frequency * dt;
    watch_report(&worst, angle * angle, system->tightest_body);
    *found = (Unresolved){.index = worst ? watch_index(worst) : -1, .angle = watch_angle(worst)};

    const Bodies *own = &system->particles.host;
    int64_t id = range_holds(own->range, found->index)
                     ? (int64_t)own->id[found->index - own->range.first]
                     : 0;
    TRY(worst ? world_reduce(system->runtime->world, &id, 1, REDUCE_SUM) : OK);
    found->id = (uint64_t)id;
    return OK;
}
