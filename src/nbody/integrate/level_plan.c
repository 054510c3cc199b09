#include "nbody/integrate/level_plan.h"

/* Bodies that change levels make the energy drift, which one level does not. So further levels
 * must save a good part of the time. */
static const double WORTHWHILE_SHARE = 0.75;

/* The fewest steps that satisfy all bodies up to this bin. */
static int64_t steps_for(int bin)
{
    return (int64_t)ceil(sqrt(demand_bin_end(bin)));
}

void level_excuse_stragglers(Demands *demands)
{
    enum { MOST_BINS = 5, ONE_IN = 1000 };
    int lowest = (int)size_max(0, demands->highest - MOST_BINS);
    while (demands->highest > lowest &&
           demands->from[demands->highest] <= demands->from[0] / ONE_IN) {
        demands->highest--;
    }
}

typedef struct {
    const System *system;
    int highest;

    /* Of all deeper levels in the span, if the bodies from this bin on are left to them. */
    double seconds_from[DEMAND_BINS];
} Plan;

static double evaluation_seconds(const Plan *plan, int64_t bodies)
{
    const System *system = plan->system;
    return system->gravity.solver->seconds(&system->particles, system->gravity, bodies);
}

static double seconds_below(const Plan *plan, double steps)
{
    int bin = demand_bin(steps * steps);
    return bin > plan->highest ? 0 : plan->seconds_from[bin];
}

/* The level above leaves these bodies over when it takes about `above` steps. In each of those,
 * their level takes two or more, and one evaluation besides. */
static double least_seconds(const Plan *plan, int bin, int64_t bodies)
{
    double above = sqrt(demand_bin_end(bin - 1));
    double each = evaluation_seconds(plan, bodies);
    double least = INFINITY;
    for (int next = bin; next <= plan->highest; next++) {
        double ratio = fmax(2, ceil(sqrt(demand_bin_end(next)) / above));
        least = fmin(least, above * (ratio + 1) * each + seconds_below(plan, above * ratio));
    }
    return least;
}

int64_t level_plan_steps(const System *system, const Demands *demands, int64_t least)
{
    Plan plan = {.system = system, .highest = demands->highest};
    int64_t best = size_max(least, steps_for(plan.highest));
    if (system->particles.levels.depth == MOST_LEVELS - 1) {
        return best;
    }
    for (int bin = plan.highest; bin >= level_fast_bin(least); bin--) {
        plan.seconds_from[bin] = least_seconds(&plan, bin, demands->from[bin]);
    }
    double each = evaluation_seconds(&plan, demands->from[0]);
    double fewest = WORTHWHILE_SHARE * (double)best * each;
    for (int bin = plan.highest - 1; bin >= 0; bin--) {
        int64_t steps = size_max(least, steps_for(bin));
        double seconds = (double)steps * each + seconds_below(&plan, (double)steps);
        best = seconds < fewest ? steps : best;
        fewest = fmin(fewest, seconds);
    }
    return best;
}
