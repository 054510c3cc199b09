/* When a run steps, when it ends, and when its snapshots fall.
 *
 * Step n is at start + n dt, whatever is written. A time between two steps, the end included, is
 * reached by a shorter step on a copy. */
#pragma once

#include "nbody/settings.h"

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

/* By more than rounding. */
bool schedule_is_before(const Schedule *schedule, double earlier, double later);

/* Moves `next` on. */
void schedule_pass(Schedule *schedule);

/* At most this many snapshots in a run that lasts `duration`. An unknown (NaN) duration gives NaN
 * if the snapshots are regular. */
double schedule_snapshot_count(const NbodySettings *settings, double duration);
