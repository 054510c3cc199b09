/* The two-body problem in universal variables (Stumpff 1962; Danby 1988, chapter 6). They are
 * regular for any eccentricity, and through a collision. `strength` is G times both masses. */
#pragma once

#include "kernels/external/term.h"

/* Of one body, from the other. */
typedef struct {
    double position[3];
    double velocity[3];
} Orbit;

/* s^k c_k(beta s^2), for Stumpff's functions c_k. */
typedef struct {
    double g1, g2, g3;
} Stiefel;

/* By their series at a quartered argument, and the formulas of the doubled angle. */
FORMULA Stiefel stiefel_at(double beta, double s)
{
    double z = beta * s * s;
    int quarterings = 0;
    for (; fabs(z) > 0.25 && quarterings < 16; quarterings++) {
        z /= 4;
    }
    double c2 = 1;
    double c3 = 1;
    UNROLLED
    for (int k = 14; k >= 4; k -= 2) {
        c2 = 1 - z * (1.0 / (k * (k - 1))) * c2;
        c3 = 1 - z * (1.0 / (k * (k + 1))) * c3;
    }
    c2 /= 2;
    c3 *= 1.0 / 6;
    for (; quarterings > 0; quarterings--, z *= 4) {
        double c1 = 1 - z * c3;
        c3 = (c2 + (1 - z * c2) * c3) / 4;
        c2 = c1 * c1 / 2;
    }
    Stiefel g = {s * (1 - z * c3), s * s * c2, s * s * s * c3};
    return g;
}

typedef struct {
    double strength;
    double radius;
    double radial; /* r . v */
    double beta;   /* minus twice the energy: positive if it is bound */
} Conic;

FORMULA Conic conic_of(const Orbit *orbit, double strength)
{
    double radius = norm3(orbit->position);
    Conic conic = {strength, radius, dot3(orbit->position, orbit->velocity),
                   2 * strength / radius - dot3(orbit->velocity, orbit->velocity)};
    return conic;
}

FORMULA double conic_radius_at(Conic conic, Stiefel g)
{
    return conic.radius + conic.radial * g.g1 + (conic.strength - conic.beta * conic.radius) * g.g2;
}

/* Of a bound orbit. */
FORMULA double conic_mean_motion(Conic conic)
{
    return conic.beta * sqrt(conic.beta) / conic.strength;
}

/* Infinite if it is not bound. */
FORMULA double conic_apocentre(Conic conic)
{
    if (!(conic.beta > 0)) {
        return INFINITY;
    }
    double along = 1 - conic.radius * conic.beta / conic.strength;
    double across = conic.radial * sqrt(conic.beta) / conic.strength;
    return conic.strength / conic.beta * (1 + sqrt(along * along + across * across));
}

/* Kepler's equation, by Halley's method. Bisection takes over where that leaves the bracket or is
 * slow. Whole periods are left out. */
FORMULA Stiefel conic_solve(Conic conic, double time)
{
    double low = 0;
    double high = INFINITY;
    if (conic.beta > 0) {
        high = 2 * M_PI / sqrt(conic.beta);
        double period = high * conic.strength / conic.beta;
        time = time < period ? time : fmod(time, period);
    }
    double s = fmin(time / conic.radius, high / 2);
    double last_move = INFINITY;
    Stiefel g = {0, 0, 0};
    for (int iteration = 0; iteration < 200; iteration++) {
        g = stiefel_at(conic.beta, s);
        double miss = conic.radius * g.g1 + conic.radial * g.g2 + conic.strength * g.g3 - time;
        double slope = conic_radius_at(conic, g);
        double bend = conic.radial * (1 - conic.beta * g.g2) +
                      (conic.strength - conic.beta * conic.radius) * g.g1;
        double move = -miss / fmax(slope - miss * bend / (2 * slope), slope / 2);
        if (miss < 0) {
            low = s;
        } else {
            high = s;
        }
        if (fabs(miss) <= 0x1p-51 * time || high - low <= 0x1p-51 * s) {
            break;
        }
        if (!(s + move > low && s + move < high && fabs(move) < last_move / 2)) {
            move = high < INFINITY ? (low + high) / 2 - s : s;
        }
        s += move;
        last_move = fabs(move);
    }
    return g;
}

/* What the position and the velocity gain, by Gauss's f and g functions. */
FORMULA Orbit conic_gain(Conic conic, const Orbit *orbit, Stiefel g)
{
    double radius = conic_radius_at(conic, g);
    double f = -conic.strength * g.g2 / conic.radius;
    double time = conic.radius * g.g1 + conic.radial * g.g2;
    double f_rate = -conic.strength * g.g1 / (conic.radius * radius);
    double g_rate = -conic.strength * g.g2 / radius;
    Orbit gain;
    for (int axis = 0; axis < 3; axis++) {
        gain.position[axis] = f * orbit->position[axis] + time * orbit->velocity[axis];
        gain.velocity[axis] = f_rate * orbit->position[axis] + g_rate * orbit->velocity[axis];
    }
    return gain;
}

FORMULA Orbit kepler_gain(const Orbit *orbit, double strength, double time)
{
    Conic conic = conic_of(orbit, strength);
    return conic_gain(conic, orbit, conic_solve(conic, time));
}

/* a + factor b. */
FORMULA Orbit orbit_plus(Orbit a, double factor, Orbit b)
{
    for (int axis = 0; axis < 3; axis++) {
        a.position[axis] += factor * b.position[axis];
        a.velocity[axis] += factor * b.velocity[axis];
    }
    return a;
}

/* The same point, with time running backwards. */
FORMULA Orbit orbit_reverse(Orbit orbit)
{
    for (int axis = 0; axis < 3; axis++) {
        orbit.velocity[axis] = -orbit.velocity[axis];
    }
    return orbit;
}

/* The same point of an orbit that is larger by this factor. */
FORMULA Orbit orbit_stretch(Orbit orbit, double factor)
{
    for (int axis = 0; axis < 3; axis++) {
        orbit.position[axis] *= factor;
        orbit.velocity[axis] *= inverse_root(factor);
    }
    return orbit;
}

/* The time may be negative. */
FORMULA Orbit kepler_advance(Orbit orbit, double strength, double time)
{
    Orbit start = time < 0 ? orbit_reverse(orbit) : orbit;
    Orbit end = orbit_plus(start, 1, kepler_gain(&start, strength, fabs(time)));
    return time < 0 ? orbit_reverse(end) : end;
}

typedef struct {
    double acceleration[3];
    double jerk[3];
    double pull; /* strength / r^2 */
    double tide; /* strength / r^3 */
} Attraction;

FORMULA Attraction softened_attraction(const Orbit *orbit, double strength,
                                       double softening_squared)
{
    double inverse = inverse_root(dot3(orbit->position, orbit->position) + softening_squared);
    double fading = 3 * dot3(orbit->position, orbit->velocity) * inverse * inverse;
    Attraction found;
    found.pull = strength * inverse * inverse;
    found.tide = found.pull * inverse;
    for (int axis = 0; axis < 3; axis++) {
        found.acceleration[axis] = -found.tide * orbit->position[axis];
        found.jerk[axis] = -found.tide * (orbit->velocity[axis] - fading * orbit->position[axis]);
    }
    return found;
}

FORMULA Attraction kepler_attraction(const Orbit *orbit, double strength)
{
    return softened_attraction(orbit, strength, 0);
}

/* The inverse square of the shorter of the free-fall time and the passing time. */
FORMULA double kepler_squared_rate(const Orbit *orbit, double strength)
{
    double squared = dot3(orbit->position, orbit->position);
    return fmax(strength * inverse_root(squared), dot3(orbit->velocity, orbit->velocity)) / squared;
}
