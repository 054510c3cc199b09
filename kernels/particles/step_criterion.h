/* How short a body's leapfrog step must be: sqrt(2 eta eps / |a|), after Power et al. (2003).
 * That is of self-gravity. An external field moves neighbours alike, so only its tide counts.
 *
 * A body's demand is the square of the number of such steps in some span of time. Demands are
 * counted in bins, eight for each factor of two, and it is the bin that decides a body's level. */
#pragma once

#include "kernels/common/vector3.h"
#include "kernels/external/field.h"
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
    return double_of_bits(bits_of_double(1) + ((int64_t)bin << DEMAND_DROPPED_BITS));
}

typedef struct {
    double per_pull; /* the demand is this times |a| / eps */
    double per_tide; /* or this times the external field's G M / r^3, if that is more */

    /* That is too lax for a system of mass M with few bodies, whose orbits are little wider than
     * eps, or whose encounters matter. It can give an acceleration a only with a tide of at least
     * a^1.5 / sqrt(G M), and its bodies there move at about v = (G M a)^0.25. */
    double per_own_tide; /* the demand is at least this times |a|^1.5, */
    double per_crossing; /* and this times |a|^0.5 / eps^2 */

    /* Of |phi| / |a|, which stands for eps if it is longer. 0 leaves the potentials unread. */
    double reach_share;

    /* A heavy body is hardly moved by those that it pulls on, but their pair force is only taken
     * as often as both step. So it joins the shortest steps that its own pull could ask for. */
    double heavy_mass[SOFTENING_TYPES];
    double pull_per_mass[SOFTENING_TYPES]; /* at most, over eps */
} StepCriterion;

typedef struct {
    int own;    /* the bin of its acceleration */
    int joined; /* the same; for a heavy body it may be higher */
} Demand;

typedef struct {
    const double *position;
    double acceleration[3]; /* of self-gravity */
    double potential;
    double mass;
    int64_t index;
} PulledBody;

FORMULA double own_demand(const StepCriterion *criterion, double pull, double length, double tide)
{
    double of_few = sqrt(pull) * fmax(criterion->per_own_tide * pull,
                                      criterion->per_crossing / (length * length));
    return fmax(fmax(criterion->per_pull * pull / length, criterion->per_tide * tide), of_few);
}

FORMULA Demand demand_of(const StepCriterion *criterion, const Softenings *softenings,
                         const ExternalField *field, PulledBody body)
{
    FieldValue external = external_at(field, body.position);
    int type = softening_type(softenings, body.index);
    double pull = norm3(body.acceleration);
    double length = softenings->length[type];
    if (criterion->reach_share > 0 && pull > 0) {
        length = fmax(length, criterion->reach_share * fabs(body.potential) / pull);
    }
    double own = own_demand(criterion, pull, length, field->count > 0 ? field_tide(&external) : 0);
    double caused = body.mass > criterion->heavy_mass[type]
                        ? criterion->per_pull * criterion->pull_per_mass[type] * body.mass
                        : 0;
    Demand demand = {demand_bin(own), demand_bin(fmax(own, caused))};
    return demand;
}
