/* A last resort round a call that may block for ever and cannot be polled. */
#pragma once

#include "base/status.h"

#include <time.h>

typedef struct {
    timer_t timer;
    Status error; /* NULL unless the alarm is set */
} Alarm;

/* Unless alarm_clear comes within `seconds`, which may be infinity, another thread prints `error`
 * and ends the process. Takes `error` over. */
Status alarm_set(Alarm *alarm, double seconds, Status error);
void alarm_clear(Alarm *alarm);
