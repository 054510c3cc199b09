#include "driver/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

/* A bit for each signal. The handler may run on any thread. */
static atomic_uint arrived;

static void note(int number)
{
    arrived |= 1U << number;
}

Status signal_catch(int number)
{
    struct sigaction action = {.sa_handler = note, .sa_flags = SA_RESTART};
    if (number == SIGINT) {
        action.sa_flags |= (int)SA_RESETHAND;
    }
    if (sigaction(number, &action, NULL) != 0) {
        return failure("cannot catch signal %d: %s", number, strerror(errno));
    }
    return OK;
}

bool signal_arrived(int number)
{
    return arrived >> number & 1;
}
