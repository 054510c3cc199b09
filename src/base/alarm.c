#include "base/alarm.h"

#include "base/log.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static const double LONGEST_SECONDS = 1e9;

static void ring(union sigval value)
{
    const Error *error = value.sival_ptr;
    log_error(&(Log){0}, error);
    _Exit((int)error->code);
}

Status alarm_set(Alarm *alarm, double seconds, Status error)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_value.sival_ptr = error};
    event.sigev_notify_function = ring;
    *alarm = (Alarm){0};
    if (timer_create(CLOCK_MONOTONIC, &event, &alarm->timer) == 0) {
        alarm->error = error;
        struct itimerspec when = {.it_value.tv_sec = (time_t)ceil(fmin(seconds, LONGEST_SECONDS))};
        if (timer_settime(alarm->timer, 0, &when, NULL) == 0) {
            return OK;
        }
    } else {
        status_free(error);
    }
    Status status = failure("cannot set a timer: %s", strerror(errno));
    alarm_clear(alarm);
    return status;
}

void alarm_clear(Alarm *alarm)
{
    if (alarm->error) {
        timer_delete(alarm->timer);
        status_free(alarm->error);
    }
    alarm->error = OK;
}
