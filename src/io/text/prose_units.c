#include "io/text/prose_units.h"

#include "base/quantity.h"
#include "io/text/prose.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST = 24 };

/* A time has no dimension of its own, and is kept as the velocity of 1 cm in it. */
typedef struct {
    const char *prose;
    ProseUnit *found;
    ProseUnit time;
    bool declares; /* the line so far has the word "unit" */
} Scan;

/* Where the text before `at` ends, less these characters. */
static const char *back_over(const Scan *scan, const char *at, const char *characters)
{
    while (at > scan->prose && strchr(characters, at[-1])) {
        at--;
    }
    return at;
}

static bool follows_mark(const Scan *scan, const char *at, const char *marks)
{
    at = back_over(scan, at, " ");
    return at > scan->prose && strchr(marks, at[-1]);
}

static bool follows_word(const Scan *scan, const char *at, const char *const *words)
{
    const char *end = back_over(scan, at, " _[(");
    const char *start = end;
    while (start > scan->prose && isalpha((unsigned char)start[-1])) {
        start--;
    }
    size_t length = (size_t)(end - start);
    while (*words && (strlen(*words) != length || strncasecmp(start, *words, length) != 0)) {
        words++;
    }
    return *words != NULL;
}

/* As in "Units:" and "UnitMass", but not in "community" or "N-body units". */
static bool opens_declaration(const Scan *scan, const char *at)
{
    return strncasecmp(at, "unit", 4) == 0 && (at[4] == 's' || !islower((unsigned char)at[4])) &&
           !follows_word(scan, at, WORDS("body", "nbody", "Henon", "non"));
}

/* Short units are also other words: the mass m, the CM frame, MS stars. */
static bool is_other_word(const Scan *scan, const char *at, size_t length, Unit unit)
{
    if (length > 1) {
        return length == 2 && (unit.dimension == DIMENSION_VELOCITY || strncmp(at, "CM", 2) == 0);
    }
    bool is_listed =
        follows_word(scan, at, WORDS("in")) || (scan->declares && follows_mark(scan, at, ","));
    const char *next = at + 1 + strspn(at + 1, " ");
    return !islower((unsigned char)*at) || !is_listed ||
           (isalpha((unsigned char)*next) && strncmp(next, "and ", 4) != 0);
}

/* The bytes of the longest unit that opens the text, once `prefix` is before it; else 0. */
static size_t take_longest(const char *prefix, const char *at, Unit *unit)
{
    for (size_t length = strnlen(at, LONGEST); length > 0; length--) {
        bool is_bracketed = strchr("([", *at) && strchr(")]", at[length - 1]);
        if (prose_is_within_word(at[length]) || at[length] == '^' || strchr(" .", at[length - 1]) ||
            is_bracketed) {
            continue;
        }
        char text[2 * LONGEST];
        snprintf(text, sizeof text, "%s%.*s", prefix, (int)length, at);
        if (unit_parse(text, unit) && unit->dimension != DIMENSION_NONE) {
            return length;
        }
    }
    return 0;
}

/* Passes a number such as 2.5 or 10^10. A bracket after a column's number does not go with it. */
static const char *take_factor(const Scan *scan, const char *at, double *factor)
{
    const char *rest;
    double number;
    if (!isdigit((unsigned char)*at) || !parse_leading_real(at, &number, &rest) || *rest == '/') {
        return at;
    }
    double power = 1;
    if (*rest == '^' && parse_leading_real(rest + strspn(rest, "^{"), &power, &rest)) {
        rest += strspn(rest, "} ");
    }
    *factor = follows_mark(scan, at, "x*") ? NAN : pow(number, power);
    bool is_ordinal = rest - at <= 2 && !follows_mark(scan, at, "=:");
    return rest + (*rest == '(' || (*rest == '[' && !is_ordinal));
}

/* Of "= 0.05" after a unit. */
static bool takes_value(const char *after, double *factor)
{
    const char *sign = after + strspn(after, " ])");
    const char *number = *sign == '=' || *sign == ':' ? sign + 1 + strspn(sign + 1, " ") : "";
    const char *rest;
    double value;
    if (!isdigit((unsigned char)*number) || !parse_leading_real(number, &value, &rest) ||
        (*sign == ':' && !strchr("\n,;", *rest))) {
        return false;
    }
    *factor *= value;
    return true;
}

static void keep(ProseUnit *kept, ProseUnit next)
{
    if (kept->unit.dimension == DIMENSION_NONE) {
        *kept = next;
    } else if (!(fabs(next.unit.cgs / kept->unit.cgs - 1) < 1e-9) ||
               next.unit.hubble != kept->unit.hubble) {
        kept->other = next.unit.cgs;
    }
    kept->is_introduced |= next.is_introduced;
    kept->is_declared |= next.is_declared;
}

static bool is_introduced(const Scan *scan, const char *at)
{
    return follows_word(scan, at, WORDS("in")) ||
           (follows_mark(scan, at, "[(") &&
            follows_word(scan, at,
                         WORDS("mass", "masses", "position", "positions", "coordinates", "length",
                               "lengths", "z", "velocity", "velocities")));
}

/* Returns what follows the number and the unit that stand here, if any do. */
static const char *take_unit(Scan *scan, const char *at)
{
    double factor = 1;
    const char *name = take_factor(scan, at, &factor);
    ProseUnit next = {.is_introduced = scan->declares || is_introduced(scan, at),
                      .is_declared = scan->declares};
    size_t length = take_longest("", name, &next.unit);
    bool is_time = length == 0 && isalpha((unsigned char)*name) && islower((unsigned char)name[1]);
    length = is_time ? take_longest("cm/", name, &next.unit) : length;
    if (length == 0 || (is_time ? next.unit.dimension != DIMENSION_VELOCITY
                                : is_other_word(scan, name, length, next.unit))) {
        return name;
    }
    bool is_scale = next.is_introduced && strcspn(at, "eE^\n") < (size_t)(name - at);
    bool is_quantity = takes_value(name + length, &factor) || (name > at && !is_scale);
    if (is_quantity && !scan->declares) {
        return name + length;
    }
    next.unit.cgs *= is_time ? 1 / factor : factor;
    if (factor == 1) {
        snprintf(next.text, sizeof next.text, "%.*s", (int)length, name);
    } else if (isnormal(factor)) {
        snprintf(next.text, sizeof next.text, "%.5e %.*s", factor, (int)length, name);
    }
    keep(is_time ? &scan->time : &scan->found[next.unit.dimension], next);
    return name + length;
}

static bool opens_word(const Scan *scan, const char *at)
{
    char before = (char)(at > scan->prose ? at[-1] : ' ');
    if (isdigit((unsigned char)*at)) {
        return !isalnum((unsigned char)before) && !strchr("_.^", before);
    }
    return (isalpha((unsigned char)*at) || strchr("([", *at)) &&
           ((!prose_is_within_word(before) && before != '^') || (scan->declares && before == '_'));
}

static void scan_text(Scan *scan, const char *text)
{
    scan->prose = text;
    for (const char *at = text; *at;) {
        scan->declares = *at != '\n' && (scan->declares || opens_declaration(scan, at));
        const char *next = opens_word(scan, at) ? take_unit(scan, at) : at;
        at = next > at ? next : at + 1;
    }
}

int prose_find_units(const char *prose, ProseUnit found[DIMENSIONS])
{
    memset(found, 0, DIMENSIONS * sizeof *found);
    Scan scan = {.found = found};
    scan_text(&scan, prose);
    if (prose_after_word(prose, prose, "SI", strstr) ||
        prose_mentions(prose, WORDS("SI units", "units: SI", "MKS"))) {
        scan_text(&scan, "\nin kg, in m, in m/s");
    }
    if (prose_mentions(prose, WORDS("cgs"))) {
        scan_text(&scan, "\nin g, in cm, in cm/s");
    }
    int count = 0;
    for (int dimension = 0; dimension < DIMENSIONS; dimension++) {
        count += found[dimension].unit.dimension != DIMENSION_NONE;
    }
    const Unit *length = &found[DIMENSION_LENGTH].unit;
    Unit *velocity = &found[DIMENSION_VELOCITY].unit;
    if (length->dimension && scan.time.unit.dimension && !velocity->dimension) {
        *velocity = (Unit){DIMENSION_VELOCITY, length->cgs * scan.time.unit.cgs, 0};
    }
    return count;
}
