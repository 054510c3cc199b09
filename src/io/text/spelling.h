/* Names as users type them: in any letter case, with `_` for `-`, and now and then misspelt. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool spelling_same(const char *typed, const char *name);

/* A list of names, as the functions that take one want it. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

bool spelling_is_among(const char *typed, const char *const *words);

/* Finds the nearest of the names that it is offered. Start with `{.typed = ...}`. */
typedef struct {
    const char *typed;
    const char *nearest;
    int distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *name);
