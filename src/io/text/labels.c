#include "io/text/labels.h"

#include "io/text/scanner.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char DIGITS[] = "0123456789";

static void set_text(char kept[LABEL_BYTES], const char *text, size_t length)
{
    while (length > 0 && strchr(" _/:',", text[length - 1])) {
        length--;
    }
    snprintf(kept, LABEL_BYTES, "%.*s", (int)length, text);
}

/* Brackets that hold a column's number, or the k of P(k). */
static bool holds_no_unit(const char *bracket)
{
    size_t digits = strspn(bracket + 1, DIGITS);
    return digits > 0 ? digits <= 2 && bracket[1 + digits] && strchr(")]", bracket[1 + digits])
                      : strncmp(bracket, "(k)", 3) == 0 || strncmp(bracket, "(k,", 3) == 0;
}

/* Takes "1:k (h/Mpc)" apart, in place. Brackets with an `=`, as in "m(t=0)", are of the name. */
static void parse_label(Label *label)
{
    char text[LABEL_BYTES];
    char *start = memcpy(text, label->name, sizeof text);
    char *unit = NULL;
    for (char *c = strpbrk(text, "(["); c; c = strpbrk(c, "([")) {
        size_t inside = strcspn(c, ")]");
        if (holds_no_unit(c) && c[inside]) {
            memmove(c, c + inside + 1, strlen(c + inside));
            continue;
        }
        unit = unit || memchr(c, '=', inside) ? unit : c;
        c++;
    }
    size_t ordinal = strspn(start, DIGITS);
    start += ordinal > 0 && start[ordinal] == ':' ? ordinal + 1 : 0;
    start += strspn(start, " '");
    set_text(label->name, start, unit ? (size_t)(unit - start) : strlen(start));
    set_text(label->unit, unit ? unit : "", unit ? strlen(unit) : 0);
}

static void add_cell(Labels *labels, const char *text)
{
    if (labels->cells < CELL_LIMIT) {
        Label *label = &labels->at[labels->cells];
        snprintf(label->name, LABEL_BYTES, "%.*s", LABEL_BYTES - 1, text);
        *label->unit = '\0';
    }
    labels->cells++;
    labels->count = *text ? labels->cells : labels->count;
}

static bool has_open_bracket(const char *text)
{
    int depth = 0;
    for (; *text; text++) {
        depth += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
    }
    return depth > 0;
}

typedef bool Continues(const char *last, const char *word);

static bool continues_name(const char *last, const char *word)
{
    return has_open_bracket(last) || *word == '(' || *word == '[';
}

/* As in "km / s", "km s-1" and "1e10 Msun". */
static bool continues_unit(const char *last, const char *word)
{
    double factor;
    return has_open_bracket(last) || *word == '/' || last[strlen(last) - 1] == '/' ||
           strstr(word, "-1") || (cells_parse(last, &factor) && isalpha((unsigned char)*word));
}

/* What ends in a colon, as "Columns are:" does, introduces the names and is none. */
static const char *skip_introduction(const char *line)
{
    size_t length = strcspn(line, ":,;\t([\"");
    const char *word = line + strspn(line, " ");
    bool introduces = line[length] == ':' && line[length + 1] == ' ' &&
                      isalpha((unsigned char)*word) &&
                      (line + length - word >= (int)strlen("cols") || memchr(line, '=', length));
    return introduces ? line + length + 1 : line;
}

static void split(const Dialect *dialect, const char *line, Continues *continues, Labels *labels)
{
    labels->count = labels->cells = 0;
    labels->opens_blank = *line == ' ';
    for (CellWalk walk = cells_walk(dialect, line); cells_next(&walk);) {
        char *last = labels->cells > 0 && labels->cells <= CELL_LIMIT
                         ? labels->at[labels->cells - 1].name
                         : "";
        labels->opens_quoted = walk.taken == 1 ? walk.is_quoted : labels->opens_quoted;
        if (dialect->separator == BLANKS && !walk.is_quoted && *last &&
            continues(last, walk.cell)) {
            size_t used = strlen(last);
            snprintf(last + used, LABEL_BYTES - used, " %.*s", LABEL_BYTES, walk.cell);
        } else if (labels->cells > 0 || !strchr("([", *walk.cell) || !*walk.cell ||
                   !holds_no_unit(walk.cell)) {
            add_cell(labels, walk.cell);
        }
    }
}

void labels_split_names(const Dialect *dialect, const char *line, Labels *labels)
{
    split(dialect, skip_introduction(line), continues_name, labels);
    for (int c = 0; c < labels->cells && c < CELL_LIMIT; c++) {
        parse_label(&labels->at[c]);
    }
}

void labels_split_units(const Dialect *dialect, const char *line, Labels *labels)
{
    split(dialect, skip_introduction(line), continues_unit, labels);
    for (int c = 0; c < labels->cells && c < CELL_LIMIT; c++) {
        memcpy(labels->at[c].unit, labels->at[c].name, LABEL_BYTES);
    }
}

/* The name is the first word. A description may follow it, with a unit in brackets or after "in".
 */
static void add_described(Labels *list, const char *text)
{
    add_cell(list, text);
    Label *label = &list->at[list->cells - 1];
    parse_label(label);
    const char *in = strstr(label->name, " in ");
    Unit unit;
    if (in && !*label->unit && unit_parse(in + strlen(" in "), &unit)) {
        set_text(label->unit, in + strlen(" in "), strlen(in + strlen(" in ")));
    }
    label->name[strcspn(label->name, " \t:,")] = '\0';
}

/* What follows the number of a column, as in "Column 3: y"; NULL if the text is no such thing. */
static const char *take_number(const char *text, long *number)
{
    text += strspn(text, " \t([");
    text += strncasecmp(text, "column", 6) == 0 ? 6 : strncasecmp(text, "col", 3) == 0 ? 3 : 0;
    text += strspn(text, " .#");
    size_t digits = strspn(text, DIGITS);
    size_t gap = strspn(text + digits, " \t)]:.=-");
    *number = strtol(text, NULL, 10);
    return digits > 0 && gap > 0 && isalpha((unsigned char)text[digits + gap]) ? text + digits + gap
                                                                               : NULL;
}

long labels_split_numbered(const char *text, Labels *labels)
{
    long number;
    const char *description = take_number(text, &number);
    labels->count = labels->cells = 0;
    if (description) {
        add_described(labels, description);
    }
    return number;
}

void labels_add_numbered(const char *text, Labels *list)
{
    long number;
    const char *description = take_number(text, &number);
    if (!description) {
        return;
    }
    bool goes_on = list->cells > 0 && number - list->cells == list->first_number;
    if (!goes_on && number <= 1) {
        list->count = list->cells = 0;
        list->first_number = (int)number;
    }
    if ((goes_on || number <= 1) && list->cells < CELL_LIMIT) {
        add_described(list, description);
    }
}

/* The value of a key of YAML that opens the text or follows a comma, without quotes; else NULL. */
static const char *find_value(const char *text, const char *key)
{
    for (const char *c = text; c; c = strchr(c, ',')) {
        c += strspn(c, ", -{");
        if (strncmp(c, key, strlen(key)) == 0) {
            return c + strlen(key) + strspn(c + strlen(key), "'\"");
        }
    }
    return NULL;
}

/* Each column is an item of the first list, on one line or on several. */
void labels_add_ecsv(const char *text, Labels *list)
{
    bool is_item = strncmp(text, " - ", 3) == 0;
    const char *name = is_item ? find_value(text, "name: ") : NULL;
    if (name) {
        add_cell(list, name);
    }
    const char *unit = find_value(text, "unit: ");
    if (unit && list->cells > 0 && list->cells <= CELL_LIMIT && !*list->at[list->cells - 1].unit) {
        set_text(list->at[list->cells - 1].unit, unit, strcspn(unit, ",}'\""));
    }
}

int labels_find(const Labels *labels, const char *const *names)
{
    for (int c = 0; c < labels->count && c < CELL_LIMIT; c++) {
        for (const char *const *name = names; *name; name++) {
            if (strcmp(labels->at[c].name, *name) == 0) {
                return c + 1;
            }
        }
    }
    return 0;
}

bool labels_are_generic(const Labels *labels)
{
    const Label *last = &labels->at[labels->count - 1];
    size_t stem = strcspn(last->name, DIGITS);
    long number = strtol(last->name + stem, NULL, 10);
    for (const Label *label = last; label >= labels->at; label--, number--) {
        char expected[LABEL_BYTES + 24];
        snprintf(expected, sizeof expected, "%.*s%ld", (int)stem, last->name, number);
        if (strcmp(label->name, expected) != 0 || *label->unit) {
            return label == labels->at && !*label->name;
        }
    }
    return true;
}

const char *label_unit(const Label *label, Dimension dimension, int *stem)
{
    const char *name = label->name;
    *stem = (int)strlen(name);
    for (const char *c = name; !*label->unit && (c = strpbrk(c, "_ ./")); c++) {
        const char *suffix = c + 1 + (strncmp(c + 1, "in", 2) == 0 && c[3] == *c ? 3 : 0);
        Unit unit;
        if (dimension != DIMENSION_NONE && unit_parse(suffix, &unit) &&
            unit.dimension == dimension) {
            *stem = (int)(c - name);
            return suffix;
        }
    }
    return label->unit;
}
