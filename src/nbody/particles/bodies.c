#include "nbody/particles/bodies.h"

#include "base/host.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

void bodies_take_state(Memory *memory, Range range, Bodies *bodies)
{
    *bodies = (Bodies){.range = range};
    MEMORY_TAKE_IN(memory, IN_HUGE_PAGES, bodies->position, 3 * (double)range.count);
    MEMORY_TAKE_IN(memory, IN_HUGE_PAGES, bodies->velocity, 3 * (double)range.count);
    MEMORY_TAKE_IN(memory, IN_HUGE_PAGES, bodies->mass, range.count);
    MEMORY_TAKE_IN(memory, IN_HUGE_PAGES, bodies->id, range.count);
}

void bodies_take_forces(Memory *memory, Bodies *bodies)
{
    MEMORY_TAKE_IN(memory, IN_HUGE_PAGES, bodies->acceleration, 3 * (double)bodies->range.count);
    MEMORY_TAKE_IN(memory, IN_HUGE_PAGES, bodies->potential, bodies->range.count);
}

void bodies_take(Memory *memory, Range range, Bodies *bodies)
{
    bodies_take_state(memory, range, bodies);
    bodies_take_forces(memory, bodies);
}

void bodies_share_out(const Bodies *bodies, BodiesTask *task, void *context)
{
    int parts = host_threads_for(bodies->range.count / 4, bodies->threads);
#pragma omp parallel for num_threads(parts)
    for (int part = 0; part < parts; part++) {
        task(bodies, range_part((Range){0, bodies->range.count}, parts, part), context);
    }
    if (parts > 1) {
        host_dismiss_threads();
    }
}

enum { BODY_VALUES = 7 };

static double value_of(const Bodies *bodies, int64_t i, int k)
{
    return k < 3   ? bodies->position[3 * i + k]
           : k < 6 ? bodies->velocity[3 * i + k - 3]
                   : bodies->mass[i];
}

/* The first of a body's values that is refused; -1 if none is. */
static int bad_value(const Bodies *bodies, int64_t i)
{
    for (int k = 0; k < BODY_VALUES; k++) {
        if (!isfinite(value_of(bodies, i, k))) {
            return k;
        }
    }
    return bodies->mass[i] < 0 ? BODY_VALUES - 1 : -1;
}

Status bodies_check_one(const Bodies *bodies, int64_t i)
{
    static const char *const NAMES[] = {"x", "y", "z", "vx", "vy", "vz", "the mass"};
    int k = bad_value(bodies, i);
    if (k < 0) {
        return OK;
    }
    int64_t number = bodies->range.first + i + 1;
    double value = value_of(bodies, i, k);
    return isfinite(value) ? bad_input("body %" PRId64 ": the mass is negative (%g)", number, value)
                           : bad_input("body %" PRId64 ": %s is %s", number, NAMES[k],
                                       isnan(value) ? "NaN" : "infinite");
}

static void find_first_bad(const Bodies *bodies, Range part, void *first)
{
    for (int64_t i = part.first; i < range_end(part); i++) {
        if (bad_value(bodies, i) >= 0) {
#pragma omp critical
            *(int64_t *)first = size_min(*(int64_t *)first, i);
            return;
        }
    }
}

Status bodies_check_state(const Bodies *bodies)
{
    int64_t first = INT64_MAX;
    bodies_share_out(bodies, find_first_bad, &first);
    Status status = first < INT64_MAX ? bodies_check_one(bodies, first) : OK;
    if (status) {
        status->code = EXIT_FAILED;
    }
    return status_at(status, "the state is no longer finite");
}

static void number_part(const Bodies *bodies, Range part, void *context)
{
    (void)context;
    for (int64_t i = part.first; i < range_end(part); i++) {
        bodies->id[i] = (uint64_t)(bodies->range.first + i + 1);
    }
}

void bodies_number(Bodies *bodies)
{
    bodies_share_out(bodies, number_part, NULL);
}
