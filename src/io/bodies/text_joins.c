#include "io/bodies/text_joins.h"

#include "base/quantity.h"
#include "io/bodies/body_header.h"
#include "io/text/prose.h"
#include "io/text/prose_units.h"
#include "io/text/remarks.h"
#include "nbody/units.h"

#include <math.h>
#include <string.h>

static bool names_all(const Match *match)
{
    return match->named - (match->of[FIELD_ID] >= 0) == FIELD_ID;
}

/* The header's own, where --columns has taken its place. */
static Match first_match(const Columns *columns)
{
    Match first = schema_match(&BODY_SCHEMA, &columns->heading.labels);
    return names_all(&first) ? first : columns->match;
}

/* Places count from x's, as a comment need not name a column of labels. */
static bool is_reordered(const Columns *columns, const Match *match)
{
    Match first = first_match(columns);
    bool differs = false;
    for (BodyField f = 0; f < FIELD_ID; f++) {
        differs |= match->of[f] - match->of[FIELD_X] != first.of[f] - first.of[FIELD_X];
    }
    return differs;
}

static bool split_header(const Columns *columns, const char *comment, Labels *labels, Match *match)
{
    const Dialect *dialect = &columns->heading.table.dialect;
    const char separators[] = {dialect->separator, ',', BLANKS};
    for (int s = 0; s < COUNT_OF(separators); s++) {
        labels_split_names(&(Dialect){separators[s], .width = dialect->width}, comment, labels);
        text_remarks_cut_words(&BODY_SCHEMA, dialect->width, labels);
        *match = schema_match(&BODY_SCHEMA, labels);
        if (names_all(match) && labels->count <= dialect->width) {
            return true;
        }
    }
    return false;
}

static bool differ(Unit a, Unit b)
{
    return a.dimension && a.dimension == b.dimension &&
           (fabs(a.cgs / b.cgs - 1) > SAME_UNIT || a.hubble != b.hubble);
}

/* A unit that the first header lacks differs too, as the rows above have none. */
static bool has_other_unit(const Columns *columns, BodyField field, const Label *label)
{
    const Labels *header = &columns->heading.labels;
    Dimension dimension = text_columns_dimension(field);
    int column = first_match(columns).of[field];
    int stem;
    Unit unit;
    Unit first;
    if (!unit_parse(label_unit(label, dimension, &stem), &unit) || unit.dimension != dimension) {
        return false;
    }
    bool is_stated = column < header->count &&
                     unit_parse(label_unit(&header->at[column], dimension, &stem), &first) &&
                     first.dimension;
    return is_stated ? differ(unit, first)
                     : field == FIELD_MASS || field == FIELD_X || field == FIELD_VX;
}

/* Of a header or a row of units, with its fields in these columns. */
static bool label_units_differ(const Columns *columns, const Labels *labels, const Match *match)
{
    bool differs = false;
    for (BodyField f = 0; f < FIELD_ID; f++) {
        differs |= match->of[f] >= 0 && has_other_unit(columns, f, &labels->at[match->of[f]]);
    }
    return differs;
}

/* Of one line of a list of the columns, which may count from 0 or from 1. */
static bool is_misplaced(const Columns *columns, const Match *match, long number)
{
    int field = schema_wanted_in(&BODY_SCHEMA, match, 0);
    if (field < 0 || field == FIELD_ID || number > columns->heading.table.dialect.width) {
        return false;
    }
    long offset = number - first_match(columns).of[field];
    return offset != 0 && offset != 1;
}

/* A remark on one body may name a unit or two. */
static bool prose_units_differ(const char *heading, const char *comment)
{
    ProseUnit named[DIMENSIONS];
    ProseUnit first[DIMENSIONS];
    if (prose_find_units(comment, named) < 3) {
        return false;
    }
    prose_find_units(heading, first);
    bool differs = false;
    for (Dimension d = DIMENSION_MASS; d <= DIMENSION_VELOCITY; d++) {
        differs |= differ(named[d].unit, first[d].unit);
    }
    return differs;
}

/* Of the first line that opens as "t = 0.5" or "step 20" does, but not as "Step 2: the disc"; else
 * NaN. */
static double value_of(const char *prose, const char *key)
{
    for (const char *at = prose; (at = prose_after_word(prose, at, key, strcasestr));) {
        const char *rest = at + strspn(at, "=: \t");
        double value;
        if (prose_opens_line(prose, at - strlen(key)) && *rest != '\n' &&
            parse_leading_real(rest, &value, &rest) && *rest != ':') {
            return value;
        }
    }
    return NAN;
}

/* A heading that states no time is at 0, and one without a G has 1. */
static bool restates(const char *heading, const char *comment, const char *key, double usual)
{
    double value = value_of(comment, key);
    return !isnan(value) && value != or_else(value_of(heading, key), usual);
}

static const char *find_difference(const Columns *columns, const char *comment, Labels *labels)
{
    const Heading *heading = &columns->heading;
    for (const char *const *key = WORDS("t", "time", "step", "snapshot", "redshift", "z"); *key;
         key++) {
        if (restates(heading->prose, comment, *key, 0)) {
            return "another time";
        }
    }
    const Dialect *dialect = &heading->table.dialect;
    long number = labels_split_numbered(comment, labels);
    Match match = schema_match(&BODY_SCHEMA, labels);
    bool is_listed = match.named > 0;
    bool is_header = !is_listed && split_header(columns, comment, labels, &match);
    if (is_listed ? is_misplaced(columns, &match, number)
                  : is_header && is_reordered(columns, &match)) {
        return "another order of the columns";
    }
    if (!is_listed && !is_header) {
        labels_split_units(&(Dialect){dialect->separator, .width = dialect->width}, comment,
                           labels);
        match = first_match(columns);
    }
    bool has_labels = is_listed || is_header || labels->count == dialect->width;
    return (has_labels && label_units_differ(columns, labels, &match)) ||
                   prose_units_differ(heading->prose, comment) ||
                   restates(heading->prose, comment, "G", 1)
               ? "other units"
               : NULL;
}

Status text_joins_check_comment(const Columns *columns, const char *line, Labels *labels)
{
    const char *comment = cells_uncomment(line);
    if (!comment[strspn(comment, "0123456789+-.,;|eE \t")]) { /* a row that was commented out */
        return OK;
    }
    const char *difference = find_difference(columns, comment, labels);
    return difference
               ? bad_input("the comment '%.80s' gives %s than its first rows have; keep rows "
                           "that are all alike, or delete the comment if they are",
                           line, difference)
               : OK;
}
