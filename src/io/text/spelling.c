#include "io/text/spelling.h"

#include "base/sizes.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_NAME = 40 };

static int fold(char c)
{
    return c == '_' ? '-' : tolower((unsigned char)c);
}

bool spelling_same(const char *typed, const char *name)
{
    for (; *typed && fold(*typed) == fold(*name); typed++) {
        name++;
    }
    return !*typed && !*name;
}

bool spelling_is_among(const char *typed, const char *const *words)
{
    while (*words && !spelling_same(typed, *words)) {
        words++;
    }
    return *words != NULL;
}

/* Insertions, deletions, changes and swaps of neighbours. */
static int edit_distance(const char *a, const char *b)
{
    int rows = (int)strnlen(a, LONGEST_NAME);
    int columns = (int)strnlen(b, LONGEST_NAME);
    int64_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = size_min(size_min(cost[i - 1][j], cost[i][j - 1]) + 1,
                                  cost[i - 1][j - 1] + (fold(a[i - 1]) != fold(b[j - 1])));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                cost[i][j] = size_min(cost[i][j], cost[i - 2][j - 2] + 1);
            }
        }
    }
    return (int)cost[rows][columns];
}

void suggestion_offer(Suggestion *suggestion, const char *name)
{
    size_t typed = strlen(suggestion->typed);
    bool abbreviated = typed >= 3 && strncasecmp(suggestion->typed, name, typed) == 0;
    int distance = abbreviated ? 1 : edit_distance(suggestion->typed, name);
    if (!suggestion->nearest || distance < suggestion->distance) {
        suggestion->nearest = name;
        suggestion->distance = distance;
    }
}
