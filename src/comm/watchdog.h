/* Keeps any wait for another rank from lasting for ever.
 *
 * Waits are loops that poll, and call watchdog_check as they go round. One that lasts too long
 * calls the roll: every rank that is itself in such a loop answers with what it waits for, and the
 * error names those that do not. No function here is collective. */
#pragma once

#include "comm/world.h"

/* A shorter wait need not be checked. */
#define WATCHDOG_BRIEF_SECONDS 0.01

typedef struct {
    const char *what; /* such as "the exchange 'ring'" */
    double since;     /* on host_seconds() */
    double limit;     /* seconds; infinity if no other rank has a part in it */
} Wait;

/* The value of --timeout; NaN for ten minutes, or ten times the slowest step if that is longer.
 * Until this is called, and on one rank, there is no limit. */
void watchdog_set_timeout(World *world, double seconds);
void watchdog_add_step(World *world, double seconds);
double watchdog_limit(const World *world);

/* Fails past the wait's limit. From then on every wait fails at once. */
Status watchdog_check(World *world, const Wait *wait);

/* The same, and a pause that grows with the wait. */
Status watchdog_pause(World *world, const Wait *wait);

/* Tells the ranks that wait that this one is about to end the job, and say why. */
void watchdog_announce_abort(World *world);

/* Sets an alarm that rings first on rank 0, so that an error of all ranks is printed once. Takes
 * `error` over. A World without hooks sets none. */
Status watchdog_end_after(World *world, double seconds, Status error, Alarm **alarm);

/* For a wait that cannot poll: past its limit the process ends, unless the alarm is cleared. */
Status watchdog_set_alarm(World *world, const Wait *wait, Alarm **alarm);

void watchdog_clear_alarm(World *world, Alarm *alarm);
