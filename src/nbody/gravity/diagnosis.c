#include "nbody/gravity/diagnosis.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    int64_t index; /* -1 for none */
    uint64_t id;
    double position[3];
    double distance;  /* from the culprit */
    double softening; /* of its pair with that */
} Suspect;

static Suspect suspect_at(const Bodies *bodies, int64_t i, double distance, double softening)
{
    const double *x = &bodies->position[3 * i];
    return (Suspect){
        bodies->range.first + i, bodies->id[i], {x[0], x[1], x[2]}, distance, softening};
}

/* As the force sees it. */
static bool is_nearer(const Suspect *a, const Suspect *b)
{
    return a->softening == b->softening
               ? a->distance < b->distance
               : hypot(a->distance, a->softening) < hypot(b->distance, b->softening);
}

/* The nearest of all ranks' suspects; among equals, the first. */
static Status nearest_of_all(World *world, Suspect *suspect)
{
    Suspect *all = NULL;
    Status status = world_all_gather(world, suspect, sizeof *suspect, &all);
    suspect->index = -1;
    for (int rank = 0; !status && rank < world->size; rank++) {
        if (all[rank].index >= 0 && (suspect->index < 0 || is_nearer(&all[rank], suspect))) {
            *suspect = all[rank];
        }
    }
    free(all);
    return status;
}

static Status find_pair(World *world, const Bodies *bodies, Gravity gravity, int64_t culprit,
                        Suspect pair[2])
{
    pair[0] = pair[1] = (Suspect){.index = -1, .distance = INFINITY};
    if (range_holds(bodies->range, culprit)) {
        pair[0] = suspect_at(bodies, culprit - bodies->range.first, 0, 0);
    }
    TRY(nearest_of_all(world, &pair[0]));

    for (int64_t i = 0; i < bodies->range.count; i++) {
        double distance = gravity_distance(gravity, &bodies->position[3 * i], pair[0].position);
        int64_t index = bodies->range.first + i;
        double softening = gravity_pair_softening(softening_of(&gravity.softenings, culprit),
                                                  softening_of(&gravity.softenings, index));
        Suspect other = suspect_at(bodies, i, distance, softening);
        if (index != culprit && is_nearer(&other, &pair[1])) {
            pair[1] = other;
        }
    }
    return nearest_of_all(world, &pair[1]);
}

/* The pair's forces fail with any third body that is too far for the arithmetic, so the farthest
 * body is worth a look before the nearest two are blamed. */
static Status check_extent(World *world, const Bodies *bodies, Gravity gravity,
                           const Suspect pair[2])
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

static Status blame(const Suspect pair[2], Gravity gravity)
{
    const Suspect *first = &pair[pair[1].index < pair[0].index];
    const Suspect *second = &pair[pair[1].index > pair[0].index];
    char names[160];
    snprintf(names, sizeof names,
             "bodies %" PRId64 " and %" PRId64 " (ids %" PRIu64 " and %" PRIu64 ")",
             first->index + 1, second->index + 1, first->id, second->id);
    char remedy[80];
    int used = snprintf(remedy, sizeof remedy, "give a %s--softening",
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
    return failure(
        "%s are only %.3g apart, too close to compute with; %s%s", names, pair[1].distance, remedy,
        gravity.precision == PRECISION_SINGLE && gravity.accuracy == 0 ? ", or --precision double"
                                                                       : "");
}

static Status explain(World *world, const Bodies *bodies, Gravity gravity, ForceOutcome outcome)
{
    TRY(world_agree(world, bodies_check_state(bodies)));
    if (outcome.verdict == SCALE_TOO_FAINT) {
        return failure("most bodies' forces are too weak to compute beside the total mass%s",
                       gravity.precision == PRECISION_SINGLE ? "; use --precision double" : "");
    }
    Suspect pair[2];
    TRY(find_pair(world, bodies, gravity, outcome.culprit, pair));
    TRY(gravity.box > 0 ? OK : check_extent(world, bodies, gravity, pair));
    return blame(pair, gravity);
}

Status collision_explain(World *world, const Bodies *bodies, Gravity gravity, ForceOutcome outcome,
                         ExitCode code)
{
    Status status = explain(world, bodies, gravity, outcome);
    status->code = code;
    return status;
}
