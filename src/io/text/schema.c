#include "io/text/schema.h"

#include "base/sizes.h"
#include "io/text/scanner.h"
#include "io/text/spelling.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* How well a label names what is wanted: "m [mag]" and "m(t=0)" less than "m", "m [kg]" and "m_kg".
 */
typedef enum { FIT_NONE, FIT_QUALIFIED, FIT_PLAIN } Fit;

static Fit fit_of(const Wanted *wanted, const Label *label)
{
    for (int n = 0; n < COUNT_OF(wanted->names) && wanted->names[n]; n++) {
        if (tolower((unsigned char)*label->name) != *wanted->names[n]) {
            continue;
        }
        int stem;
        const char *text = label_unit(label, wanted->dimension, &stem);
        char name[LABEL_BYTES];
        snprintf(name, sizeof name, "%.*s", stem, label->name);
        char *bracket = name + strcspn(name, "([");
        bool is_qualified = *bracket != '\0';
        *bracket = '\0';
        if (spelling_same(text_trim(name), wanted->names[n])) {
            Unit unit;
            bool is_known = unit_parse(text, &unit) && (unit.dimension == DIMENSION_NONE ||
                                                        unit.dimension == wanted->dimension);
            return is_known && !is_qualified ? FIT_PLAIN : FIT_QUALIFIED;
        }
    }
    return FIT_NONE;
}

static bool is_capital(const Label *label)
{
    return isupper((unsigned char)*label->name);
}

static void match_one(const Schema *schema, int w, const Labels *labels, Match *match)
{
    const Wanted *wanted = &schema->wanted[w];
    int leader = wanted->follows_case ? match->of[w - 1] : -1;
    int best = 0;
    bool is_tied = false;
    for (int c = 0; c < labels->count && c < CELL_LIMIT; c++) {
        int rank = (int)fit_of(wanted, &labels->at[c]);
        if (rank > 0 && leader >= 0 &&
            is_capital(&labels->at[c]) == is_capital(&labels->at[leader])) {
            rank += FIT_PLAIN;
        }
        is_tied = rank == best ? rank > 0 : is_tied && rank < best;
        if (rank > best) {
            best = rank;
            match->of[w] = c;
        }
    }
    match->named += best > 0;
    match->repeated = is_tied ? w : match->repeated;
}

Match schema_match(const Schema *schema, const Labels *labels)
{
    Match match = {.repeated = -1};
    for (int w = 0; w < schema->count; w++) {
        match.of[w] = -1;
        match_one(schema, w, labels, &match);
    }
    return match;
}

int schema_wanted_in(const Schema *schema, const Match *match, int column)
{
    int w = schema->count - 1;
    while (w >= 0 && match->of[w] != column) {
        w--;
    }
    return w;
}
