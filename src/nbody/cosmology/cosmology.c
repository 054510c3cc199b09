#include "nbody/cosmology/cosmology.h"

#include "base/quadrature.h"
#include "base/sizes.h"
#include "nbody/units.h"

#include <math.h>

static double curvature(Cosmology cosmology)
{
    return 1 - cosmology.omega_matter - cosmology.omega_lambda;
}

/* a^3 (H / H0)^2 */
static double friedmann(Cosmology cosmology, double a)
{
    return cosmology.omega_matter + a * (curvature(cosmology) + a * a * cosmology.omega_lambda);
}

Expansion expansion_make(Cosmology cosmology, int units)
{
    const double hundred_km_per_s = 1e7;
    return (Expansion){cosmology, hundred_km_per_s / UNITS[units].velocity_cm_per_s *
                                      (UNITS[units].length_parsecs / 1e6)};
}

double expansion_rate(Expansion expansion, double a)
{
    return expansion.rate * sqrt(friedmann(expansion.cosmology, a) / a) / a;
}

double expansion_mass(Expansion expansion, double gravity, double box)
{
    double critical = 3 * expansion.rate * expansion.rate / (8 * M_PI * gravity);
    return expansion.cosmology.omega_matter * critical * box * box * box;
}

Status cosmology_check(Cosmology cosmology, double a)
{
    double turn = sqrt(-curvature(cosmology) / (3 * cosmology.omega_lambda));
    if (friedmann(cosmology, a) > 0 && !(turn < a && friedmann(cosmology, turn) <= 0)) {
        return OK;
    }
    return bad_input("a universe with --omega-m %g and --omega-lambda %g does not expand all the "
                     "way from a = 0 to a = %g",
                     cosmology.omega_matter, cosmology.omega_lambda, a);
}

/* The derivatives by ln a. */
static Growth growth_slope(Cosmology cosmology, double a, Growth now)
{
    double whole = friedmann(cosmology, a);
    double pull = 1.5 * cosmology.omega_matter / whole;
    double drag = 2 - pull - a * curvature(cosmology) / whole;
    return (Growth){now.first_rate, pull * now.first - drag * now.first_rate, now.second_rate,
                    pull * (now.second + now.first * now.first) - drag * now.second_rate};
}

static Growth growth_moved(Growth from, Growth slope, double step)
{
    return (Growth){from.first + step * slope.first, from.first_rate + step * slope.first_rate,
                    from.second + step * slope.second, from.second_rate + step * slope.second_rate};
}

/* Runge and Kutta's method, from a time when matter was all that counted. */
Growth cosmology_growth(Cosmology cosmology, double a)
{
    enum { STEPS = 2000 };
    double early = 1e-9 * fmin(a, 1);
    double step = log(a / early) / STEPS;
    Growth growth = {early, early, 3.0 / 7 * early * early, 6.0 / 7 * early * early};
    for (int taken = 0; taken < STEPS; taken++) {
        static const double AHEAD[] = {0, 0.5, 0.5, 1};
        static const double WEIGHTS[] = {1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6};
        Growth start = growth;
        Growth slope = {0};
        for (int stage = 0; stage < COUNT_OF(AHEAD); stage++) {
            slope = growth_slope(cosmology, early * exp((taken + AHEAD[stage]) * step),
                                 growth_moved(start, slope, AHEAD[stage] * step));
            growth = growth_moved(growth, slope, WEIGHTS[stage] * step);
        }
    }
    return growth;
}

/* Of dt / a^power, by Simpson's rule in ln a. */
static double integral(Expansion expansion, double from, double to, int power)
{
    enum { INTERVALS = 32 };
    double step = log(to / from) / INTERVALS;
    double sum = 0;
    for (int i = 0; i <= INTERVALS; i++) {
        double a = from * exp(i * step);
        sum += simpson_weight(i, INTERVALS) / (pow(a, power) * expansion_rate(expansion, a));
    }
    return sum * step;
}

double expansion_kick(Expansion expansion, double from, double to)
{
    return integral(expansion, from, to, 1);
}

double expansion_drift(Expansion expansion, double from, double to)
{
    return integral(expansion, from, to, 2);
}

/* Between the two moves the velocity is the canonical one, a^2 dx/dt. */
LeapfrogFactors expansion_leapfrog_factors(Expansion expansion, double from, double to)
{
    double middle = sqrt(from * to);
    double back = 1 / (to * sqrt(to));
    return (LeapfrogFactors){{from * sqrt(from), expansion_kick(expansion, from, middle),
                              expansion_drift(expansion, from, to)},
                             {back, back * expansion_kick(expansion, middle, to), 0}};
}
