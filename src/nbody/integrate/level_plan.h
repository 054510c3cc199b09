/* How many steps a level of individual.c takes.
 *
 * More steps cost more evaluations of the level's own bodies, but leave fewer bodies to the next
 * level. Every evaluation also has a fixed cost, so that a level of a few bodies may not be worth
 * having. The count that makes the sum over all deeper levels least is found by dynamic
 * programming over the bins of the bodies' demands. */
#pragma once

#include "nbody/system.h"

/* Bodies from this bin on need more than so many steps. */
static inline int level_fast_bin(int64_t steps)
{
    return demand_bin((double)steps * (double)steps);
}

/* Among many bodies, chance puts a few a little above the rest. Lowers the highest bin past a
 * thousandth of the bodies at most, and so that none of them steps over 1.3 times too long. */
void level_excuse_stragglers(Demands *demands);

/* For the active bodies: at least `least` steps in the span of the demands. */
int64_t level_plan_steps(const System *system, const Demands *demands, int64_t least);
