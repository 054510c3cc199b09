#include "io/bodies/text_columns.h"

#include "io/text/prose.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define POSITION(axis) {#axis, "pos_" #axis, "pos" #axis, "position_" #axis}, DIMENSION_LENGTH
#define VELOCITY(axis)                                                                             \
    {"v" #axis, "v_" #axis, "vel_" #axis, "vel" #axis, "velocity_" #axis}, DIMENSION_VELOCITY

const Schema BODY_SCHEMA = {
    FIELDS,
    .telling = 3,
    .wanted = {{{"m", "mass"}, DIMENSION_MASS, false},
               {POSITION(x), false},
               {POSITION(y), true},
               {POSITION(z), true},
               {VELOCITY(x), false},
               {VELOCITY(y), false},
               {VELOCITY(z), false},
               {{"id"}, DIMENSION_NONE, false}},
};

#define NAME_THEM "name the columns, as in --columns x,y,z,vx,vy,vz,m"

Dimension text_columns_dimension(BodyField field)
{
    return BODY_SCHEMA.wanted[field].dimension;
}

static Status check_match(const Match *match, const char *source, const char *remedy)
{
    if (match->repeated >= 0) {
        return bad_input("%s names column '%s' twice; %s", source,
                         BODY_SCHEMA.wanted[match->repeated].names[0], remedy);
    }
    for (int f = 0; f < FIELD_ID; f++) {
        if (match->of[f] < 0) {
            return bad_input("%s has no column '%s'; %s", source, BODY_SCHEMA.wanted[f].names[0],
                             remedy);
        }
    }
    return OK;
}

static Status parse_option(const char *text, Labels *given, Match *match)
{
    static const char REMEDY[] =
        "give m, x, y, z, vx, vy and vz once each, any id, and - for others";
    labels_split_names(&(Dialect){.separator = ','}, text, given);
    *match = schema_match(&BODY_SCHEMA, given);
    return given->cells > CELL_LIMIT ? bad_input("--columns has over %d names", CELL_LIMIT)
                                     : check_match(match, "--columns", REMEDY);
}

/* 0, 1 or 2 for a word that speaks of masses, positions or velocities; else -1. */
static int kind_of_word(const char *word)
{
    static const char *const KINDS[] = {
        "m mass masses weight weights",
        "x r pos position positions xyz coord coords coordinate coordinates location locations",
        "v vx vel velocity velocities speed speeds"};
    for (int kind = 0; kind < COUNT_OF(KINDS) && *word; kind++) {
        if (prose_mentions(KINDS[kind], WORDS(word))) {
            return kind;
        }
    }
    return -1;
}

/* Whether the heading lists all three, and first in another order than the usual. In "positions of
 * two masses", the masses are no item of the list. */
static bool hints_at_other_order(const char *prose)
{
    const char *last[3] = {NULL};
    const char *first[3] = {NULL};
    bool follows_item = false;
    bool is_aside = false;
    for (const char *c = prose; *c;) {
        int length = 0;
        while (isalpha((unsigned char)c[length])) {
            length++;
        }
        char word[16];
        snprintf(word, sizeof word, "%.*s", length, c);
        is_aside = (is_aside || (follows_item && strcmp(word, "of") == 0)) &&
                   !strchr(",;:.(\n", *c) && !prose_mentions(word, WORDS("and", "then"));
        int kind = is_aside ? -1 : kind_of_word(word);
        if (kind >= 0) {
            first[kind] = first[kind] ? first[kind] : c;
            last[kind] = c;
        }
        follows_item = *c == ' ' ? follows_item : kind >= 0;
        c += length > 0 ? length : 1;
    }
    return first[0] && first[1] && first[2] && (first[0] > last[1] || first[1] > last[2]);
}

static Status presume_columns(Columns *columns)
{
    const Heading *heading = &columns->heading;
    int count = (int)heading->table.dialect.width - heading->label_columns;
    if (count != FIELD_ID && count != FIELDS) {
        return bad_input(
            "%d column%s; without a header, a row is 'm x y z vx vy vz', or that after "
            "an id; or else name them with --columns",
            count, count == 1 ? "" : "s");
    }
    if (hints_at_other_order(heading->prose)) {
        return bad_input("the lines above suggest another order than 'm x y z vx vy vz'; %s",
                         NAME_THEM);
    }
    int first = heading->label_columns + count - FIELD_ID;
    for (int f = 0; f < FIELD_ID; f++) {
        columns->match.of[f] = first + f;
    }
    columns->match.of[FIELD_ID] = count == FIELDS ? first - 1 : -1;
    columns->is_presumed = true;
    return OK;
}

static Status match_header(Columns *columns)
{
    columns->match = schema_match(&BODY_SCHEMA, &columns->heading.labels);
    columns->speaks_of_bodies = columns->match.named > 3;
    return check_match(&columns->match, "the header",
                       columns->match.named > 0 ? NAME_THEM
                                                : NAME_THEM
                           "; if that line is a title, give --header no");
}

static const char *unit_among(const Labels *labels, const Match *match, BodyField field)
{
    int column = match->of[field];
    int stem;
    return column < labels->count
               ? label_unit(&labels->at[column], text_columns_dimension(field), &stem)
               : "";
}

/* The header's unit stays with its column, unless the user gives another. One that the user gives
 * for x also replaces the header's for y and z, where that is the same as its x has. */
static void keep_label(Columns *columns, const Labels *given, BodyField field)
{
    const Labels *header = &columns->heading.labels;
    const Match *match = &columns->match;
    BodyField leader = field >= FIELD_VX ? FIELD_VX : field >= FIELD_X ? FIELD_X : FIELD_MASS;
    const char *unit = unit_among(header, match, field);
    if (*unit_among(given, match, field) ||
        (*unit_among(given, match, leader) &&
         strcmp(unit, unit_among(header, match, leader)) == 0)) {
        unit = unit_among(given, match, field);
    }
    Label *kept = &columns->labels[field];
    snprintf(kept->name, sizeof kept->name, "%s", BODY_SCHEMA.wanted[field].names[0]);
    snprintf(kept->unit, sizeof kept->unit, "%s", unit);
    columns->scales[field] = 1;
}

static Status find_columns(TextReader *reader, const TableOptions *options, Labels *given,
                           Columns *columns)
{
    Heading *heading = &columns->heading;
    if (*options->columns) {
        columns->speaks_of_bodies = true;
        TRY(parse_option(options->columns, given, &columns->match));
    }
    HeadingHints hints = {.width = given->cells, .header = options->header};
    TRY(text_heading_read(reader, &BODY_SCHEMA, hints, "bodies", heading));
    if (!*options->columns) {
        TRY(text_heading_at(reader, heading,
                            (heading->labels.count > 0 ? match_header : presume_columns)(columns)));
        heading->table.epoch_column =
            labels_find(&heading->labels, WORDS("t", "time", "Time", "TIME", "step", "snapshot"));
    }
    for (BodyField field = 0; field < FIELD_ID; field++) {
        keep_label(columns, given, field);
    }
    return text_heading_complete(reader, &BODY_SCHEMA, &columns->match, heading);
}

typedef struct {
    const Columns *columns;
    double *values;
    uint64_t id;
    bool has_id;
} Row;

/* Ids may exceed a double's 53 bits, but NumPy and spreadsheets also write them as reals. A name is
 * no id. */
static Status read_id(const CellWalk *walk, Row *row)
{
    const char *text = walk->cell;
    double value;
    if (!cells_parse(text, &value) || isnan(value)) {
        return OK;
    }
    row->has_id = value >= 0;
    if (!text[strspn(text, "0123456789")]) {
        errno = 0;
        row->id = strtoull(text, NULL, 10);
        if (errno == 0) {
            return OK;
        }
    }
    if (value != floor(value) || fabs(value) > 0x1p53) {
        return bad_input("column %d: the id '%.60s' is not a whole number of at most 64 bits; "
                         "--columns can name the columns, or skip that one",
                         (int)walk->taken, text);
    }
    row->id = (uint64_t)fabs(value);
    return OK;
}

static Status read_cell(void *context, const CellWalk *walk)
{
    Row *row = context;
    int field = schema_wanted_in(&BODY_SCHEMA, &row->columns->match, (int)walk->taken - 1);
    return field == FIELD_ID ? read_id(walk, row) : cells_number(walk, &row->values[field]);
}

typedef struct {
    Columns *columns;
    int64_t rows;
} FirstRows;

/* A column whose values are all equal does not hold ids. A bad row is skipped here, and refused
 * when it is read. */
static void note_first_id(void *context, LineKind kind, const char *line)
{
    FirstRows *first = context;
    Columns *columns = first->columns;
    if (kind != LINE_CELLS || ++first->rows > 2) {
        return;
    }
    double values[FIELD_ID] = {0};
    Row row = {.columns = columns, .values = values};
    status_free(text_table_read_row(&columns->heading.table, line, read_cell, &row));
    if (first->rows == 1) {
        columns->first_id = row.id;
        columns->first_mass = values[FIELD_MASS];
    }
    columns->has_first_id = row.has_id && row.id != columns->first_id;
}

Status text_columns_find(TextReader *reader, const TableOptions *options, Columns *columns)
{
    Labels *given = NULL;
    TRY(ALLOCATE(given, 1));
    Status status = find_columns(reader, options, given, columns);
    free(given);
    TRY(status);
    return text_table_sample(reader, &columns->heading.table.dialect, note_first_id,
                             &(FirstRows){columns, 0});
}

Status text_columns_parse(const Columns *columns, const char *line, double values[FIELD_ID])
{
    Row row = {.columns = columns, .values = values};
    return text_table_read_row(&columns->heading.table, line, read_cell, &row);
}

Status text_columns_read(const Columns *columns, const char *line, Bodies *bodies, int64_t i)
{
    double values[FIELD_ID];
    Row row = {.columns = columns, .values = values};
    TRY(text_table_read_row(&columns->heading.table, line, read_cell, &row));
    if (values[FIELD_MASS] < 0 && columns->is_presumed) {
        return bad_input("the mass is negative, if a row is 'm x y z vx vy vz'; if not, %s",
                         NAME_THEM);
    }
    if (columns->has_first_id && bodies->range.first + i > 0 && row.has_id &&
        row.id == columns->first_id && values[FIELD_MASS] == columns->first_mass) {
        return bad_input(
            "has the id and the mass of the first row, as if at another time; keep the "
            "rows of one time, or if these are other bodies, skip the ids with a - in "
            "--columns");
    }
    bodies->mass[i] = values[FIELD_MASS];
    for (int axis = 0; axis < 3; axis++) {
        bodies->position[3 * i + axis] = values[FIELD_X + axis] * columns->scales[FIELD_X + axis];
        bodies->velocity[3 * i + axis] = values[FIELD_VX + axis] * columns->scales[FIELD_VX + axis];
    }
    bodies->id[i] = row.id;
    bodies->lacks_ids |= !row.has_id;
    return bodies_check_one(bodies, i);
}
