#include "io/bodies/text_units.h"

#include "base/quantity.h"
#include "io/text/prose.h"
#include "io/text/prose_units.h"
#include "nbody/units.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* Comments round their G. */
static const double SAME_GRAVITY = 0.01;

/* By dimension; DIMENSION_NONE where none is stated. */
typedef struct {
    Unit of[DIMENSIONS];
} Stated;

static double ratio_of(double cgs, double other)
{
    double ratio = cgs / other;
    double round = pow(10, rint(log10(ratio)));
    return fabs(ratio / round - 1) < SAME_UNIT ? round : ratio;
}

static bool has(const Stated *stated, Dimension dimension)
{
    return stated->of[dimension].dimension == dimension;
}

static int count_stated(const Stated *stated)
{
    return has(stated, DIMENSION_MASS) + has(stated, DIMENSION_LENGTH) +
           has(stated, DIMENSION_VELOCITY);
}

/* What the comments say. Their units cannot be tied to the columns, but show that G is not 1. */
typedef struct {
    ProseUnit named[DIMENSIONS];
    int dimensions;   /* that are named; 0 if a single one may be another word */
    bool names_set;   /* in words that do not fix all its units */
    double gravity;   /* or NaN */
    const char *flaw; /* of that G; else NULL */
} Notes;

typedef struct {
    char text[4 * CELL_LIMIT + 512];
} Advice;

static bool is_known(const Label *label, Dimension dimension, Unit *unit)
{
    return unit_parse(label->unit, unit) && (!unit->dimension || unit->dimension == dimension);
}

/* The unit to put after a name in --columns; NULL if it needs none. */
static const char *unit_to_give(const Columns *columns, const Notes *notes, BodyField field)
{
    Dimension dimension = text_columns_dimension(field);
    Unit unit;
    bool is_sound = is_known(&columns->labels[field], dimension, &unit);
    bool leads = field == FIELD_MASS || dimension != text_columns_dimension(field - 1);
    if (is_sound && (unit.dimension || !leads)) {
        return NULL;
    }
    const ProseUnit *named = &notes->named[dimension];
    bool is_sure = is_sound && notes->dimensions > 0 && *named->text && named->other == 0;
    return is_sure ? named->text : "UNIT";
}

/* The --columns of this very table. */
static Advice advise_columns(const Columns *columns, const Notes *notes)
{
    Advice advice;
    char *end = stpcpy(advice.text, "name the units with --columns='");
    for (int column = 0; column < columns->heading.table.dialect.width; column++) {
        BodyField field = 0;
        while (field < FIELDS && columns->match.of[field] != column) {
            field++;
        }
        const char *unit = field < FIELD_ID ? unit_to_give(columns, notes, field) : NULL;
        end = stpcpy(end, field < FIELD_ID    ? columns->labels[field].name
                          : field == FIELD_ID ? "id"
                                              : "-");
        end += unit ? sprintf(end, "[%s],", unit) : sprintf(end, ",");
    }
    end[-1] = '\'';
    return advice;
}

/* The first axis with a unit gives it to those without, and the others are brought to it. */
static Status read_unit(Columns *columns, const Notes *notes, BodyField field, Stated *stated)
{
    const Label *label = &columns->labels[field];
    Dimension dimension = text_columns_dimension(field);
    Unit unit;
    if (!is_known(label, dimension, &unit)) {
        return bad_input("column %s: '%s' is no unit of %s that slabwise knows; %s"
                         ", or give --units nbody and --G to take the numbers as they stand",
                         label->name, label->unit, DIMENSION_NAMES[dimension],
                         advise_columns(columns, notes).text);
    }
    if (unit.dimension == DIMENSION_NONE) {
        return OK;
    }
    stated->of[dimension] = has(stated, dimension) ? stated->of[dimension] : unit;
    columns->scales[field] = ratio_of(unit.cgs, stated->of[dimension].cgs);
    return OK;
}

/* h cancels from gravity only if masses and lengths are both over it, and velocities are not. */
static Status check_hubble(const Columns *columns)
{
    const Label *first = NULL;
    int power = 0;
    for (BodyField field = 0; field < FIELD_ID; field++) {
        const Label *label = &columns->labels[field];
        Unit unit;
        if (!unit_parse(label->unit, &unit) || unit.dimension == DIMENSION_NONE) {
            continue;
        }
        power = first ? power : unit.hubble;
        first = first ? first : label;
        if (unit.hubble != (field < FIELD_VX ? power : 0) || (power != 0 && power != -1)) {
            return bad_input(
                "column %s: '%s' needs the value of h; masses and lengths must both be "
                "over h, or neither, and velocities must not",
                label->name, label->unit);
        }
    }
    return OK;
}

static Status read_units(Columns *columns, const Notes *notes, Stated *stated)
{
    for (BodyField field = 0; field < FIELD_ID; field++) {
        TRY(read_unit(columns, notes, field, stated));
    }
    return check_hubble(columns);
}

/* Whether the number that ends here is all of the value, unlike the 4 of "G = 4 pi^2". */
static bool ends_value(const char *rest)
{
    const char *sign = rest + strcspn(rest, " =\n");
    return (strchr("\n,;.)]", *rest) && !isdigit((unsigned char)rest[*rest == ','])) ||
           (isalpha((unsigned char)*rest) && sign[strspn(sign, " ")] == '=') ||
           strncmp(rest, "and ", 4) == 0;
}

/* G is also Gaia's magnitude, and no usual units put the constant in that range. */
static void find_gravity(const char *prose, const char *key, Finder *find, Notes *notes)
{
    enum { FAINTEST = 30 };
    for (const char *at = prose; (at = prose_after_word(prose, at, key, find));) {
        bool is_set_off = key[1] || prose_opens_line(prose, at - 1);
        const char *number = at + strspn(at, " \t\"");
        bool has_sign = *number == '=' || *number == ':';
        number += strspn(number, "=: \t");
        number += strncmp(number, "is ", 3) == 0 ? 3 : 0;
        double gravity;
        const char *rest;
        if (!(has_sign || is_set_off) || *number == '\n' ||
            !parse_leading_real(number, &gravity, &rest)) {
            continue;
        }
        if (gravity != 1 && !(ends_value(rest) && gravity > 0 && isnormal(gravity))) {
            notes->flaw = "is no plain number";
        } else if (!is_set_off && gravity > 1 && gravity < FAINTEST) {
            notes->flaw = "may be a magnitude";
        } else if (fabs(gravity / notes->gravity - 1) > SAME_GRAVITY) {
            notes->flaw = "has several values";
        }
        notes->gravity = gravity;
    }
}

static void read_notes(const char *prose, Notes *notes)
{
    *notes = (Notes){.gravity = NAN};
    find_gravity(prose, "G", strstr, notes);
    find_gravity(prose, "gravitational constant", strcasestr, notes);
    if (notes->gravity == 1 && !notes->flaw) {
        return;
    }
    int count = prose_find_units(prose, notes->named);
    bool is_introduced = notes->named[DIMENSION_MASS].is_introduced ||
                         notes->named[DIMENSION_LENGTH].is_introduced ||
                         notes->named[DIMENSION_VELOCITY].is_introduced;
    notes->dimensions = count > 1 || is_introduced ? count : 0;
    notes->names_set =
        prose_mentions(prose, WORDS("solar units", "units: solar", "units = solar", "GADGET units",
                                    "units: gadget", "units = gadget", "units: cluster",
                                    "units = cluster", "physical units"));
}

static double size_in(UnitsKind kind, Dimension dimension)
{
    return dimension == DIMENSION_MASS     ? UNITS[kind].mass_g
           : dimension == DIMENSION_LENGTH ? UNITS[kind].length_cm
                                           : UNITS[kind].velocity_cm_per_s;
}

static bool agrees_in_gravity(const Notes *notes, UnitsKind kind)
{
    return notes->flaw || !(fabs(notes->gravity / UNITS[kind].gravity - 1) > SAME_GRAVITY);
}

/* Names a set only if the comments have each of its units, and no other. */
static Advice advise(const Columns *columns, const Notes *notes)
{
    for (UnitsKind kind = UNITS_GADGET; UNITS_NAMES[kind]; kind++) {
        bool fits = agrees_in_gravity(notes, kind);
        for (Dimension d = DIMENSION_MASS; d <= DIMENSION_VELOCITY; d++) {
            const ProseUnit *named = &notes->named[d];
            fits &= named->other == 0 && ratio_of(named->unit.cgs, size_in(kind, d)) == 1;
        }
        if (fits) {
            Advice advice;
            snprintf(advice.text, sizeof advice.text, "if those are the columns', give --units %s",
                     UNITS_NAMES[kind]);
            return advice;
        }
    }
    return advise_columns(columns, notes);
}

/* As "length_unit" does. */
static const char *find_column_of_units(const Labels *labels)
{
    for (int c = 0; c < labels->count && c < CELL_LIMIT; c++) {
        const char *name = labels->at[c].name;
        const char *word = strcasestr(name, "unit");
        if (word && spelling_is_among(word, WORDS("unit", "units"))) {
            return name;
        }
    }
    return NULL;
}

static Status use_notes(const Columns *columns, const Notes *notes, BodyHeader *header)
{
    if (notes->dimensions > (isnan(notes->gravity) ? 0 : 1) || notes->names_set) {
        return bad_input("its comments speak of physical units, but not for each column; %s",
                         advise(columns, notes).text);
    }
    const char *column = find_column_of_units(&columns->heading.labels);
    if (column) {
        return bad_input("its column '%s' may hold units, which are not read from the rows; say "
                         "what the numbers mean with --units",
                         column);
    }
    if (notes->flaw) {
        return bad_input("its comments state a G that %s; give --units nbody and --G, or %s",
                         notes->flaw, advise(columns, notes).text);
    }
    header->gravity = notes->gravity == 1 ? header->gravity : notes->gravity;
    return OK;
}

/* --units says what the numbers without a unit mean, and must not contradict the comments. */
static Status check_choice(const Columns *columns, const Stated *stated, const Notes *notes,
                           UnitsKind kind)
{
    for (Dimension d = DIMENSION_MASS; d <= DIMENSION_VELOCITY && notes->dimensions > 0; d++) {
        const ProseUnit *named = &notes->named[d];
        if (!has(stated, d) && named->unit.dimension &&
            ratio_of(named->unit.cgs, size_in(kind, d)) != 1 &&
            ratio_of(named->other, size_in(kind, d)) != 1) {
            return bad_input("its comments have another unit of %s than --units %s; %s",
                             DIMENSION_NAMES[d], UNITS_NAMES[kind], advise(columns, notes).text);
        }
    }
    if (count_stated(stated) == 0 && !agrees_in_gravity(notes, kind)) {
        return bad_input(
            "its comments state G = %g, but --units %s has %g; leave --units out, or %s",
            notes->gravity, UNITS_NAMES[kind], UNITS[kind].gravity,
            advise_columns(columns, notes).text);
    }
    return OK;
}

static Scales scales_to(const Stated *stated, UnitsKind kind)
{
    double scales[DIMENSIONS];
    for (Dimension d = DIMENSION_MASS; d <= DIMENSION_VELOCITY; d++) {
        scales[d] = has(stated, d) ? ratio_of(stated->of[d].cgs, size_in(kind, d)) : 1;
    }
    return (Scales){scales[DIMENSION_LENGTH], scales[DIMENSION_VELOCITY], scales[DIMENSION_MASS]};
}

static Status convert(Log *log, const Stated *stated, BodyFile *file)
{
    file->header.units = file->reading.units;
    file->scales = scales_to(stated, file->header.units);
    if (!scales_are_same(file->scales, UNSCALED)) {
        log_note(
            log,
            "%s: converted to %s units: lengths times %g, velocities times %g, masses times %g",
            file->path, UNITS_NAMES[file->header.units], file->scales.length, file->scales.velocity,
            file->scales.mass);
    }
    return OK;
}

static Status keep_numbers(Log *log, const Stated *stated, BodyFile *file)
{
    for (UnitsKind kind = UNITS_GADGET; UNITS_NAMES[kind]; kind++) {
        if (scales_are_same(scales_to(stated, kind), UNSCALED)) {
            file->header.units = kind;
            return OK;
        }
    }
    double velocity = stated->of[DIMENSION_VELOCITY].cgs;
    double seconds = stated->of[DIMENSION_LENGTH].cgs / velocity;
    file->header.gravity =
        GRAVITY_CGS * stated->of[DIMENSION_MASS].cgs / seconds / pow(velocity, 3);
    if (!isnormal(file->header.gravity)) {
        return bad_input("its units put G out of range");
    }
    log_note(log,
             "%s: its units are no named set, so its numbers stay: G is %g, and a unit of time "
             "is %g years",
             file->path, file->header.gravity, seconds / JULIAN_YEAR_S);
    return OK;
}

static Status resolve(Log *log, Columns *columns, BodyFile *file)
{
    Stated stated = {0};
    Notes notes;
    read_notes(columns->heading.prose, &notes);
    Status unknown = read_units(columns, &notes, &stated);
    if (file->reading.units == UNITS_NBODY) {
        status_free(unknown);
        return OK;
    }
    TRY(unknown);
    if (file->reading.units > UNITS_NBODY) {
        TRY(check_choice(columns, &stated, &notes, file->reading.units));
        return convert(log, &stated, file);
    }
    if (count_stated(&stated) == 0) {
        return use_notes(columns, &notes, &file->header);
    }
    for (Dimension d = DIMENSION_MASS; d <= DIMENSION_VELOCITY; d++) {
        if (!has(&stated, d)) {
            return bad_input("its header has units, but none of %s; %s, or give the --units that "
                             "the other columns are in",
                             DIMENSION_NAMES[d], advise_columns(columns, &notes).text);
        }
    }
    return keep_numbers(log, &stated, file);
}

Status text_units_resolve(Log *log, Columns *columns, BodyFile *file)
{
    return status_at(resolve(log, columns, file), "%s", file->path);
}
