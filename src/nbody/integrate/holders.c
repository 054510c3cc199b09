#include "nbody/integrate/holders.h"

#include "nbody/integrate/criterion.h"
#include "nbody/integrate/few_bodies.h"

#include <stdlib.h>

enum { SAMPLE = 64 };

/* A held body is bound to a holder whose tide on it is a thousand times any other's, which chance
 * seldom gives. This is that ratio as one of weaknesses; see centre_weight. */
static const double ISOLATION = 0.01;

typedef struct {
    const System *system;
    double heaviest; /* of the holders that are no centres; these two are maxima over the ranks */
    double pull;     /* the strongest of those */

    int count;
    BodyState light[SAMPLE];
    double negated_weakness[SAMPLE]; /* the least */

    /* Of the holders within ISOLATION of that. Each adds 1 if it binds the body and is no centre,
     * and else 2. So a total of 1 means that the body is held. */
    int64_t rivals[SAMPLE];
} Search;

static bool is_light(const Search *search, double mass)
{
    return mass * HOLDER_CONTRAST <= search->heaviest;
}

static bool could_hold(double mass, const BodyState *light)
{
    return mass >= HOLDER_CONTRAST * light->mass;
}

static void find_heaviest(const Bodies *own, Range part, void *context)
{
    Search *search = context;
    const Gravity *gravity = &search->system->gravity;
    const MassSurvey *masses = &search->system->particles.masses;
    double heaviest = 0;
    double pull = 0;
    for (int64_t i = part.first; i < range_end(part); i++) {
        double mass = own->mass[i];
        if (mass >= masses->least_holder && mass < masses->least_centre) {
            double softening = softening_of(&gravity->softenings, own->range.first + i);
            heaviest = fmax(heaviest, mass);
            pull = fmax(pull, mass * criterion_pull_per_mass(gravity, softening));
        }
    }
#pragma omp critical
    {
        search->heaviest = fmax(search->heaviest, heaviest);
        search->pull = fmax(search->pull, pull);
    }
}

/* Evenly from the light bodies, in the input's order. `offsets` has room for the ranks and one. */
static Status take_sample(Search *search, int64_t *offsets)
{
    World *world = search->system->runtime->world;
    const Bodies *own = &search->system->particles.host;
    int64_t lights = 0;
    for (int64_t i = 0; i < own->range.count; i++) {
        lights += is_light(search, own->mass[i]);
    }
    TRY(world_offsets(world, lights, offsets));
    int64_t stride = size_max(1, size_divide_up(offsets[world->size], SAMPLE));
    for (int64_t i = 0, number = offsets[world->rank]; i < own->range.count; i++) {
        if (is_light(search, own->mass[i]) && number++ % stride == 0) {
            search->light[(number - 1) / stride] = body_at(search->system, i);
        }
    }
    for (int rank = 0; rank <= world->size; rank++) {
        offsets[rank] = size_divide_up(offsets[rank], stride);
    }
    search->count = (int)offsets[world->size];
    return world_all_gather_v(world, search->light, sizeof *search->light, offsets);
}

static double squared_distance(const BodyState *a, const BodyState *b)
{
    double squared = softening_pair_squared(a->softening, b->softening);
    for (int axis = 0; axis < 3; axis++) {
        squared +=
            (a->position[axis] - b->position[axis]) * (a->position[axis] - b->position[axis]);
    }
    return squared;
}

static void find_least_weakness(const Bodies *own, Range part, void *context)
{
    Search *search = context;
    double negated[SAMPLE];
    for (int k = 0; k < SAMPLE; k++) {
        negated[k] = -INFINITY;
    }
    for (int64_t i = part.first; i < range_end(part); i++) {
        if (own->mass[i] < search->system->particles.masses.least_holder) {
            continue;
        }
        BodyState holder = body_at(search->system, i);
        double weight = centre_weight(holder.mass);
        for (int k = 0; k < search->count; k++) {
            double found = -weight * squared_distance(&search->light[k], &holder);
            negated[k] = found > negated[k] && could_hold(holder.mass, &search->light[k])
                             ? found
                             : negated[k];
        }
    }
#pragma omp critical
    for (int k = 0; k < search->count; k++) {
        search->negated_weakness[k] = fmax(search->negated_weakness[k], negated[k]);
    }
}

static bool holds_unseen(const System *system, const BodyState *holder, const BodyState *light)
{
    double moving[3];
    for (int axis = 0; axis < 3; axis++) {
        moving[axis] = light->velocity[axis] - holder->velocity[axis];
    }
    double depth = system->gravity.constant * holder->mass / sqrt(squared_distance(light, holder));
    return holder->mass < system->particles.masses.least_centre && dot3(moving, moving) / 2 < depth;
}

static void count_rivals(const Bodies *own, Range part, void *context)
{
    Search *search = context;
    for (int64_t i = part.first; i < range_end(part); i++) {
        if (own->mass[i] < search->system->particles.masses.least_holder) {
            continue;
        }
        BodyState holder = body_at(search->system, i);
        double weight = ISOLATION * centre_weight(holder.mass);
        for (int k = 0; k < search->count; k++) {
            const BodyState *light = &search->light[k];
            if (could_hold(holder.mass, light) &&
                weight * squared_distance(light, &holder) < -search->negated_weakness[k]) {
                add_atomically(&search->rivals[k],
                               holds_unseen(search->system, &holder, light) ? 1 : 2);
            }
        }
    }
}

static Status count_held(Search *search, int *held)
{
    World *world = search->system->runtime->world;
    const Bodies *own = &search->system->particles.host;
    int64_t *offsets;
    TRY(ALLOCATE(offsets, world->size + 1));
    Status status = take_sample(search, offsets);
    free(offsets);
    TRY(status);
    for (int k = 0; k < SAMPLE; k++) {
        search->negated_weakness[k] = -INFINITY;
    }
    bodies_share_out(own, find_least_weakness, search);
    TRY(world_max_real(world, search->negated_weakness, SAMPLE));
    bodies_share_out(own, count_rivals, search);
    TRY(world_reduce(world, search->rivals, SAMPLE, REDUCE_SUM));
    for (int k = 0; k < search->count; k++) {
        *held += search->rivals[k] == 1;
    }
    return OK;
}

static Status run_search(System *system, Search *search, int *held)
{
    World *world = system->runtime->world;
    *search = (Search){.system = system};
    *held = 0;
    bodies_share_out(&system->particles.host, find_heaviest, search);
    TRY(world_max_real(world, &search->heaviest, 1));
    if (search->heaviest == 0) {
        return OK;
    }
    TRY(world_max_real(world, &search->pull, 1));
    TRY(store_download(&system->particles, HOST_HAS_STATE));
    return count_held(search, held);
}

Status holders_hold_any(System *system, bool *hold)
{
    Search search;
    int held;
    TRY(run_search(system, &search, &held));
    *hold = held > 0;
    return OK;
}

Status holders_rate(System *system, const StepCriterion *criterion, double *rate)
{
    World *world = system->runtime->world;
    Search search;
    int held;
    *rate = 0;
    TRY(run_search(system, &search, &held));
    if (held > 0) {
        log_note(
            &world->log,
            "Of a sample of %d light bodies, %d orbit single heavy ones, which are too many to "
            "follow each. So all bodies take the step of the closest such orbit; a larger "
            "--softening lengthens it",
            search.count, held);
        *rate = sqrt(demand_of_pull(criterion, search.pull, system->gravity.softening));
    }
    return OK;
}
