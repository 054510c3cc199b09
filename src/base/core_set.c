#include "base/core_set.h"

#include <stdio.h>
#include <string.h>

void core_set_add(CoreSet *set, long core)
{
    if (core >= 0 && core / 64 < CORE_SET_WORDS) {
        set->words[core / 64] |= (uint64_t)1 << (core % 64);
    }
}

void core_set_join(CoreSet *set, const CoreSet *other)
{
    for (int w = 0; w < CORE_SET_WORDS; w++) {
        set->words[w] |= other->words[w];
    }
}

int core_set_count(const CoreSet *set)
{
    int count = 0;
    for (int w = 0; w < CORE_SET_WORDS; w++) {
        count += __builtin_popcountll(set->words[w]);
    }
    return count;
}

bool core_sets_meet(const CoreSet *a, const CoreSet *b)
{
    for (int w = 0; w < CORE_SET_WORDS; w++) {
        if (a->words[w] & b->words[w]) {
            return true;
        }
    }
    return false;
}

int core_set_next(const CoreSet *set, int core)
{
    for (; core < 64 * CORE_SET_WORDS; core++) {
        if (set->words[core / 64] >> (core % 64) & 1) {
            return core;
        }
    }
    return -1;
}

void core_set_format(const CoreSet *set, char *text, size_t bytes)
{
    *text = '\0';
    for (int first = core_set_next(set, 0), last; first >= 0;
         first = core_set_next(set, last + 1)) {
        for (last = first; core_set_next(set, last + 1) == last + 1;) {
            last++;
        }
        size_t used = strlen(text);
        snprintf(text + used, bytes - used, last > first ? "%s%d-%d" : "%s%d", used ? "," : "",
                 first, last);
    }
}
