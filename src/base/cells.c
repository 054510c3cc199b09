#include "base/cells.h"

#include "base/quantity.h"
#include "base/sizes.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

static const char SPACES[] = " \t";

/* A spreadsheet's error values look like comments, but stand where a number should. */
static bool opens_comment(const char *text)
{
    static const char *const ERRORS[] = {"#DIV/0!", "#N/A",  "#NAME?",  "#NULL!",
                                         "#NUM!",   "#REF!", "#VALUE!", "#SPILL!"};
    if (*text != '#') {
        return false;
    }
    for (int e = 0; e < COUNT_OF(ERRORS); e++) {
        if (strncmp(text, ERRORS[e], strlen(ERRORS[e])) == 0) {
            return false;
        }
    }
    return true;
}

/* After a row, but not in a name such as "Planet #9". */
static bool ends_row(const char *text)
{
    return opens_comment(text) && !isdigit((unsigned char)text[1]);
}

bool cells_line_is_blank(const char *line)
{
    line += strspn(line, " \t\f,;\"");
    return !*line || opens_comment(line) || strchr("%!", *line) || strncmp(line, "//", 2) == 0;
}

/* Commas separate unless the line is cut by spaces into words that are not lists: "1,5 2,25". */
static const char *find_separators(const char *line)
{
    bool quoted = false;
    bool spaced = false;
    bool commas = false;
    bool listed = false;
    int commas_in_word = 0;
    line += strspn(line, SPACES);
    for (const char *c = line; *c && (quoted || !ends_row(c)); c++) {
        quoted ^= *c == '"';
        if (quoted) {
            continue;
        }
        if (*c == ';') {
            return ";";
        }
        if (*c == ',') {
            commas = true;
            listed |= ++commas_in_word > 1 || !isdigit((unsigned char)c[1]);
        } else if (*c == ' ' || *c == '\t') {
            spaced = true;
            commas_in_word = 0;
        }
    }
    if (commas && (listed || !spaced)) {
        return ",";
    }
    return SPACES;
}

Status cells_split(char *line, Cells *cells)
{
    const char *separators = find_separators(line);
    cells->count = 0;
    cells->has_point = cells->has_comma = false;

    for (int index = 0; line; index++) {
        char *cell = line + strspn(line, SPACES);
        char *rest = *cell == '"' ? text_unquote(cell) : cell;
        if (!rest) {
            return bad_input("a quote is never closed");
        }
        char *end = rest;
        while (*end && !strchr(separators, *end) && !ends_row(end)) {
            end++;
        }
        if (rest != cell && rest + strspn(rest, SPACES) < end) {
            return bad_input("text follows a closing quote");
        }
        line = *end && *end != '#' ? end + 1 : NULL;
        *end = '\0';

        cell = text_trim(cell);
        if (index < CELL_LIMIT) {
            cells->text[index] = cell;
            cells->count = *cell ? index + 1 : cells->count;
        } else if (*cell) {
            return bad_input("more than %d columns", CELL_LIMIT);
        }
    }
    return OK;
}

static bool parse_cell(const char *text, double *value)
{
    const char *comma = strchr(text, ',');
    if (!comma) {
        return parse_real(text, value);
    }
    char pointed[128];
    if (snprintf(pointed, sizeof pointed, "%s", text) >= (int)sizeof pointed) {
        return false;
    }
    pointed[comma - text] = '.';
    return parse_real(pointed, value);
}

bool cells_is_number(const Cells *cells, int index)
{
    double value;
    return parse_cell(cells->text[index], &value);
}

Status cells_number(Cells *cells, int index, double *value)
{
    const char *text = cells->text[index];
    if (!*text) {
        return bad_input("column %d is empty", index + 1);
    }
    if (!parse_cell(text, value)) {
        return bad_input("column %d: '%.60s' is not a number", index + 1, text);
    }
    cells->has_point |= strchr(text, '.') != NULL;
    cells->has_comma |= strchr(text, ',') != NULL;
    if (cells->has_point && cells->has_comma) {
        return bad_input("column %d: the row mixes decimal points and commas; write numbers "
                         "without thousands separators",
                         index + 1);
    }
    return OK;
}
