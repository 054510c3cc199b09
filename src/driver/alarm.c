#include "driver/alarm.h"

#include "base/log.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const double LONGEST_SECONDS = 1e9;

struct Alarm {
    timer_t timer;
    Status error;
};

static void ring(union sigval value)
{
    const Error *error = value.sival_ptr;
    log_error(&(Log){0}, error);
    _Exit((int)error->code);
}

Status alarm_set(double seconds, Status error, Alarm **alarm)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_value.sival_ptr = error};
    event.sigev_notify_function = ring;
    struct itimerspec when = {.it_value.tv_sec = (time_t)ceil(fmin(seconds, LONGEST_SECONDS))};
    Alarm *made = malloc(sizeof *made);
    bool has_timer = made && timer_create(CLOCK_MONOTONIC, &event, &made->timer) == 0;
    if (has_timer && timer_settime(made->timer, 0, &when, NULL) == 0) {
        made->error = error;
        *alarm = made;
        return OK;
    }
    Status status = failure("cannot set a timer: %s", strerror(errno));
    if (has_timer) {
        timer_delete(made->timer);
    }
    status_free(error);
    free(made);
    *alarm = NULL;
    return status;
}

void alarm_clear(Alarm *alarm)
{
    if (alarm) {
        timer_delete(alarm->timer);
        status_free(alarm->error);
        free(alarm);
    }
}
