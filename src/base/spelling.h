/* Names as users type them: in any letter case, with `_` for `-`, and now and then misspelt. */
#pragma once

#include <stdbool.h>

bool spelling_same(const char *typed, const char *name);

/* Finds the nearest of the names that it is offered. Start with `{.typed = ...}`. */
typedef struct {
    const char *typed;
    const char *nearest;
    int distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *name);
