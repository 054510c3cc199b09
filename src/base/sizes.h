/* Counts, ranges of indices, and host allocations whose size is checked. */
#pragma once

#include "base/status.h"

#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define BYTES_OF(type, count) ((int64_t)sizeof(type) * (count))

typedef struct {
    int64_t first;
    int64_t count;
} Range;

static inline int64_t size_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t size_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t size_divide_up(int64_t count, int64_t divisor)
{
    return (count + divisor - 1) / divisor;
}

static inline int64_t size_round_up(int64_t count, int64_t unit)
{
    return size_divide_up(count, unit) * unit;
}

/* Whether it has no prime factor over 5. It must be positive. */
bool size_is_smooth(int64_t size);

static inline int64_t range_end(Range range)
{
    return range.first + range.count;
}

static inline bool range_holds(Range range, int64_t index)
{
    return index >= range.first && index < range_end(range);
}

/* The indices in both ranges; a count of zero if there are none. */
Range range_overlap(Range a, Range b);

/* Part `part` of `whole` cut into `parts` runs that differ by at most one; longer ones first. */
Range range_part(Range whole, int64_t parts, int64_t part);

/* The part of those that holds `index`. */
int64_t range_part_holding(Range whole, int64_t parts, int64_t index);

enum { REAL_LIST_LIMIT = 1024 };

typedef struct {
    int count;
    double values[REAL_LIST_LIMIT];
} RealList;

/* A rectangle of a matrix. */
typedef struct {
    Range rows;
    Range columns;
} Window;

static inline Window window_turned(Window window)
{
    Window turned = {window.columns, window.rows};
    return turned;
}

/* Steps through `whole` by rows, in pieces of at most `limit` entries: whole rows where one fits.
 * Start `piece` zeroed. False past the last. */
bool window_next_piece(Window whole, int64_t limit, Window *piece);

/* Zeroed memory for `count` items, which may be none, stored through `pointer`. Use free(). */
Status host_allocate(int64_t count, size_t item_bytes, void *pointer);

/* The same on huge pages, which are quicker to fill and to jump about in. */
Status host_allocate_large(int64_t count, size_t item_bytes, void *pointer);

/* Makes `*pointer` hold at least `needed` items, keeping its contents. New items are zero. */
Status host_reserve(int64_t needed, size_t item_bytes, int64_t *capacity, void *pointer);

/* The failure of an allocation. */
__attribute__((returns_nonnull)) Status host_exhausted(double bytes);

#define ALLOCATE(pointer, count) host_allocate(count, sizeof *(pointer), &(pointer))
#define RESERVE(pointer, capacity, needed)                                                         \
    host_reserve(needed, sizeof *(pointer), &(capacity), &(pointer))
