/* A simulated link, for measuring overlap on one machine: how long it would hold data up.
 *
 * Each rank has one, which carries both directions at once. An operation waits this long on the
 * exchange stream, and then travels as fast as it really can. */
#pragma once

#include <stdint.h>

/* Zeroed, it delays nothing. */
typedef struct {
    double latency; /* seconds */
    double seconds_per_byte;
} Link;

/* A plan's transfers leave together, so they share one latency. */
static inline double link_plan_seconds(Link link, int64_t sent, int64_t received)
{
    return link.latency + link.seconds_per_byte * (double)(sent > received ? sent : received);
}

/* By recursive doubling. */
static inline double link_collective_seconds(Link link, int ranks, int64_t bytes)
{
    double seconds = 0;
    for (int64_t reached = 1; reached < ranks; reached *= 2) {
        seconds += link_plan_seconds(link, bytes, bytes);
    }
    return seconds;
}
