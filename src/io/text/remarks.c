#include "io/text/remarks.h"

#include "io/text/prose_units.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

void text_remarks_cut_words(const Schema *schema, int64_t width, Labels *labels)
{
    if (labels->count <= width || width < 1 || width > CELL_LIMIT) {
        return;
    }
    int count = labels->count;
    int named = schema_match(schema, labels).named;
    labels->count = (int)width;
    Match match = schema_match(schema, labels);
    const char *unit = labels->at[width - 1].unit;
    bool is_cut = match.named == named && named >= schema->telling &&
                  schema_wanted_in(schema, &match, (int)width - 1) >= 0 &&
                  (!*unit || strpbrk(unit, ")]"));
    labels->count = is_cut ? (int)width : count;
    labels->cells = is_cut ? (int)width : labels->cells;
}

/* Whether the text is only units between commas, each of another dimension. */
static bool split_units(const char *text, char units[DIMENSIONS][LABEL_BYTES])
{
    for (CellWalk walk = cells_walk(&(Dialect){.separator = ','}, text); cells_next(&walk);) {
        Unit unit;
        if (!unit_parse(walk.cell, &unit) || !unit.dimension || *units[unit.dimension]) {
            return false;
        }
        snprintf(units[unit.dimension], LABEL_BYTES, "%.*s", LABEL_BYTES - 1, walk.cell);
    }
    return true;
}

static bool only_last_has_unit(const Labels *labels)
{
    int first = 0;
    while (first < labels->count && first < CELL_LIMIT && !*labels->at[first].unit) {
        first++;
    }
    return first == labels->count - 1 && first < CELL_LIMIT;
}

/* One word is an unknown unit, and so are several that name one, as "log Msun" does. */
void text_remarks_cut_bracket(const Schema *schema, Labels *labels)
{
    if (!only_last_has_unit(labels)) {
        return;
    }
    char *bracket = labels->at[labels->count - 1].unit;
    char text[LABEL_BYTES];
    snprintf(text, sizeof text, "%.*s", (int)strlen(bracket + 1) - 1, bracket + 1);
    char units[DIMENSIONS][LABEL_BYTES] = {0};
    bool is_list = strchr(text, ',') && split_units(text, units);
    ProseUnit named[DIMENSIONS];
    Unit unit;
    if (!is_list && (!strpbrk(text, " ,") || !isalpha((unsigned char)*text) ||
                     unit_parse(bracket, &unit) || prose_find_units(text, named) == 1)) {
        return;
    }
    *bracket = '\0';
    Match match = schema_match(schema, labels);
    for (int w = 0; is_list && w < schema->count; w++) {
        if (match.of[w] >= 0) {
            memcpy(labels->at[match.of[w]].unit, units[schema->wanted[w].dimension], LABEL_BYTES);
        }
    }
}
