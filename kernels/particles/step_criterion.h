/* How short a body's leapfrog step must be: sqrt(2 eta eps / |a|), after Power et al. (2003).
 * That is of self-gravity. An external field moves neighbours alike, so only its tide counts.
 *
 * A body's demand is the square of the number of such steps in some span of time. Demands are
 * counted in bins, eight for each factor of two, and it is the bin that decides a body's level. */
#pragma once

#include "kernels/particles/pericentre.h"
#include "kernels/particles/softening.h"

enum { DEMAND_BINS = 256, DEMAND_DROPPED_BITS = 49 };

/* Bin 0 has the bodies that need no step shorter than the span. */
FORMULA int demand_bin(double demand)
{
    int64_t above = (bits_of_double(demand) - bits_of_double(1)) >> DEMAND_DROPPED_BITS;
    return !(demand >= 1) ? 0 : above < DEMAND_BINS - 1 ? (int)above + 1 : DEMAND_BINS - 1;
}

/* The least demand that is past this bin. */
FORMULA double demand_bin_end(int bin)
{
    return double_of_bits(bits_of_double(1) + bin * ((int64_t)1 << DEMAND_DROPPED_BITS));
}

/* A body minds the heaviest few centres, which are the chiefs, and of the others the one with the
 * strongest tide. */
enum { MOST_CENTRES = 1024, MOST_CHIEFS = 8 };

/* A body that far lighter ones may orbit, such as a star or a black hole. */
typedef struct {
    double position[3];
    double velocity[3];
    double mass;
    double softening;
    double weight;
} Centre;

/* Times a squared distance it gives the weakness, which is least for the strongest tide. */
static inline double centre_weight(double mass)
{
    return pow(mass, -2.0 / 3);
}

typedef struct {
    int count;
    int chiefs;
    const Centre *list; /* the heaviest first */
} RankedCentres;

typedef struct {
    double per_pull; /* the demand is this times |a| / eps */
    double per_tide; /* or this times G M / r^3 at a pericentre, if that is more */

    /* That is too lax for a system of mass M with few bodies, whose orbits are little wider than
     * eps, or whose encounters matter. It can give an acceleration a only with a tide of at least
     * a^1.5 / sqrt(G M), and its bodies there move at about v = (G M a)^0.25. */
    double per_own_tide; /* the demand is at least this times |a|^1.5, */
    double per_crossing; /* and this times |a|^0.5 / eps^2 */

    /* A fast body must not skip what it passes. The demand is also at least this times (v / r)^2
     * to each centre; and this times v^2 |a|, with v relative to the whole system. */
    double per_passing;
    double per_speed;
    double bulk_velocity[3];

    double constant;     /* G */
    double least_centre; /* mass */
    RankedCentres centres;
    double lag; /* the kick that would bring the velocities to the time of the positions */

    /* Of |phi| / |a|, which stands for eps if it is longer. 0 leaves the potentials unread. */
    double reach_share;

    /* A heavy body is hardly moved by those that it pulls on, but their pair force is only taken
     * as often as both step. So it joins the shortest steps that its own pull could ask for.
     * A centre joins all. */
    double heavy_mass[SOFTENING_TYPES];
    double pull_per_mass[SOFTENING_TYPES]; /* at most, over eps */
} StepCriterion;

typedef struct {
    int own;    /* the bin of its acceleration */
    int joined; /* the same; for a heavy body it may be higher */
} Demand;

typedef struct {
    double position[3];
    double velocity[3];
    double acceleration[3]; /* of self-gravity */
    double potential;
    double mass;
    int64_t index;
} PulledBody;

/* Any body as a centre, with its velocity brought to the present. */
FORMULA Centre centre_of(const StepCriterion *criterion, const Softenings *softenings,
                         const ExternalField *field, PulledBody body)
{
    FieldValue external = external_at(field, body.position);
    Centre centre = {{0, 0, 0}, {0, 0, 0}, body.mass, softening_of(softenings, body.index), 0};
    for (int axis = 0; axis < 3; axis++) {
        centre.position[axis] = body.position[axis];
        centre.velocity[axis] =
            body.velocity[axis] +
            criterion->lag * (body.acceleration[axis] + external.acceleration[axis]);
    }
    return centre;
}

FORMULA double demand_of_pull(const StepCriterion *criterion, double pull, double length)
{
    double of_few = sqrt(pull) * fmax(criterion->per_own_tide * pull,
                                      criterion->per_crossing / (length * length));
    return fmax(criterion->per_pull * pull / length, of_few);
}

/* A bound body has its pericentre's demand all round its orbit. */
FORMULA double demand_of_centre(const StepCriterion *criterion, const Centre *body,
                                const Centre *centre)
{
    double x[3];
    double v[3];
    for (int axis = 0; axis < 3; axis++) {
        x[axis] = body->position[axis] - centre->position[axis];
        v[axis] = body->velocity[axis] - centre->velocity[axis];
    }
    Approach approach = approach_of(x, v);
    if (approach.squared_radius == 0 && approach.kinetic == 0) {
        return 0; /* it is that centre */
    }
    double softening = softening_pair_squared(body->softening, centre->softening);
    double strength = criterion->constant * (body->mass + centre->mass);
    double squared = approach.squared_radius + softening;
    double energy = approach.kinetic - strength / sqrt(squared);
    if (energy >= 0) {
        return criterion->per_passing * 2 * approach.kinetic / squared;
    }
    double pericentre = kepler_pericentre(approach, strength, energy);
    squared = fmax(pericentre * pericentre, 1e-6 * approach.squared_radius) + softening;
    double length = fmax(body->softening, criterion->reach_share * sqrt(squared));
    double pull = criterion->constant * centre->mass / squared;
    return fmax(criterion->per_tide * strength / (squared * sqrt(squared)),
                demand_of_pull(criterion, pull, length));
}

FORMULA double demand_of_centres(const StepCriterion *criterion, const Centre *body)
{
    RankedCentres centres = criterion->centres;
    const Centre *centre = centres.list;
    double demand = 0;
    for (int c = 0; c < centres.chiefs; c++) {
        demand = fmax(demand, demand_of_centre(criterion, body, &centre[c]));
    }
    int strongest = -1;
    double least = INFINITY;
    for (int c = centres.chiefs; c < centres.count && centre[c].mass >= body->mass; c++) {
        double apart[3];
        for (int axis = 0; axis < 3; axis++) {
            apart[axis] = body->position[axis] - centre[c].position[axis];
        }
        double weakness = dot3(apart, apart) * centre[c].weight;
        if (weakness < least && weakness > 0) {
            strongest = c;
            least = weakness;
        }
    }
    return strongest >= 0 ? fmax(demand, demand_of_centre(criterion, body, &centre[strongest]))
                          : demand;
}

FORMULA double own_demand(const StepCriterion *criterion, const Softenings *softenings,
                          const ExternalField *field, PulledBody body)
{
    double pull = norm3(body.acceleration);
    double length = softening_of(softenings, body.index);
    if (criterion->reach_share > 0 && pull > 0) {
        length = fmax(length, criterion->reach_share * fabs(body.potential) / pull);
    }
    double demand = demand_of_pull(criterion, pull, length);
    if (criterion->per_passing == 0) {
        return demand; /* a box needs no velocities */
    }
    Centre self = centre_of(criterion, softenings, field, body);
    double relative[3];
    for (int axis = 0; axis < 3; axis++) {
        relative[axis] = self.velocity[axis] - criterion->bulk_velocity[axis];
    }
    demand = fmax(demand, criterion->per_speed * dot3(relative, relative) * pull);
    demand = fmax(demand, demand_of_centres(criterion, &self));
    return field->count == 0
               ? demand
               : fmax(demand,
                      criterion->per_tide * field_pericentre_tide(field, self.position,
                                                                  self.velocity, self.softening));
}

FORMULA Demand demand_of(const StepCriterion *criterion, const Softenings *softenings,
                         const ExternalField *field, PulledBody body)
{
    int type = softening_type(softenings, body.index);
    double own = own_demand(criterion, softenings, field, body);
    double caused = body.mass >= criterion->least_centre ? INFINITY
                    : body.mass > criterion->heavy_mass[type]
                        ? criterion->per_pull * criterion->pull_per_mass[type] * body.mass
                        : 0;
    Demand demand = {demand_bin(own), demand_bin(fmax(own, caused))};
    return demand;
}
