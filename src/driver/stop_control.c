#include "driver/stop_control.h"

#include "base/host.h"
#include "driver/signals.h"

#include <math.h>
#include <signal.h>

/* A decision takes a reduction on the hosts, so with short steps there is one only this often. */
static const double DECISION_SECONDS = 0.005;
static const double MOST_STEPS_SKIPPED = 64;

/* Steps that are taken together should last about this long. */
static const double STRIDE_SECONDS = 0.02;

/* A lap that ends within this time is worth waiting for. */
static const double PATIENCE_SECONDS = 1;

/* To spare a parallel file system's servers. */
static const double LOOK_SECONDS = 0.25;

const char *const STOP_NAMES[STOP_REASONS] = {"",        "wall-limit", "time-limit", "stop-file",
                                              "SIGUSR1", "SIGINT",     "SIGTERM"};

static const int SIGNALS[STOP_REASONS] = {
    [STOP_SIGUSR1] = SIGUSR1, [STOP_SIGINT] = SIGINT, [STOP_SIGTERM] = SIGTERM};

const char *stop_describe(StopReason reason)
{
    return reason == STOP_FILE         ? "the stop file"
           : reason == STOP_WALL_LIMIT ? "--wall-limit"
           : reason == STOP_JOB_LIMIT  ? "the job's time limit"
                                       : STOP_NAMES[reason];
}

Status stop_control_catch_signals(void)
{
    for (StopReason reason = STOP_SIGUSR1; reason < STOP_REASONS; reason++) {
        TRY(signal_catch(SIGNALS[reason]));
    }
    return signal_catch(SIGPIPE); /* Ctrl-C also ends a `tee` that takes the progress */
}

void stop_control_start(StopControl *stop_control, World *world, const RunSettings *settings,
                        Writer *writer)
{
    stop_control->world = world;
    stop_control->settings = settings;
    stop_control->writer = writer;
    stop_control->last_checkpoint = stop_control->lap_start = stop_control->last_call =
        host_seconds();
}

void stop_control_add_lap(StopControl *stop_control, double seconds, int64_t steps)
{
    stop_control->has_begun = true;
    stop_control->last_step = seconds / (double)steps;
    stop_control->slowest_lap = fmax(stop_control->slowest_lap, seconds);
}

/* The seconds until the next decision, and those that the writes would take after it. */
typedef struct {
    double lap;
    double write;
} Outlook;

static Outlook forecast(const StopControl *stop_control, double lap)
{
    double write = writer_forecast(stop_control->writer, stop_control->checkpoint_bytes);
    return (Outlook){lap, fmax(stop_control->least_write, write)};
}

/* A lap that ends in a snapshot may take twice as long as usual, and so may the disk. The rest is
 * for the launcher, at both ends of the job. */
static bool out_of_time(const StopControl *stop_control, double limit, Outlook outlook, double now)
{
    double launcher = fmin(limit / 4, 3) + fmin(limit / 100, 30);
    return isfinite(limit) &&
           now - stop_control->world->started + 2 * (outlook.lap + outlook.write) + launcher >
               limit;
}

/* The user did not set the job's limit, so it must not keep a run from starting. It always lets
 * one step begin, and sets aside at most half of the time for writing, however slow the disk is
 * forecast to be. */
static StopReason limit_reached(const StopControl *stop_control, Outlook outlook, double now)
{
    if (out_of_time(stop_control, stop_control->settings->wall_limit, outlook, now)) {
        return STOP_WALL_LIMIT;
    }
    double limit = stop_control->job_limit;
    outlook.write = fmin(outlook.write, limit / 4);
    return stop_control->has_begun && out_of_time(stop_control, limit, outlook, now)
               ? STOP_JOB_LIMIT
               : GO_ON;
}

static Status own_reason(StopControl *stop_control, Outlook outlook, double now, int64_t *stop)
{
    *stop = limit_reached(stop_control, outlook, now);
    if (stop_control->world->rank == 0 && now >= stop_control->next_look) {
        bool asks;
        TRY(stop_file_asks(stop_control->settings->dir, &stop_control->stop_file, &asks));
        *stop = asks ? STOP_FILE : *stop;
        stop_control->next_look = now + LOOK_SECONDS;
    }
    for (StopReason reason = STOP_SIGUSR1; reason < STOP_REASONS; reason++) {
        *stop = signal_arrived(SIGNALS[reason]) ? reason : *stop;
    }
    return OK;
}

static Status poll_ranks(StopControl *stop_control, int64_t step, StopDecision *verdict)
{
    enum { STOP, TIME_DISK, CHECKPOINT, WRITER_FAILED, STEP_NANOSECONDS, QUESTIONS };
    double now = host_seconds();
    int64_t requests[QUESTIONS] = {
        [CHECKPOINT] =
            stop_control->last_step > 0 &&
            now - stop_control->last_checkpoint >= stop_control->settings->checkpoint_every.seconds,
        [WRITER_FAILED] = writer_has_failed(stop_control->writer),
        [STEP_NANOSECONDS] = (int64_t)(1e9 * stop_control->last_step),
    };
    double lap =
        stop_control->slowest_lap > 0 ? stop_control->slowest_lap : stop_control->first_lap;
    Outlook outlook = forecast(stop_control, lap);
    if (!writer_knows_disk(stop_control->writer)) {
        requests[TIME_DISK] = limit_reached(stop_control, outlook, now) != GO_ON;
        outlook.write = stop_control->least_write;
    }
    TRY(own_reason(stop_control, outlook, now, &requests[STOP]));
    TRY(world_reduce(stop_control->world, requests, QUESTIONS, REDUCE_MAX));

    double pace = requests[STEP_NANOSECONDS] > 0 ? 1e9 / (double)requests[STEP_NANOSECONDS] : 0;
    verdict->times_disk = requests[TIME_DISK] != 0;
    stop_control->next_decision =
        verdict->times_disk ? step
                            : step + 1 + (int64_t)fmin(DECISION_SECONDS * pace, MOST_STEPS_SKIPPED);
    stop_control->stride = (int64_t)fmax(1, fmin(STRIDE_SECONDS * pace, STRIDE_LIMIT));
    stop_control->last_checkpoint = requests[CHECKPOINT] ? now : stop_control->last_checkpoint;
    verdict->stop = (StopReason)requests[STOP];
    verdict->checkpoint |= requests[CHECKPOINT] != 0;
    return requests[WRITER_FAILED] ? writer_finish(stop_control->writer) : OK;
}

Status stop_control_decide(StopControl *stop_control, int64_t step, StopDecision *verdict)
{
    int64_t every = stop_control->settings->checkpoint_every.steps;
    *verdict =
        (StopDecision){.checkpoint = stop_control->last_step > 0 && every > 0 && step % every == 0};

    /* A step that writes may wait for the disk, however short the last one was. */
    int64_t jobs = writer_job_count(stop_control->writer);
    if (step >= stop_control->next_decision || jobs != stop_control->jobs) {
        stop_control->jobs = jobs;
        TRY(poll_ranks(stop_control, step, verdict));
    }
    verdict->stride =
        every > 0 ? size_min(stop_control->stride, every - step % every) : stop_control->stride;
    stop_control->lap_start = stop_control->last_call = host_seconds();
    return OK;
}

Status stop_control_within_lap(StopControl *stop_control)
{
    double now = host_seconds();
    int64_t stop = GO_ON;
    stop_control->has_begun = true;
    if (now - stop_control->lap_start > PATIENCE_SECONDS) {
        Outlook outlook = forecast(stop_control, now - stop_control->last_call);
        TRY(own_reason(stop_control, outlook, now, &stop));
    }
    stop_control->last_call = now;
    TRY(world_reduce(stop_control->world, &stop, 1, REDUCE_MAX));
    stop_control->interruption = (StopReason)stop;
    return OK;
}
