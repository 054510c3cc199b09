#include "nbody/schedule.h"

#include "base/quantity.h"
#include "base/statistics.h"

#include <float.h>

static const double MOST_STEPS = 1e15;
static const double MOST_SNAPSHOTS = 1e6;

/* Rounding in the user's decimals must not cost a step: times this close are one. */
static double slack(const Schedule *schedule, double time)
{
    return 1e-9 * schedule->dt + 4 * DBL_EPSILON * fmax(fabs(time), fabs(schedule->start));
}

bool schedule_is_before(const Schedule *schedule, double earlier, double later)
{
    return earlier < later - slack(schedule, later);
}

/* Three times 0.1 is the 0.3 that a user would type. */
static double tidy(double time)
{
    double short_form = round_to_digits(time, DBL_DIG);
    return fabs(short_form - time) <= 2 * DBL_EPSILON * fabs(time) ? short_form : time;
}

double schedule_time(const Schedule *schedule, int64_t step)
{
    return step == 0 ? schedule->start : tidy(schedule->start + (double)step * schedule->dt);
}

static Moment locate(const Schedule *schedule, double time)
{
    double elapsed = time - schedule->start;
    double nearest = round(elapsed / schedule->dt);
    if (fabs(elapsed - nearest * schedule->dt) <= slack(schedule, time)) {
        return (Moment){time, (int64_t)nearest, 0};
    }
    double step = floor(elapsed / schedule->dt);
    return (Moment){time, (int64_t)step, elapsed - step * schedule->dt};
}

static void aim_at(Schedule *schedule, double time)
{
    double end = schedule->end.time;
    bool before_end = !schedule->never && schedule_is_before(schedule, time, end);
    schedule->next = before_end ? locate(schedule, time) : schedule->end;
}

double schedule_snapshot_count(const NbodySettings *settings, double duration)
{
    if (isinf(settings->snapshot_every)) {
        return 0;
    }
    double every = settings->snapshot_every;
    double intervals = isnan(every) ? 1 : ceil(duration / every * (1 - 1e-12));
    return 1 + (duration == 0 ? 0 : intervals + settings->snapshot_at.count);
}

Status schedule_make(Log *log, const NbodySettings *settings, double start, Schedule *schedule)
{
    *schedule = (Schedule){.start = start,
                           .dt = settings->dt,
                           .every = settings->snapshot_every,
                           .never = isinf(settings->snapshot_every),
                           .listed = settings->snapshot_at};
    bool by_steps = settings->steps >= 0;
    double steps = by_steps ? (double)settings->steps : (settings->t_end - start) / settings->dt;
    if (!(steps <= MOST_STEPS) || !isfinite(start + steps * settings->dt)) {
        return bad_input("%.3g steps of %g are more than a run can take", steps, settings->dt);
    }
    if (steps > 0 && settings->dt < 64 * DBL_EPSILON * fabs(start)) {
        return bad_input("a step of %g is lost in the input's time, %g", settings->dt, start);
    }
    schedule->end = by_steps
                        ? (Moment){schedule_time(schedule, settings->steps), settings->steps, 0}
                        : locate(schedule, settings->t_end);

    double snapshots = schedule_snapshot_count(settings, schedule->end.time - start);
    if (snapshots > MOST_SNAPSHOTS) {
        return bad_input("--snapshot-every %g would write %.3g snapshots; the limit is a million",
                         schedule->every, snapshots);
    }
    RealList *listed = &schedule->listed;
    statistics_sort(listed->values, listed->count);
    if (listed->count > 0 && (listed->values[0] < start - slack(schedule, start) ||
                              listed->values[listed->count - 1] >
                                  schedule->end.time + slack(schedule, schedule->end.time))) {
        log_warning(log, "--snapshot-at: skipping times outside the run, which is from %g to %g",
                    start, schedule->end.time);
    }
    aim_at(schedule, start);
    return OK;
}

static double next_regular(const Schedule *schedule)
{
    return tidy(schedule->start + (double)schedule->intervals * schedule->every);
}

void schedule_pass(Schedule *schedule)
{
    double passed = schedule->next.time + slack(schedule, schedule->next.time);
    const RealList *listed = &schedule->listed;
    while (next_regular(schedule) <= passed) {
        schedule->intervals++;
    }
    while (schedule->next_listed < listed->count &&
           listed->values[schedule->next_listed] <= passed) {
        schedule->next_listed++;
    }
    aim_at(schedule, fmin(next_regular(schedule), schedule->next_listed < listed->count
                                                      ? listed->values[schedule->next_listed]
                                                      : NAN));
}
