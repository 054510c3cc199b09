#include "io/bodies/power.h"

#include "base/quantity.h"
#include "io/replace.h"
#include "io/text/heading.h"
#include "io/text/prose.h"
#include "io/text/prose_units.h"
#include "nbody/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROW_LIMIT = 1 << 20 };

#define STATE_THEM                                                                                 \
    "state its units in a header, as in '# k [1/Mpc] P [Mpc^3]' or '# k [h/Mpc] P [(Mpc/h)^3]'"

/* A column that is named linear takes the place of one that is only named P. */
enum { WAVE, POWER, LINEAR_POWER };

static const Schema SPECTRUM = {
    LINEAR_POWER + 1,
    .telling = 2,
    .wanted = {{{"k", "k/h", "kh", "k_h", "wavenumber"}, DIMENSION_WAVENUMBER, false},
               {{"p", "pk", "p_k", "power"}, DIMENSION_VOLUME, false},
               {{"p_lin", "plin", "p_linear", "pk_lin", "pklin"}, DIMENSION_VOLUME, false}},
};

typedef struct {
    Heading heading;
    Match match;
    Power *power;
    int64_t capacity; /* of its rows */
} Reading;

static bool names_other_quantity(const char *name)
{
    static const char *const OPENINGS[] = {"log", "ln", "delta", "Δ", "transfer",
                                           "Tk",  "T_", "k^3",   "k3"};
    for (int o = 0; o < COUNT_OF(OPENINGS); o++) {
        if (strncasecmp(name, OPENINGS[o], strlen(OPENINGS[o])) == 0) {
            return true;
        }
    }
    return strcmp(name, "T") == 0;
}

/* A table has two columns, unless a header says which of several they are. */
static Status find_columns(const Heading *heading, Match *match)
{
    const Labels *labels = &heading->labels;
    *match = schema_match(&SPECTRUM, labels);
    match->of[POWER] = match->of[match->of[LINEAR_POWER] >= 0 ? LINEAR_POWER : POWER];
    match->of[LINEAR_POWER] = -1;
    if (match->of[WAVE] >= 0 && match->of[POWER] >= 0 && match->repeated < 0) {
        return OK;
    }
    int first = heading->label_columns;
    int count = (int)heading->table.dialect.width - first;
    if (count != 2) {
        return bad_input(
            "has %d column%s, but a power spectrum has two, k and P(k), or a header that "
            "names each of those once%s",
            count, count == 1 ? "" : "s",
            count > 5 ? "; is this the table of transfer functions?" : "");
    }
    for (int c = first; c < labels->count; c++) {
        if (names_other_quantity(labels->at[c].name)) {
            return bad_input("column %d is '%s', but a power spectrum has k and P(k)", c + 1,
                             labels->at[c].name);
        }
    }
    bool is_turned = match->of[WAVE] == first + 1 || match->of[POWER] == first;
    *match = (Match){.of = {first + is_turned, first + !is_turned, -1}};
    return OK;
}

/* CAMB's "k/h" is in h/Mpc, whether or not 1/Mpc follows it. */
static Status read_unit(const Label *label, Dimension dimension, Unit *unit)
{
    int stem;
    const char *text = label_unit(label, dimension, &stem);
    bool is_known = unit_parse(text, unit) && (!unit->dimension || unit->dimension == dimension);
    if (!is_known || (!*text && strcasestr(label->name, "pc"))) {
        return bad_input("'%s' is no unit of %s that slabwise knows, such as %s",
                         *text ? text : label->name, DIMENSION_NAMES[dimension],
                         dimension == DIMENSION_VOLUME ? "(Mpc/h)^3" : "h/Mpc");
    }
    if (strncasecmp(label->name, "k/h", 3) == 0 && stem == 3) {
        *unit = (Unit){dimension, unit->dimension ? unit->cgs : 1e-6 / PARSEC_CM, 1};
    }
    return OK;
}

/* Where nothing gives k or P a unit, comments may still speak of the table's lengths. */
static Status find_length(const char *prose, const ProseUnit *length, Unit *wave)
{
    if (length->is_declared && length->other == 0 && isalpha((unsigned char)*length->text)) {
        *wave = (Unit){DIMENSION_WAVENUMBER, 1 / length->unit.cgs, -length->unit.hubble};
        return OK;
    }
    bool lacks_h = (length->unit.dimension && (length->unit.hubble == 0 || length->other != 0)) ||
                   prose_mentions(prose, WORDS("no h", "without h", "no little h", "h-free")) ||
                   prose_sets(prose, WORDS("hubble_units", "k_hunit", "h_units"), false);
    return lacks_h ? bad_input("its comments suggest lengths without h; " STATE_THEM) : OK;
}

/* Prose counts where the header is silent. */
static Status find_units(const Reading *reading, Unit units[2])
{
    const Heading *heading = &reading->heading;
    ProseUnit named[DIMENSIONS];
    prose_find_units(heading->prose, named);
    for (int w = WAVE; w <= POWER && heading->labels.count > 0; w++) {
        TRY(read_unit(&heading->labels.at[reading->match.of[w]], SPECTRUM.wanted[w].dimension,
                      &units[w]));
    }
    for (int w = WAVE; w <= POWER; w++) {
        Dimension dimension = SPECTRUM.wanted[w].dimension;
        if (!units[w].dimension && named[dimension].other != 0) {
            return bad_input("its comments name several units of %s; " STATE_THEM,
                             DIMENSION_NAMES[dimension]);
        }
        units[w] = units[w].dimension ? units[w] : named[dimension].unit;
    }
    return units[WAVE].dimension || units[POWER].dimension
               ? OK
               : find_length(heading->prose, &named[DIMENSION_LENGTH], &units[WAVE]);
}

/* Brings k and P to lengths in Mpc. A column without a unit has the other's length. */
static void convert(const Unit units[2], Power *power)
{
    static const int LENGTHS[] = {[WAVE] = -1, [POWER] = 3};
    int *powers[] = {&power->wave_hubble, &power->power_hubble};
    double scales[2];
    for (int w = WAVE; w <= POWER; w++) {
        int from = units[w].dimension ? w : !w;
        double megaparsecs = units[from].dimension
                                 ? pow(units[from].cgs, 1.0 / LENGTHS[from]) / (1e6 * PARSEC_CM)
                                 : 1;
        scales[w] = round_to_digits(pow(megaparsecs, LENGTHS[w]), 12);
        *powers[w] =
            units[from].dimension ? units[from].hubble * LENGTHS[w] / LENGTHS[from] : -LENGTHS[w];
    }
    for (int64_t row = 0; row < power->table.count; row++) {
        power->table.rows[row].wave *= scales[WAVE];
        power->table.rows[row].power *= scales[POWER];
    }
}

static Status read_cell(void *context, const CellWalk *walk)
{
    const Reading *reading = context;
    PowerRow *row = &reading->power->table.rows[reading->power->table.count];
    return cells_number(walk,
                        walk->taken - 1 == reading->match.of[WAVE] ? &row->wave : &row->power);
}

static Status read_row(Reading *reading, const char *line)
{
    Power *power = reading->power;
    TRY(RESERVE(power->table.rows, reading->capacity, power->table.count + 1));
    TRY(text_table_read_row(&reading->heading.table, line, read_cell, reading));
    const PowerRow *row = &power->table.rows[power->table.count];
    if (!(row->wave > 0 && row->power > 0 && isfinite(row->wave) && isfinite(row->power))) {
        return bad_input("k and P(k) must be finite and above zero, not %g and %g; they are not "
                         "logarithms",
                         row->wave, row->power);
    }
    if (power->table.count > 0 && row->wave <= row[-1].wave) {
        return bad_input("k must rise from row to row, but %g follows %g", row->wave, row[-1].wave);
    }
    return power->table.count++ < ROW_LIMIT ? OK : bad_input("has over %d rows", ROW_LIMIT);
}

static Status read_heading(TextReader *reader, Reading *reading)
{
    Heading *heading = &reading->heading;
    TRY(text_heading_read(reader, &SPECTRUM, (HeadingHints){.has_no_zero = true}, "spectrum",
                          heading));
    TRY(text_heading_at(reader, heading, find_columns(heading, &reading->match)));
    heading->table.epoch_column =
        labels_find(&heading->labels, WORDS("z", "Z", "redshift", "Redshift", "a", "scale_factor"));
    TRY(text_heading_complete(reader, &SPECTRUM, &reading->match, heading));
    if (heading->table.epoch_column == 0 ||
        text_table_uses(&heading->table, heading->table.epoch_column - 1)) {
        heading->table.epoch_column = 0;
        return OK;
    }

    /* Such a column says what a comment would. */
    double epoch;
    if (!cells_parse(heading->table.epoch, &epoch)) {
        return text_heading_at(reader, heading,
                               bad_input("column %d holds no number", heading->table.epoch_column));
    }
    char note[LABEL_BYTES + 32];
    snprintf(note, sizeof note, "%s = %.17g",
             heading->labels.at[heading->table.epoch_column - 1].name, epoch);
    return text_heading_add_prose(heading, note);
}

static Status read_rows(TextReader *reader, Reading *reading)
{
    for (;;) {
        char *line;
        TRY(text_next(reader, &line));
        if (!line) {
            return reading->power->table.count > 1
                       ? OK
                       : bad_input("%s: has fewer than two rows of k and P(k)", reader->path);
        }
        LineKind kind = cells_line_kind(&reading->heading.table.dialect, line);
        TRY(kind == LINE_CELLS ? text_at_line(reader, read_row(reading, line)) : OK);
        TRY(kind == LINE_COMMENT ? text_heading_add_prose(&reading->heading, line) : OK);
    }
}

static Status read_table(TextReader *reader, Reading *reading)
{
    const Heading *heading = &reading->heading;
    Power *power = reading->power;
    TRY(read_heading(reader, reading));
    TRY(read_rows(reader, reading));
    Unit units[2] = {0};
    TRY(text_heading_at(reader, heading, find_units(reading, units)));
    convert(units, power);
    power->notes = power_notes_read(heading->prose);

    /* Among more columns, the words may be about another. */
    power->notes.is_nonlinear &= heading->table.dialect.width - heading->label_columns == 2;
    return OK;
}

Status power_read(const char *path, Power *power)
{
    *power = (Power){0};
    Reading *reading = NULL;
    TRY(ALLOCATE(reading, 1));
    reading->power = power;
    TextReader reader;
    Status status = text_open(path, &reader);
    status = status ? status : read_table(&reader, reading);
    text_close(&reader);
    free(reading->heading.prose);
    free(reading);
    return status;
}

static Status write_rows(const void *content, FILE *out)
{
    const PowerTable *power = content;
    fputs("k,power,modes\n", out);
    for (const PowerRow *row = power->rows; row < power->rows + power->count; row++) {
        fprintf(out, "%s,%s,%" PRId64 "\n", format_real(row->wave).text,
                format_real(row->power).text, row->modes);
    }
    return OK;
}

Status power_write(const char *path, const PowerTable *power)
{
    return replace_text(path, write_rows, power);
}
