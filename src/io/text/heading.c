#include "io/text/heading.h"

#include "base/sizes.h"
#include "io/text/numbering.h"
#include "io/text/remarks.h"
#include "io/text/separator.h"
#include "io/text/spelling.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* How surely a line is the header. To the last, each name that it has adds more. */
enum { SCORE_NONE, SCORE_COMMENT_FITS, SCORE_LINE_FITS, SCORE_NAMED };

/* A first column that counts so far is taken for labels, though the header has no cell above it. */
enum { TELLING_ROWS = 5 };

typedef struct {
    const Schema *schema;
    HeadingHints hints;
    Heading *heading;
    RowShape shape;
    int score;     /* of the heading's labels */
    bool is_final; /* they are named, and no comment */
    bool in_ecsv;  /* among the comments in which astropy lists the columns */
    Labels list;   /* of one column on each line */
    Labels trial;
    TextPlace named_row; /* the first comment that is a row if the first column holds names */
    bool has_named_row;
} Search;

static bool fits(const Search *search, const Labels *labels)
{
    return labels->count <= search->shape.cells && labels->cells >= search->shape.filled;
}

/* Words in prose are longer, and have no digits. */
static bool look_like_names(const Labels *labels)
{
    int terse = 0;
    for (const Label *label = labels->at; label < labels->at + size_min(labels->count, CELL_LIMIT);
         label++) {
        if (!isalpha((unsigned char)*label->name)) {
            return false;
        }
        terse += strlen(label->name) <= 2 || strpbrk(label->name, "_0123456789") || *label->unit;
    }
    return 2 * terse >= labels->count;
}

static bool is_sentence(const Labels *labels)
{
    for (int c = 0; c < labels->count && c < CELL_LIMIT; c++) {
        if (spelling_is_among(labels->at[c].name, WORDS("the", "and", "of", "with", "for", "in"))) {
            return true;
        }
    }
    return false;
}

static int score_of(const Search *search, const Labels *labels, bool is_comment)
{
    int named = schema_match(search->schema, labels).named;
    bool is_fit = fits(search, labels);
    if (named >= search->schema->telling && (!is_comment || is_fit || 2 * named > labels->count)) {
        return SCORE_NAMED + 2 * named + is_fit;
    }
    if (is_sentence(labels) || search->hints.header == ANSWER_NO) {
        return SCORE_NONE;
    }
    if (is_comment) {
        return is_fit && look_like_names(labels) ? SCORE_COMMENT_FITS : SCORE_NONE;
    }
    bool lacks_corner = labels->opens_quoted && labels->cells + 1 == search->shape.filled;
    bool may_be_header = 2 * labels->count > search->shape.filled;
    return may_be_header && (is_fit || lacks_corner) ? SCORE_LINE_FITS : SCORE_NONE;
}

static Dialect dialect_at(const Search *search, char separator)
{
    return (Dialect){.separator = separator, .width = search->shape.cells};
}

/* An IPAC table has bars round the cells of its header, and none in its rows. */
static const char *within_frame(const Search *search, const char *text)
{
    return text + (*text == '|' && search->heading->table.dialect.separator != '|');
}

static void adopt(Search *search, const Labels *labels, int score)
{
    search->heading->labels = *labels;
    search->score = score;
    search->has_named_row = false;
}

/* A header that a person or numpy.savetxt wrote need not have the rows' separator. */
static void consider_names(Search *search, const char *text, bool is_comment, int64_t line)
{
    const char separators[] = {search->heading->table.dialect.separator, ',', ';', '|', BLANKS};
    int least = (int)size_max(search->score, SCORE_NONE + 1);
    for (int s = 0; s < COUNT_OF(separators); s++) {
        Dialect dialect = dialect_at(search, separators[s]);
        labels_split_names(&dialect, within_frame(search, text), &search->trial);
        search->trial.line = line;
        if (separators[s] != separators[0]) {
            search->trial.cells = search->trial.count; /* a last separator opens no column */
        }
        if (is_comment) {
            text_remarks_cut_words(search->schema, search->shape.filled, &search->trial);
        }
        text_remarks_cut_bracket(search->schema, &search->trial);
        int score = score_of(search, &search->trial, is_comment);
        if (score >= least) {
            adopt(search, &search->trial, score);
            search->is_final = score >= SCORE_NAMED && !is_comment;
            least = score + 1;
        }
    }
}

static int count_units(const Labels *labels)
{
    int known = 0;
    for (int c = 0; c < labels->count && c < CELL_LIMIT; c++) {
        Unit unit;
        known += unit_parse(labels->at[c].unit, &unit) && unit.dimension != DIMENSION_NONE;
    }
    return known;
}

static void give_unit(Label *label, const Label *from)
{
    if (!*label->unit) {
        memcpy(label->unit, from->unit, sizeof label->unit);
    }
}

static void give_units(Labels *labels, const Labels *from)
{
    for (int c = 0; c < labels->count && c < from->count && c < CELL_LIMIT; c++) {
        give_unit(&labels->at[c], &from->at[c]);
    }
}

/* Between blanks, the columns without a unit have no cell in the row of units. */
static bool give_units_to_wanted(Search *search, const Labels *units)
{
    Labels *labels = &search->heading->labels;
    Match match = schema_match(search->schema, labels);
    int columns[MOST_WANTED];
    int count = 0;
    for (int c = 0; c < labels->count && c < CELL_LIMIT; c++) {
        int w = schema_wanted_in(search->schema, &match, c);
        if (w >= 0 && search->schema->wanted[w].dimension != DIMENSION_NONE) {
            columns[count++] = c;
        }
    }
    for (int u = 0; count == units->count && u < count; u++) {
        give_unit(&labels->at[columns[u]], &units->at[u]);
    }
    return count == units->count;
}

/* One word below columns of two dimensions is no unit, but a type or a mark for missing values. */
static bool holds_types(const Search *search, const Labels *line)
{
    const Schema *schema = search->schema;
    Match match = schema_match(schema, &search->heading->labels);
    for (int w = 1; w < schema->count; w++) {
        Dimension dimension = schema->wanted[w].dimension;
        if (!dimension || dimension == schema->wanted[w - 1].dimension || match.of[w] < 0 ||
            match.of[w - 1] < 0) {
            continue;
        }
        const char *word = line->at[match.of[w]].unit;
        Unit unit;
        if (strcmp(word, line->at[match.of[w - 1]].unit) == 0 && !unit_parse(word, &unit)) {
            return true;
        }
    }
    return false;
}

/* A line of as many cells below a header holds its units, even if they are unknown. A comment must
 * show that it does. */
static bool take_units(Search *search, const char *text, bool is_comment)
{
    Labels *labels = &search->heading->labels;
    Labels *units = &search->trial;
    char own = (char)(*text == '|' ? '|' : search->heading->table.dialect.separator);
    const char separators[] = {own, ',', '|', BLANKS};
    for (int s = 0; s < COUNT_OF(separators) && search->score > SCORE_NONE; s++) {
        Dialect dialect = dialect_at(search, separators[s]);
        labels_split_units(&dialect, within_frame(search, text), units);
        int known = count_units(units);
        bool is_shown = known >= 2 && (3 * known > 2 * units->count || known >= MOST_WANTED - 1);
        bool is_aligned = units->count <= labels->cells && units->cells >= labels->count;
        bool is_expected = s == 0 && !is_comment && search->score >= SCORE_NAMED &&
                           schema_match(search->schema, units).named < search->schema->telling;
        if (is_aligned && (is_shown || is_expected)) {
            if (!holds_types(search, units)) {
                give_units(labels, units);
            }
            return true;
        }
        if (is_shown && give_units_to_wanted(search, units)) {
            return true;
        }
    }
    return false;
}

static void add_to_list(Search *search, const char *text, int64_t line)
{
    int before = search->list.cells;
    if (text[0] == ' ' && isalpha((unsigned char)text[1])) {
        search->in_ecsv = strcmp(text, " datatype:") == 0;
    }
    (search->in_ecsv ? labels_add_ecsv : labels_add_numbered)(text, &search->list);
    search->list.line = search->list.cells != before ? line : search->list.line;
}

Status text_heading_add_prose(Heading *heading, const char *line)
{
    TRY(RESERVE(heading->prose, heading->prose_capacity,
                heading->prose_bytes + (int64_t)strlen(line) + 2));
    heading->prose_bytes += sprintf(heading->prose + heading->prose_bytes, "%s\n", line);
    return OK;
}

static Status read_words(Search *search, const char *line, bool is_comment, int64_t number)
{
    const char *text = is_comment ? cells_uncomment(line) : line;
    add_to_list(search, text, number);
    if (!take_units(search, text, is_comment) && !search->is_final) {
        consider_names(search, text, is_comment, number);
    }
    return text_heading_add_prose(search->heading, line);
}

/* A row with a mistyped number must be refused as a row, and not skipped as a title. */
static bool is_row(Search *search, const char *line, Outline outline)
{
    if (search->is_final) {
        return outline.numbers > 0 || outline.fault;
    }
    Dialect dialect = dialect_at(search, search->heading->table.dialect.separator);
    labels_split_names(&dialect, line, &search->trial);
    if (schema_match(search->schema, &search->trial).named >= search->schema->telling) {
        return false;
    }
    if (outline.cells != search->shape.cells) {
        return outline.numbers > 2 * outline.words || outline.numbers >= MOST_WANTED - 1;
    }
    bool may_be_units = outline.numbers == 0 && search->score >= SCORE_NAMED;
    return outline.numbers >= 3 || (outline.numbers > 0 && outline.words < 3) ||
           (outline.words == 0 && !may_be_units);
}

static Status note_comment(Search *search, const char *line, TextPlace place)
{
    Dialect named = dialect_at(search, search->heading->table.dialect.separator);
    named.has_names = true;
    if (cells_line_kind(&named, line) == LINE_COMMENT) {
        return read_words(search, line, true, place.line + 1);
    }
    search->named_row = search->has_named_row ? search->named_row : place;
    search->has_named_row = true;
    return text_heading_add_prose(search->heading, line);
}

/* Leaves the reader before the next line of numbers, or at the end. */
static Status pass_words(TextReader *reader, Search *search, Outline *row)
{
    Dialect dialect = {.separator = search->heading->table.dialect.separator};
    for (;;) {
        TextPlace place = text_place(reader);
        char *line;
        TRY(text_next(reader, &line));
        *row = (Outline){0};
        if (!line) {
            return OK;
        }
        LineKind kind = cells_line_kind(&dialect, line);
        if (kind == LINE_COMMENT) {
            TRY(note_comment(search, line, place));
        } else if (kind == LINE_CELLS) {
            *row = cells_outline(&dialect, line);
            if (is_row(search, line, *row)) {
                return text_return(reader, place);
            }
            TRY(read_words(search, line, false, reader->line));
        }
    }
}

/* Below a comment that names the columns, only what is surely no row is passed. */
static Status judge_first_line(TextReader *reader, const Search *search, Outline row,
                               Verdict *verdict)
{
    TRY(text_numbering_judge_line(reader, &search->heading->table.dialect, ROW_OF_QUANTITIES,
                                  verdict));
    if (search->hints.has_no_zero) {
        *verdict = *verdict != VERDICT_DATA && row.has_zero ? VERDICT_LABELS : VERDICT_DATA;
    } else if (search->score >= SCORE_NAMED) {
        *verdict = *verdict == VERDICT_LABELS ? VERDICT_LABELS : VERDICT_DATA;
    } else if (search->hints.header == ANSWER_YES && search->score == SCORE_NONE) {
        *verdict = VERDICT_LABELS;
    }
    return OK;
}

/* Passes the first line of numbers too, if it only numbers the columns. */
static Status pass_numbered_header(TextReader *reader, Search *search, Outline *row)
{
    if (row->cells == 0 || search->hints.header == ANSWER_NO || search->is_final ||
        search->score == SCORE_LINE_FITS) {
        return OK;
    }
    Verdict verdict;
    TRY(judge_first_line(reader, search, *row, &verdict));
    if (verdict == VERDICT_DATA) {
        return OK;
    }
    char *line;
    TRY(text_next(reader, &line));
    if (verdict == VERDICT_IN_DOUBT && search->hints.header == ANSWER_AUTO) {
        return text_at_line(reader, text_numbering_doubt());
    }
    Outline header = *row;
    TRY(pass_words(reader, search, row));
    search->heading->label_columns = header.empty_first > 0 || row->filled == header.cells + 1;
    return OK;
}

static void use_list(Search *search)
{
    Labels *labels = &search->heading->labels;
    int score = search->list.count > 1 ? score_of(search, &search->list, false) : SCORE_NONE;
    if (score > search->score) {
        *labels = search->list;
        search->score = score;
    } else if (search->list.count == labels->count) {
        give_units(labels, &search->list);
    }
}

/* R's write.table, and pandas between blanks, put no header cell above the rows' labels. A
 * header that simply lacks a name looks the same, so the first column must itself look like
 * labels. */
static bool lacks_corner(const Search *search, const Numbering *rows)
{
    const Labels *labels = &search->heading->labels;
    const Spelling *first = &rows->first_column;
    if (rows->filled != labels->cells + 1 || labels->cells >= CELL_LIMIT) {
        return false;
    }
    bool is_of_r = labels->opens_quoted && first->quoted == first->count &&
                   rows->others.quoted < rows->others.count;
    bool is_of_pandas = labels->opens_blank && search->is_final && text_numbering_counts(first) &&
                        first->first == 0;
    if (is_of_r || is_of_pandas || search->hints.width > 0) {
        return true;
    }
    Match match = schema_match(search->schema, labels);
    int w = schema_wanted_in(search->schema, &match, 0);
    bool counts =
        text_numbering_counts(first) && first->count >= (first->first == 0 ? 2 : TELLING_ROWS);
    return w >= 0 && search->schema->wanted[w].dimension != DIMENSION_NONE &&
           (counts || first->words == first->count);
}

static void add_corner(Labels *labels)
{
    memmove(labels->at + 1, labels->at, (size_t)labels->cells * sizeof *labels->at);
    labels->at[0] = (Label){0};
    labels->count++;
    labels->cells++;
}

static Status resolve_width(TextReader *reader, Search *search, Outline row)
{
    Heading *heading = search->heading;
    Labels *labels = &heading->labels;
    Dialect dialect = {heading->table.dialect.separator, .width = labels->count};
    Numbering rows;
    TRY(text_numbering_survey(reader, &dialect, &rows));
    if (labels->count > 0 && lacks_corner(search, &rows)) {
        add_corner(labels);
    }
    int64_t width = labels->count > 0
                        ? size_max(labels->count, size_min(labels->cells, rows.filled))
                    : row.cells > 0 ? row.filled
                                    : search->shape.filled;
    heading->table.dialect.width = search->hints.width > 0 ? search->hints.width : width;
    if (width > CELL_LIMIT) {
        return text_heading_at(reader, heading, bad_input("more than %d columns", CELL_LIMIT));
    }
    heading->label_columns |= labels->count > 0 && !*labels->at[0].name;
    heading->table.has_header = labels->count > 0 && search->hints.width == 0;
    if (labels->count > 0 &&
        (width != heading->table.dialect.width || labels_are_generic(labels))) {
        labels->count = 0;
    }
    labels->count = labels->count > 0 ? (int)width : 0;
    return OK;
}

static Status search_heading(TextReader *reader, Search *search, const char *what)
{
    Heading *heading = search->heading;
    TRY(RESERVE(heading->prose, heading->prose_capacity, 1));
    *heading->prose = '\0';
    TRY(text_separator_find(reader, search->hints.width == 0, &heading->table.dialect.separator,
                            &search->shape));
    Outline row;
    TRY(pass_words(reader, search, &row));
    TRY(pass_numbered_header(reader, search, &row));
    if (row.cells == 0 && !row.fault && !search->has_named_row) {
        return bad_input("%s: holds no %s: no line is a row of numbers", reader->path, what);
    }
    heading->first_line = reader->line + 1;
    if (row.fault) {
        return bad_input("%s: line %" PRId64 ": %s", reader->path, heading->first_line, row.fault);
    }
    use_list(search);
    TRY(resolve_width(reader, search, row));
    return search->has_named_row ? text_return(reader, search->named_row) : OK;
}

Status text_heading_read(TextReader *reader, const Schema *schema, HeadingHints hints,
                         const char *what, Heading *heading)
{
    Search *search = NULL;
    TRY(ALLOCATE(search, 1));
    search->schema = schema;
    search->hints = hints;
    search->heading = heading;
    Status status = search_heading(reader, search, what);
    free(search);
    return status;
}

Status text_heading_complete(TextReader *reader, const Schema *schema, const Match *match,
                             Heading *heading)
{
    TextTable *table = &heading->table;
    for (int column = 0; column < table->dialect.width; column++) {
        if (schema_wanted_in(schema, match, column) < 0) {
            text_table_skip_column(table, column);
        }
    }
    int first = schema_wanted_in(schema, match, 0);
    if (first < 0 || schema->wanted[first].dimension == DIMENSION_NONE) {
        const char *name = heading->labels.count > 0 ? heading->labels.at[0].name : "";
        TRY(text_numbering_find_names(reader, name, table));
    }
    return text_table_complete(reader, table);
}

Status text_heading_at(const TextReader *reader, const Heading *heading, Status status)
{
    return status_at(status, "%s: line %" PRId64, reader->path,
                     heading->labels.count > 0 ? heading->labels.line : heading->first_line);
}
