#include "io/text_columns.h"

#include "base/cells.h"
#include "base/spelling.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PLAIN_COLUMNS = 7 };

static const char *const FIELD_NAMES[FIELDS][2] = {
    {"m", "mass"}, {"x", "x"},    {"y", "y"},    {"z", "z"},
    {"vx", "v_x"}, {"vy", "v_y"}, {"vz", "v_z"}, {"id", "id"},
};

/* A line above the rows that could be their header. */
typedef struct {
    int64_t line;
    Columns columns;
    int named;    /* how many fields it names */
    int repeated; /* a field that it names twice, or -1 */
} Heading;

/* A unit may follow a name, as in "x [kpc]"; set apart by a space, it is no column. Nor is a
 * leading label, as in "columns: m x y z". */
static Heading read_heading(Cells *cells, int64_t line)
{
    Heading heading = {.line = line, .repeated = -1};
    Columns *columns = &heading.columns;
    memset(columns->of, -1, sizeof columns->of);
    bool in_unit = false;
    for (int c = 0; c < cells->count; c++) {
        char *name = cells->text[c];
        char *unit = name + strcspn(name, "[(");
        bool only_unit = in_unit || (*unit && unit == name);
        in_unit = (in_unit || *unit) && !strpbrk(name, "])");
        if (only_unit || (c == 0 && *name && name[strlen(name) - 1] == ':')) {
            continue;
        }
        *unit = '\0';
        name = text_trim(name);
        for (int f = 0; f < FIELDS; f++) {
            if (spelling_same(name, FIELD_NAMES[f][0]) || spelling_same(name, FIELD_NAMES[f][1])) {
                heading.repeated = columns->of[f] >= 0 ? f : heading.repeated;
                columns->of[f] = columns->count;
                heading.named++;
            }
        }
        columns->count++;
    }
    columns->unused = columns->count - heading.named;
    return heading;
}

static bool names_fields(const Heading *heading)
{
    return heading->named >= 3;
}

static Status check_heading(const Heading *heading)
{
    if (heading->repeated >= 0) {
        return bad_input("the header names column '%s' twice", FIELD_NAMES[heading->repeated][1]);
    }
    for (int f = 0; f < FIELD_ID; f++) {
        if (heading->columns.of[f] < 0) {
            return bad_input("the header has no column '%s'; it needs m (or mass), x, y, z, vx, "
                             "vy and vz",
                             FIELD_NAMES[f][0]);
        }
    }
    return OK;
}

static Status plain_columns(int count, Columns *columns)
{
    if (count != PLAIN_COLUMNS && count != PLAIN_COLUMNS + 1) {
        return bad_input("%d column%s; without a header, a row is 'm x y z vx vy vz', or that "
                         "after an id",
                         count, count == 1 ? "" : "s");
    }
    int ids = count - PLAIN_COLUMNS;
    *columns = (Columns){.count = count};
    for (int f = 0; f < FIELD_ID; f++) {
        columns->of[f] = ids + f;
    }
    columns->of[FIELD_ID] = ids - 1;
    return OK;
}

/* What stands above the first row. */
typedef struct {
    Heading header;
    bool header_is_comment;
    Heading title;   /* the last other line that is no comment */
    Heading comment; /* the last other line that is one */
} Preamble;

/* A header that is no comment is final: nothing below it replaces it. */
static bool has_plain_header(const Preamble *preamble)
{
    return preamble->header.line && !preamble->header_is_comment;
}

/* A row with a slip in it is still a row, and must not pass for a title. */
static bool is_row(const Preamble *preamble, const Cells *cells)
{
    int numbers = 0;
    for (int c = 0; c < cells->count; c++) {
        numbers += cells_is_number(cells, c);
    }
    if (has_plain_header(preamble)) {
        return numbers > 0;
    }
    return 3 * numbers > 2 * cells->count || (cells->count >= PLAIN_COLUMNS && numbers >= 3);
}

static void note_line(Preamble *preamble, Heading heading, bool comment)
{
    /* A comment counts only if it is more names than prose. Below a header may stand its units. */
    if (!has_plain_header(preamble) && names_fields(&heading) &&
        (!comment || heading.named > heading.columns.unused)) {
        preamble->header = heading;
        preamble->header_is_comment = comment;
    } else if (heading.columns.count > 0) {
        *(comment ? &preamble->comment : &preamble->title) = heading;
    }
}

/* A title with as many cells as a row is a header, even if its names are strange. A comment with
 * as many may be one, or may be prose. */
static Status settle(const TextReader *reader, const Preamble *preamble, int count,
                     Columns *columns)
{
    const Heading *header = &preamble->header;
    if (!header->line && preamble->title.columns.count == count) {
        header = &preamble->title;
    }
    if (!header->line) {
        TRY(text_at_line(reader, plain_columns(count, columns)));
        columns->doubtful_line =
            preamble->comment.columns.count == count ? preamble->comment.line : 0;
        return OK;
    }
    *columns = header->columns;
    TextReader at_header = *reader;
    at_header.line = header->line;
    return text_at_line(&at_header, check_heading(header));
}

Status text_columns_find(TextReader *reader, Columns *columns)
{
    Preamble preamble = {0};
    for (;;) {
        int64_t offset = reader->offset;
        char *line;
        TRY(text_next(reader, &line));
        if (!line) {
            return bad_input("%s: holds no bodies: no line is a row of numbers", reader->path);
        }
        bool comment = cells_line_is_blank(line);
        Cells cells;
        Status status = cells_split(comment ? line + strspn(line, " \t#%!/") : line, &cells);
        if (status && comment) {
            status_free(status);
            continue;
        }
        TRY(text_at_line(reader, status));

        if (!comment && is_row(&preamble, &cells)) {
            Status unsettled = settle(reader, &preamble, cells.count, columns);
            columns->is_named = preamble.header.named > 3;
            TRY(unsettled);
            reader->line--;
            return text_seek(reader, offset);
        }
        note_line(&preamble, read_heading(&cells, reader->line), comment);
    }
}

/* Ids may exceed a double's 53 bits, but NumPy and spreadsheets also write them as reals. */
static Status read_id(Cells *cells, int column, Bodies *bodies, int64_t i)
{
    const char *text = cells->text[column];
    double value;
    TRY(cells_number(cells, column, &value));
    if (!text[strspn(text, "0123456789")]) {
        errno = 0;
        bodies->id[i] = strtoull(text, NULL, 10);
        if (errno == 0) {
            return OK;
        }
    }
    if (value != floor(value) || fabs(value) > 0x1p53) {
        return bad_input("column %d: the id '%.60s' is not a whole number of at most 64 bits",
                         column + 1, text);
    }
    bodies->lacks_ids |= value < 0;
    bodies->id[i] = (uint64_t)fabs(value);
    return OK;
}

Status text_columns_read(const Columns *columns, char *line, Bodies *bodies, int64_t i)
{
    Cells cells;
    TRY(cells_split(line, &cells));
    int needed = 0;
    for (int f = 0; f < FIELDS; f++) {
        needed = columns->of[f] >= needed ? columns->of[f] + 1 : needed;
    }
    /* Empty cells at the end are lost in splitting, and do no harm in columns that are unused. */
    if (cells.count < needed || cells.count > columns->count) {
        return bad_input("%d column%s, where the table has %d", cells.count,
                         cells.count == 1 ? "" : "s", columns->count);
    }

    TRY(cells_number(&cells, columns->of[FIELD_MASS], &bodies->mass[i]));
    for (int axis = 0; axis < 3; axis++) {
        TRY(cells_number(&cells, columns->of[FIELD_X + axis], &bodies->position[3 * i + axis]));
        TRY(cells_number(&cells, columns->of[FIELD_VX + axis], &bodies->velocity[3 * i + axis]));
    }
    if (columns->of[FIELD_ID] >= 0) {
        TRY(read_id(&cells, columns->of[FIELD_ID], bodies, i));
    } else {
        bodies->lacks_ids = true;
    }
    return bodies_check_one(bodies, i);
}
