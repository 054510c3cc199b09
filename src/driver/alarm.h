/* A last resort round a call that may block for ever and cannot be polled. */
#pragma once

#include "comm/world.h"

/* As in ProcessHooks. `seconds` may be infinity. The alarm is NULL after a failure, and clearing
 * takes that. */
Status alarm_set(double seconds, Status error, Alarm **alarm);
void alarm_clear(Alarm *alarm);
