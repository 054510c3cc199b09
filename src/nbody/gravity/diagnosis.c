#include "nbody/gravity/diagnosis.h"

#include <inttypes.h>
#include <stdlib.h>

static void note_if_infinite(void *context, const BodyForce *body)
{
    int64_t *first = context;
    const double *a = body->acceleration;
    *first =
        isfinite(body->potential + a[0] + a[1] + a[2]) ? *first : size_min(*first, body->index);
}

Status find_infinite_force(ParticleStore *store, ForceOutcome *outcome)
{
    int64_t first = INT64_MAX;
    TRY(store_visit_forces(store, note_if_infinite, &first));
    TRY(world_reduce(store->runtime->world, &first, 1, REDUCE_MIN));
    *outcome = (ForceOutcome){first == INT64_MAX ? FORCES_GOOD : FORCES_TOO_CLOSE, first};
    return OK;
}

Status diagnose_field(const Bodies *bodies, Gravity gravity)
{
    FieldValue centre = external_at(&gravity.external, (double[]){0, 0, 0});
    bool is_singular = !isfinite(centre.potential + length_of(centre.acceleration));
    for (int64_t i = 0; is_singular && i < bodies->range.count; i++) {
        if (largest3(&bodies->position[3 * i]) == 0) {
            return bad_input("body %" PRId64 " (id %" PRIu64
                             ") is at the origin, where the external "
                             "field is infinite",
                             bodies->range.first + i + 1, bodies->id[i]);
        }
    }
    return OK;
}

typedef struct {
    int64_t index; /* -1 for none */
    uint64_t id;
    double mass;
    double position[3];
    double distance;  /* from the culprit */
    double softening; /* of its pair with that */
} Candidate;

static Candidate candidate_at(const Bodies *bodies, int64_t i, double distance, double softening)
{
    const double *x = &bodies->position[3 * i];
    return (Candidate){bodies->range.first + i, bodies->id[i], bodies->mass[i],
                       {x[0], x[1], x[2]},      distance,      softening};
}

/* By the softened distance. */
static bool is_nearer(const Candidate *a, const Candidate *b)
{
    return a->softening == b->softening
               ? a->distance < b->distance
               : hypot(a->distance, a->softening) < hypot(b->distance, b->softening);
}

/* The nearest of all ranks' candidates; among equals, the first. */
static Status nearest_of_all(World *world, Candidate *candidate)
{
    Candidate *all = NULL;
    Status status = world_all_gather(world, candidate, sizeof *candidate, &all);
    candidate->index = -1;
    for (int rank = 0; !status && rank < world->size; rank++) {
        if (all[rank].index >= 0 && (candidate->index < 0 || is_nearer(&all[rank], candidate))) {
            *candidate = all[rank];
        }
    }
    free(all);
    return status;
}

static Status find_pair(World *world, const Bodies *bodies, Gravity gravity, int64_t culprit,
                        Candidate pair[2])
{
    pair[0] = pair[1] = (Candidate){.index = -1, .distance = INFINITY};
    if (range_holds(bodies->range, culprit)) {
        pair[0] = candidate_at(bodies, culprit - bodies->range.first, 0, 0);
    }
    TRY(nearest_of_all(world, &pair[0]));

    for (int64_t i = 0; i < bodies->range.count; i++) {
        double distance = gravity_distance(gravity, &bodies->position[3 * i], pair[0].position);
        int64_t index = bodies->range.first + i;
        double softening = gravity_pair_softening(softening_of(&gravity.softenings, culprit),
                                                  softening_of(&gravity.softenings, index));
        Candidate other = candidate_at(bodies, i, distance, softening);
        if (index != culprit && other.mass + pair[0].mass > 0 && is_nearer(&other, &pair[1])) {
            pair[1] = other;
        }
    }
    return nearest_of_all(world, &pair[1]);
}

/* The forces also fail if some third body is too far away for the precision's range. So that is
 * checked before the nearest two are reported. */
static Status check_extent(World *world, const Bodies *bodies, Gravity gravity,
                           const Candidate pair[2])
{
    double range = gravity.precision == PRECISION_SINGLE ? 1e15 : 1e100;
    double size = fmax(pair[1].distance, pair[1].softening);
    Status status = pair[0].index < 0 || pair[1].index < 0
                        ? failure("the bodies are too far apart to compute with")
                        : OK;
    for (int64_t i = 0; !status && size > 0 && i < 3 * bodies->range.count; i++) {
        if (fabs(bodies->position[i] - pair[0].position[i % 3]) > range * size) {
            status = failure("body %" PRId64 " is %.3g from body %" PRId64 ", which is %.3g from "
                             "body %" PRId64 ": too wide a range for %s precision",
                             bodies->range.first + i / 3 + 1,
                             fabs(bodies->position[i] - pair[0].position[i % 3]), pair[0].index + 1,
                             pair[1].distance, pair[1].index + 1,
                             gravity.precision == PRECISION_SINGLE ? "single" : "double");
        }
    }
    return world_agree(world, status);
}

static Status describe_pair(const Candidate pair[2], Gravity gravity)
{
    const Candidate *first = &pair[pair[1].index < pair[0].index];
    const Candidate *second = &pair[pair[1].index > pair[0].index];
    char names[160];
    snprintf(names, sizeof names,
             "bodies %" PRId64 " and %" PRId64 " (ids %" PRIu64 " and %" PRIu64 ")",
             first->index + 1, second->index + 1, first->id, second->id);
    char remedy[80];
    bool are_points = gravity.softening == 0 && !softenings_differ(&gravity.softenings) &&
                      !gravity_is_periodic(gravity);
    int used = are_points ? snprintf(remedy, sizeof remedy, "make them one body, or remove one")
                          : snprintf(remedy, sizeof remedy, "give a %s--softening",
                                     pair[1].softening > 0 ? "larger " : "");
    if (softenings_differ(&gravity.softenings)) {
        int low = softening_type(&gravity.softenings, first->index);
        int high = softening_type(&gravity.softenings, second->index);
        snprintf(remedy + used, sizeof remedy - (size_t)used,
                 low == high ? " for type %d" : " for type %d or %d", low, high);
    }

    const double *x = first->position;
    if (pair[1].distance == 0) {
        return failure("%s are at the same point (%g, %g, %g); %s", names, x[0], x[1], x[2],
                       remedy);
    }
    return failure("%s are only %.3g apart, too close to compute with; %s%s", names,
                   pair[1].distance, remedy,
                   gravity.precision == PRECISION_SINGLE && !solver_approximates(gravity.solver)
                       ? ", or --precision double"
                       : "");
}

static Status explain(World *world, const Bodies *bodies, Gravity gravity, ForceOutcome outcome)
{
    TRY(world_agree(world, bodies_check_state(bodies)));
    if (outcome.verdict == FORCES_TOO_FAINT) {
        return failure("most bodies' forces are too weak to compute beside the total mass%s",
                       gravity.precision == PRECISION_SINGLE ? "; use --precision double" : "");
    }
    Candidate pair[2];
    TRY(find_pair(world, bodies, gravity, outcome.culprit, pair));
    if (gravity.external.count > 0 && length_of(pair[0].position) < pair[1].distance) {
        return failure("body %" PRId64 " (id %" PRIu64 ") has come within %.3g of the external "
                       "field's centre, too close to compute with",
                       pair[0].index + 1, pair[0].id, length_of(pair[0].position));
    }
    TRY(gravity_is_periodic(gravity) ? OK : check_extent(world, bodies, gravity, pair));
    return describe_pair(pair, gravity);
}

Status diagnose_failed_forces(World *world, const Bodies *bodies, Gravity gravity,
                              ForceOutcome outcome, ExitCode code)
{
    Status status = explain(world, bodies, gravity, outcome);
    status->code = code;
    return status;
}
