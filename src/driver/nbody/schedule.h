/* When a run steps, when it ends, and when its snapshots fall.
 *
 * Step n is at start + n dt, whatever is written. A time between two steps, the end included, is
 * reached by a shorter step on a copy. In a comoving run times are scale factors, and steps are in
 * their logarithm. */
#pragma once

#include "base/quantity.h"
#include "driver/nbody/settings.h"

typedef struct {
    double time;
    int64_t step; /* the last whole step at or before it */
    double ahead; /* of that step; exactly 0 if it falls on it */
} Moment;

/* A shorter step at the end counts as one. */
static inline int64_t moment_steps(Moment moment)
{
    return moment.step + (moment.ahead > 0);
}

typedef struct {
    double start;
    double dt;
    bool expands;
    Moment end;
    Moment next; /* the next snapshot before the end, or else the end */

    double every; /* NaN for no regular snapshots */
    bool never;
    RealList listed; /* sorted */

    int64_t intervals; /* of `every`, up to the next */
    int next_listed;
} Schedule;

/* settings->dt must be set. */
Status schedule_make(Log *log, const NbodySettings *settings, double start, Schedule *schedule);

/* The time of a whole step. */
double schedule_time(const Schedule *schedule, int64_t step);

/* Such as "t = 1.5", or "z = 3". */
ShortText schedule_describe(const Schedule *schedule, double time, int digits);

/* By more than rounding. */
bool schedule_is_before(const Schedule *schedule, double earlier, double later);

/* Moves `next` on. */
void schedule_pass(Schedule *schedule);

/* At most this many snapshots in a run from `start`; NaN if that depends on a step that has not
 * been chosen. */
double schedule_snapshot_count(const NbodySettings *settings, double start);
