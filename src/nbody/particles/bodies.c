#include "nbody/particles/bodies.h"

#include "base/host.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#ifndef __clang_analyzer__
#define XXH_INLINE_ALL /* a row is so short that a call would take most of the time */
#endif
#include <xxhash.h>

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

static void find_first_bad(const Bodies *bodies, Range part, void *first)
{
    for (int64_t i = part.first; i < range_end(part); i++) {
        double values[7];
        gather_values(bodies, i, values);
        bool is_good = values[6] >= 0;
        for (int k = 0; k < 7; k++) {
            is_good &= isfinite(values[k]) != 0;
        }
        if (!is_good) {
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

static void hash_part(const Bodies *bodies, Range part, void *total)
{
    uint64_t sum = 0;
    for (int64_t i = part.first; i < range_end(part); i++) {
        struct {
            double values[7];
            uint64_t id;
        } body = {.id = bodies->id[i]};
        gather_values(bodies, i, body.values);
        sum += XXH64(&body, sizeof body, (uint64_t)(bodies->range.first + i));
    }
#pragma omp critical
    *(uint64_t *)total += sum;
}

uint64_t bodies_checksum(const Bodies *bodies)
{
    uint64_t sum = 0;
    bodies_share_out(bodies, hash_part, &sum);
    return sum;
}
