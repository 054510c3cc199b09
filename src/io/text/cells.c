#include "io/text/cells.h"

#include "base/quantity.h"
#include "base/sizes.h"
#include "io/text/scanner.h"
#include "io/text/spelling.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* What may stand before a comment's mark, once a spreadsheet has saved the line. */
static const char PADDING[] = " \t\f,;|\"" NO_BREAK_SPACE;

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static bool is_blank_or_end(char c)
{
    return !c || is_blank(c);
}

/* A spreadsheet's error values look like comments, but stand where a number should. */
static bool is_error_value(const char *text)
{
    static const char *const ERRORS[] = {"#DIV/0!", "#N/A",  "#NAME?",  "#NULL!",
                                         "#NUM!",   "#REF!", "#VALUE!", "#SPILL!"};
    for (int e = 0; e < COUNT_OF(ERRORS) && *text == '#' && isupper((unsigned char)text[1]); e++) {
        if (strncmp(text, ERRORS[e], strlen(ERRORS[e])) == 0) {
            return true;
        }
    }
    return false;
}

static bool opens_comment(const char *text)
{
    return (*text == '#' && !is_error_value(text)) || *text == '%' || *text == '!' ||
           strncmp(text, "//", 2) == 0;
}

const char *cells_uncomment(const char *comment)
{
    comment += strspn(comment, " \t");
    return comment + strspn(comment, "#%!/");
}

/* As in "# Pluto", where "#9" could be a name. */
static bool opens_spaced_comment(const char *text)
{
    return opens_comment(text) && is_blank(*cells_uncomment(text));
}

static bool is_rule(const char *line)
{
    return !line[strspn(line, "-=+|: \t")] && (strstr(line, "---") || strstr(line, "==="));
}

/* Whether a line that opens like a comment has the shape of a row. One that is only a little
 * short counts, so that it is refused and not lost. */
static bool looks_like_row(const Dialect *dialect, const char *line)
{
    enum { TELLING = 3 };
    if (!*cells_uncomment(line)) {
        return false;
    }
    bool is_spaced = opens_spaced_comment(line);
    Dialect plain = *dialect;
    plain.has_names = plain.may_have_names = false;
    Outline outline = cells_outline(&plain, line);
    if (is_spaced && (dialect->separator == BLANKS || !dialect->width) &&
        outline.cells != dialect->width) {
        return false;
    }
    return outline.numbers >= TELLING ||
           (outline.cells == dialect->width && outline.numbers >= size_max(1, outline.cells - 1));
}

LineKind cells_line_kind(const Dialect *dialect, const char *line)
{
    if (isdigit((unsigned char)*line)) {
        return LINE_CELLS;
    }
    const char *first = line + strspn(line, dialect->separator == '\t' ? " " : " \t");
    const char *text = line + strspn(line, PADDING);
    if (!*text) {
        bool has_cells = strpbrk(line, dialect->separator == '\t' ? "\t\"" : ",;|\"") != NULL;
        return has_cells ? LINE_HOLLOW : LINE_BLANK;
    }
    if (!opens_comment(text)) {
        return is_rule(line) ? LINE_BLANK : LINE_CELLS;
    }
    bool may_be_row = dialect->has_names || text != first ||
                      (dialect->may_have_names && !opens_spaced_comment(text));
    return may_be_row && looks_like_row(dialect, first) ? LINE_CELLS : LINE_COMMENT;
}

bool cells_parse(const char *text, double *value)
{
    const char *comma = strchr(text, ',');
    if (!comma) {
        return parse_real(text, value);
    }
    char pointed[CELL_BYTES];
    snprintf(pointed, sizeof pointed, "%s", text);
    if (!isdigit((unsigned char)comma[1]) || strlen(text) >= sizeof pointed) {
        return false;
    }
    pointed[comma - text] = '.';
    return parse_real(pointed, value);
}

CellWalk cells_walk(const Dialect *dialect, const char *line)
{
    return (CellWalk){.dialect = dialect, .rest = line};
}

static const char *skip_blanks(const Dialect *dialect, const char *text)
{
    while (is_blank(*text) && *text != dialect->separator) {
        text++;
    }
    return text;
}

static bool ends_cell(const Dialect *dialect, char c)
{
    return !c || c == dialect->separator || (dialect->separator == BLANKS && is_blank(c));
}

/* Whether a comment stands where the next cell would. "#ff0000" is a cell if there is room, or,
 * while the width is not known, if no number stands before it. */
static bool is_at_comment(const CellWalk *walk, const char *text)
{
    int64_t width = walk->dialect->width;
    if (*text != '#' || walk->taken == 0 || is_error_value(text)) {
        return false;
    }
    if (walk->dialect->separator == BLANKS) {
        double last;
        return is_blank_or_end(text[1]) ||
               (width ? walk->taken >= width : cells_parse(walk->cell, &last));
    }
    return width ? walk->taken >= width : is_blank_or_end(text[1]);
}

/* Of a `#` within a cell. "Planet #9" is a name, and "1.#INF" is old Windows' infinity. */
static bool cuts_cell(const CellWalk *walk, const char *start, const char *hash)
{
    if (hash[-1] == '.' || is_error_value(hash)) {
        return false;
    }
    if (walk->dialect->width) {
        return walk->taken + 1 >= walk->dialect->width;
    }
    double number;
    const char *rest;
    return (!isalpha((unsigned char)hash[-1]) && !isdigit((unsigned char)hash[1])) ||
           (parse_leading_real(start, &number, &rest) && rest == hash);
}

/* A cell that is too long is cut, and ends in a mark that keeps it from being read as a number. */
static void keep(CellWalk *walk, size_t *length, char c)
{
    if (*length + 1 < CELL_BYTES) {
        walk->cell[(*length)++] = c;
    } else {
        walk->cell[CELL_BYTES - 2] = '~';
    }
}

/* These two return what follows the cell. */
static const char *take_plain(CellWalk *walk, const char *start, size_t *length)
{
    const char *c = start;
    for (; !ends_cell(walk->dialect, *c) && !(*c == '#' && c > start && cuts_cell(walk, start, c));
         c++) {
        keep(walk, length, *c);
    }
    return c;
}

/* A quote within is doubled or, by R and TOPCAT, escaped. */
static const char *take_quoted(CellWalk *walk, const char *start, size_t *length)
{
    const Dialect *dialect = walk->dialect;
    const char *c = start + 1;
    for (; *c && (*c != '"' || c[1] == '"'); c++) {
        bool is_escape = *c == '\\' && c[1] == '"' && c[2] && c[2] != dialect->separator;
        c += is_escape || *c == '"';
        keep(walk, length, *c);
    }
    if (!*c++) {
        walk->fault = "a quote is never closed; a cell cannot hold a line break";
        return "";
    }
    c = dialect->separator == BLANKS ? c : skip_blanks(dialect, c);
    if (!ends_cell(dialect, *c) && *c != '#') {
        walk->fault = "text follows a closing quote";
    }
    return c;
}

bool cells_next(CellWalk *walk)
{
    const Dialect *dialect = walk->dialect;
    const char *start = walk->rest ? skip_blanks(dialect, walk->rest) : NULL;
    walk->rest = NULL;
    if (!start || (dialect->separator == BLANKS && !*start) || is_at_comment(walk, start)) {
        return false;
    }
    if (dialect->has_names && walk->taken == 0 && opens_spaced_comment(start)) {
        walk->fault = "may be a comment or a row, as the first column holds names; delete the "
                      "line, or quote its name";
    }
    if (dialect->may_have_names && walk->taken == 0 && opens_comment(start)) {
        walk->fault = "may be a comment or a row, as the first column may hold names; put a space "
                      "after a comment's mark, or quote a row's name";
    }
    size_t length = 0;
    walk->is_quoted = *start == '"';
    const char *end = (walk->is_quoted ? take_quoted : take_plain)(walk, start, &length);
    if (walk->fault) {
        return false;
    }
    walk->cell[length] = '\0';
    const char *trimmed = text_trim(walk->cell);
    memmove(walk->cell, trimmed, strlen(trimmed) + 1);
    walk->rest = *end && *end != '#' ? end + 1 : NULL;
    walk->taken++;
    walk->filled = *walk->cell ? walk->taken : walk->filled;
    return true;
}

Status cells_check(const CellWalk *walk)
{
    return walk->fault ? bad_input("%s", walk->fault) : OK;
}

Status cells_number(const CellWalk *walk, double *value)
{
    const char *cell = walk->cell;
    char mark = walk->dialect->decimal_mark;
    if (!*cell) {
        return bad_input("column %" PRId64 " is empty", walk->taken);
    }
    if (!cells_parse(cell, value)) {
        return bad_input("column %" PRId64 ": '%.60s' is not a number", walk->taken, cell);
    }
    if (mark && strchr(cell, mark == '.' ? ',' : '.')) {
        return bad_input("column %" PRId64 ": '%.60s': the table mixes decimal points and commas; "
                         "write numbers without thousands separators",
                         walk->taken, cell);
    }
    return OK;
}

static bool is_meant_for_number(const char *cell)
{
    static const char TYPESET_MINUS[] = "\xe2\x88\x92";
    if (spelling_is_among(cell,
                          WORDS("NA", "N/A", "<NA>", "null", "None", "missing", "-", "--", "?"))) {
        return true;
    }
    cell += strspn(cell, "+-.(");
    return isdigit((unsigned char)*cell) || is_error_value(cell) ||
           strncmp(cell, TYPESET_MINUS, strlen(TYPESET_MINUS)) == 0;
}

bool cells_is_word(const char *cell)
{
    double value;
    return *cell && !cells_parse(cell, &value) && !is_meant_for_number(cell);
}

Outline cells_outline(const Dialect *dialect, const char *line)
{
    Outline outline = {.opens_blank = is_blank(*line)};
    CellWalk walk = cells_walk(dialect, line);
    while (cells_next(&walk)) {
        double value;
        if (cells_parse(walk.cell, &value)) {
            outline.numbers++;
            outline.has_zero |= value == 0;
            outline.opens_with_number |= walk.taken == 1;
        } else if (*walk.cell) {
            ++*(is_meant_for_number(walk.cell) ? &outline.slips : &outline.words);
        }
        outline.empty_first += walk.filled == 0;
        outline.opens_quoted |= walk.taken == 1 && walk.is_quoted;
    }
    outline.cells = walk.taken;
    outline.filled = walk.filled;
    outline.fault = walk.fault;
    return outline;
}
