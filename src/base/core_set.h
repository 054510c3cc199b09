/* A set of cores, by their numbers. Start it zeroed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CORE_SET_WORDS = 16 };

typedef struct {
    uint64_t words[CORE_SET_WORDS];
} CoreSet;

void core_set_add(CoreSet *set, long core);
void core_set_join(CoreSet *set, const CoreSet *other);

int core_set_count(const CoreSet *set);
bool core_sets_meet(const CoreSet *a, const CoreSet *b);

/* The lowest from `core` on; -1 if there is none. */
int core_set_next(const CoreSet *set, int core);

/* Such as "0-15,32-47". */
void core_set_format(const CoreSet *set, char *text, size_t bytes);
