#include "nbody/particles/bodies.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

void bodies_take_state(Memory *memory, Range range, Bodies *bodies)
{
    *bodies = (Bodies){.range = range};
    MEMORY_TAKE_IN(memory, IN_HOST, bodies->position, 3 * (double)range.count);
    MEMORY_TAKE_IN(memory, IN_HOST, bodies->velocity, 3 * (double)range.count);
    MEMORY_TAKE_IN(memory, IN_HOST, bodies->mass, range.count);
    MEMORY_TAKE_IN(memory, IN_HOST, bodies->id, range.count);
}

void bodies_take_forces(Memory *memory, Bodies *bodies)
{
    MEMORY_TAKE_IN(memory, IN_HOST, bodies->acceleration, 3 * (double)bodies->range.count);
    MEMORY_TAKE_IN(memory, IN_HOST, bodies->potential, bodies->range.count);
}

void bodies_take(Memory *memory, Range range, Bodies *bodies)
{
    bodies_take_state(memory, range, bodies);
    bodies_take_forces(memory, bodies);
}

static void gather_values(const Bodies *bodies, int64_t i, double values[7])
{
    memcpy(values, &bodies->position[3 * i], 3 * sizeof(double));
    memcpy(values + 3, &bodies->velocity[3 * i], 3 * sizeof(double));
    values[6] = bodies->mass[i];
}

Status bodies_check_one(const Bodies *bodies, int64_t i)
{
    static const char *const NAMES[] = {"x", "y", "z", "vx", "vy", "vz", "the mass"};
    int64_t number = bodies->range.first + i + 1;
    double values[7];
    gather_values(bodies, i, values);
    for (int k = 0; k < 7; k++) {
        if (!isfinite(values[k])) {
            return bad_input("body %" PRId64 ": %s is %s", number, NAMES[k],
                             isnan(values[k]) ? "NaN" : "infinite");
        }
    }
    if (bodies->mass[i] < 0) {
        return bad_input("body %" PRId64 ": the mass is negative (%g)", number, bodies->mass[i]);
    }
    return OK;
}

Status bodies_check_state(const Bodies *bodies)
{
    for (int64_t i = 0; i < bodies->range.count; i++) {
        Status status = bodies_check_one(bodies, i);
        if (status) {
            status->code = EXIT_FAILED;
            return status_at(status, "the state is no longer finite");
        }
    }
    return OK;
}

void bodies_number(Bodies *bodies)
{
    for (int64_t i = 0; i < bodies->range.count; i++) {
        bodies->id[i] = (uint64_t)(bodies->range.first + i + 1);
    }
}

uint64_t bodies_checksum(const Bodies *bodies)
{
    uint64_t sum = 0;
    for (int64_t i = 0; i < bodies->range.count; i++) {
        struct {
            double values[7];
            uint64_t id;
        } body = {.id = bodies->id[i]};
        gather_values(bodies, i, body.values);
        sum += XXH64(&body, sizeof body, (uint64_t)(bodies->range.first + i));
    }
    return sum;
}
