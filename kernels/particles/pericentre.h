/* A body's closest approach to a heavy body, or to the middle of an external field.
 *
 * A step that followed an eccentric orbit would always change a little late, and the energy would
 * drift with each orbit. One that resolves the pericentre does not change. */
#pragma once

#include "kernels/common/vector3.h"
#include "kernels/external/field.h"

/* In a field. Each at least halves the logarithm of the error. */
enum { PERICENTRE_ROUNDS = 4 };

typedef struct {
    double squared_radius;
    double squared_moment; /* of the angular momentum */
    double kinetic;
} Approach;

FORMULA Approach approach_of(const double x[3], const double v[3])
{
    double radial = dot3(x, v);
    Approach approach = {dot3(x, x), fmax(0.0, dot3(x, x) * dot3(v, v) - radial * radial),
                         dot3(v, v) / 2};
    return approach;
}

/* Of the Kepler orbit with this energy. Softening only makes the true one wider.
 */
FORMULA double kepler_pericentre(Approach approach, double strength, double energy)
{
    double latus = approach.squared_moment / strength;
    return latus / (1 + sqrt(fmax(0.0, 1 + 2 * energy * latus / strength)));
}

/* The squared radius at which all of this kinetic energy would be needed to go round; at least a
 * millionth of the present one. */
FORMULA double approach_turn(Approach approach, double kinetic)
{
    double turn = kinetic > 0 ? approach.squared_moment / (2 * kinetic) : 0;
    return fmin(approach.squared_radius, fmax(turn, 1e-6 * approach.squared_radius));
}

/* A field's tide at the pericentre, as if the orbit lay in the field's plane, where that is
 * strongest. */
FORMULA double field_pericentre_tide(const ExternalField *field, const double x[3],
                                     const double v[3], double least_radius)
{
    Approach approach = approach_of(x, v);
    FieldValue value = external_at(field, x);
    double energy = approach.kinetic + value.potential;
    double here = field_tide(&value);
    double radius = sqrt(approach.squared_radius);
    double depth = radius * norm3(value.acceleration);

    /* A point with the same pull gives a start that is exact for it, and else too close. */
    double first =
        depth > 0 ? kepler_pericentre(approach, depth * radius, approach.kinetic - depth) : 0;
    double squared = fmax(first * first, 1e-6 * approach.squared_radius);
    for (int round = 0; round <= PERICENTRE_ROUNDS; round++) {
        double at[3] = {fmax(sqrt(squared), least_radius), 0, 0};
        value = external_at(field, at);
        squared = approach_turn(approach, energy - value.potential);
    }
    return fmax(here, field_tide(&value));
}
