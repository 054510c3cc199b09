/* The block steps of kernels/integrate/hermite.h: levels, and the clock that they set. */
#pragma once

#include "kernels/common/atomic.h"
#include "kernels/integrate/hermite.h"

/* The criterion needs the derivatives from an earlier step. So the first step is very short, and
 * the next ones double. */
enum { HERMITE_FIRST_LEVEL = 30 };

FORMULA double hermite_step_at(const HermiteJob *job, int level)
{
    return job->span * power_of_two(-level);
}

/* From `level` down, the first whose step is no longer than the desired one; or one past the
 * deepest. */
FORMULA int hermite_level_for(const HermiteJob *job, double desired_step, int level)
{
    while (level <= HERMITE_DEEPEST && !(hermite_step_at(job, level) <= desired_step)) {
        level++;
    }
    return level;
}

FORMULA bool hermite_is_companion(const HermiteJob *job, int64_t i)
{
    return job->partner[i] > 0 && job->partner[i] <= i;
}

/* The ticks from a body's last step to the block; 0 if it is due. */
FORMULA int64_t hermite_ticks_since(const HermiteJob *job, int64_t i)
{
    return job->clock->tick & (hermite_ticks(job->level[i]) - 1);
}

/* The time since then, until the body has taken the step that is due. */
FORMULA double hermite_time_since(const HermiteJob *job, int64_t i)
{
    int64_t ticks = hermite_ticks_since(job, i);
    return ticks == 0 ? hermite_step_at(job, job->level[i])
                      : (double)ticks * hermite_step_at(job, HERMITE_DEEPEST);
}

/* For a body that has just taken a step: moves it to the first level from `from` on that suits. */
FORMULA void hermite_relevel(const HermiteJob *job, int64_t i, double desired_step, int from)
{
    int level = job->level[i];
    int next = hermite_level_for(job, desired_step, from);
    if (next > HERMITE_DEEPEST) {
        raise_atomically(&job->clock->fault, job->count - i);
    } else if (next != level) {
        job->level[i] = next;
        add_atomically(&job->clock->population[level], -1);
        add_atomically(&job->clock->population[next], 1);
    }
    job->desired_step[i] = desired_step;
}

/* All bodies are at the whole step's start, so each may take any level. */
FORMULA void hermite_begin_at(const HermiteJob *job, int64_t i)
{
    job->barred[i] = 0;
    double desired_step = job->desired_step[i];
    int level = desired_step == 0 && job->span > 0 ? HERMITE_FIRST_LEVEL
                                                   : hermite_level_for(job, desired_step, 0);
    job->level[i] = level < HERMITE_DEEPEST ? level : HERMITE_DEEPEST;
    if (!hermite_is_companion(job, i)) {
        take_ticket(job->clock->population, job->level[i]);
    }
}

/* For one thread. */
FORMULA void hermite_advance_clock(const HermiteJob *job)
{
    HermiteClock *clock = job->clock;
    if (clock->waiting > 0) {
        clock->phase = HERMITE_SAME_BLOCK;
        clock->taken += job->capacity;
        return;
    }
    clock->listed = clock->taken = clock->centres = clock->binaries = clock->requests =
        clock->crowd_size = clock->seeds = 0;
    if (clock->fault || clock->tick == hermite_ticks(0)) {
        bool halts = clock->fault && clock->phase < HERMITE_HALTING;
        clock->phase = halts ? HERMITE_HALTING : HERMITE_OVER;
        return;
    }

    int deepest = 0;
    UNROLLED
    for (int level = 0; level <= HERMITE_DEEPEST; level++) {
        deepest = clock->population[level] > 0 ? level : deepest;
    }
    int64_t tick = (clock->tick | (hermite_ticks(deepest) - 1)) + 1;
    int64_t due = 0;
    UNROLLED
    for (int level = 0; level <= HERMITE_DEEPEST; level++) {
        due += (tick & (hermite_ticks(level) - 1)) == 0 ? clock->population[level] : 0;
    }
    clock->phase = HERMITE_NEW_BLOCK;
    clock->tick = tick;
    clock->deepest = deepest;
    clock->waiting = due;
    clock->block_steps++;
    clock->body_steps += due;
}
