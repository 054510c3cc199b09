#include "driver/nbody/schedule.h"

#include "base/statistics.h"

#include <float.h>
#include <math.h>

static const double MOST_STEPS = 1e15;
static const double MOST_SNAPSHOTS = 1e6;

/* Rounding in the user's decimals must not cost a step: times this close are one. */
static double slack(const Schedule *schedule, double time)
{
    return 1e-9 * schedule->dt * (schedule->expands ? fabs(time) : 1) +
           4 * DBL_EPSILON * fmax(fabs(time), fabs(schedule->start));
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

static double time_after(bool expands, double start, double span)
{
    return expands ? start * exp(span) : start + span;
}

static double span_until(const Schedule *schedule, double time)
{
    return schedule->expands ? log(time / schedule->start) : time - schedule->start;
}

double schedule_time(const Schedule *schedule, int64_t step)
{
    return step == 0
               ? schedule->start
               : tidy(time_after(schedule->expands, schedule->start, (double)step * schedule->dt));
}

ShortText schedule_describe(const Schedule *schedule, double time, int digits)
{
    ShortText text;
    snprintf(text.text, sizeof text.text, "%c = %.*g", schedule->expands ? 'z' : 't', digits,
             schedule->expands ? redshift_of(time) : time);
    return text;
}

static Moment locate(const Schedule *schedule, double time)
{
    double elapsed = span_until(schedule, time);
    double nearest = round(elapsed / schedule->dt);
    if (fabs(elapsed - nearest * schedule->dt) <=
        slack(schedule, time) / (schedule->expands ? time : 1)) {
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

double schedule_snapshot_count(const NbodySettings *settings, double start)
{
    if (isinf(settings->snapshot_every)) {
        return 0;
    }
    double end = settings->steps < 0    ? nbody_end_time(settings)
                 : settings->steps == 0 ? start
                                        : time_after(settings->comoving == COMOVING_ON, start,
                                                     (double)settings->steps * settings->dt);
    double duration = end - start;
    double every = settings->snapshot_every;
    double intervals = isnan(every) ? 1 : ceil(duration / every * (1 - 1e-12));
    return 1 + (duration == 0
                    ? 0
                    : intervals + settings->snapshot_at.count + settings->snapshot_z.count);
}

static bool is_outside(const Schedule *schedule, double time)
{
    return time < schedule->start - slack(schedule, schedule->start) ||
           time > schedule->end.time + slack(schedule, schedule->end.time);
}

static Status list_times(Log *log, const NbodySettings *settings, Schedule *schedule)
{
    RealList *listed = &schedule->listed;
    bool skips = false;
    for (int t = 0; t < listed->count; t++) {
        skips |= is_outside(schedule, listed->values[t]);
    }
    if (skips) {
        log_warning(log, "--snapshot-at: skipping times outside the run, which is from %g to %g",
                    schedule->start, schedule->end.time);
    }
    if (listed->count + settings->snapshot_z.count > REAL_LIST_LIMIT) {
        return bad_input("--snapshot-at and --snapshot-z have over %d values", REAL_LIST_LIMIT);
    }
    skips = false;
    for (int z = 0; z < settings->snapshot_z.count; z++) {
        listed->values[listed->count] = 1 / (1 + settings->snapshot_z.values[z]);
        skips |= is_outside(schedule, listed->values[listed->count++]);
    }
    if (skips) {
        log_warning(log, "--snapshot-z: skipping redshifts outside the run, which is from %g to %g",
                    redshift_of(schedule->start), redshift_of(schedule->end.time));
    }
    statistics_sort(listed->values, listed->count);
    return OK;
}

Status schedule_make(Log *log, const NbodySettings *settings, double start, Schedule *schedule)
{
    *schedule = (Schedule){.start = start,
                           .dt = settings->dt,
                           .expands = settings->comoving == COMOVING_ON,
                           .every = settings->snapshot_every,
                           .never = isinf(settings->snapshot_every),
                           .listed = settings->snapshot_at};
    bool by_steps = settings->steps >= 0;
    double end = fmax(start, nbody_end_time(settings));
    double steps = by_steps ? (double)settings->steps : span_until(schedule, end) / settings->dt;
    if (!(steps <= MOST_STEPS) ||
        !isfinite(time_after(schedule->expands, start, steps * settings->dt))) {
        return bad_input("%.3g steps of %g are more than a run can take", steps, settings->dt);
    }
    if (steps > 0 && settings->dt < 64 * DBL_EPSILON * (schedule->expands ? 1 : fabs(start))) {
        return bad_input("a step of %g is lost in the input's time, %g", settings->dt, start);
    }
    schedule->end = by_steps
                        ? (Moment){schedule_time(schedule, settings->steps), settings->steps, 0}
                        : locate(schedule, end);
    TRY(schedule->expands ? cosmology_check(settings->cosmology, schedule->end.time) : OK);

    double snapshots = schedule_snapshot_count(settings, start);
    if (snapshots > MOST_SNAPSHOTS) {
        return bad_input("--snapshot-every %g would write %.3g snapshots; the limit is a million",
                         schedule->every, snapshots);
    }
    TRY(list_times(log, settings, schedule));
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
