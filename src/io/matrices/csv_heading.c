#include "io/matrices/csv_heading.h"

#include "base/sizes.h"
#include "io/matrices/csv_labels.h"
#include "io/text/separator.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_LIMIT = 1 << 26 };

typedef struct {
    TextReader *reader;
    const TableOptions *options;
    CsvHeading *heading;
    RowShape shape;
    LineAbove above;
    int64_t hollow_line; /* the last below that line, or 0 */
    Outline row;         /* the line before which the reader stands */
    TextPlace named_row; /* the first comment that is a row if the first column holds names */
    bool has_named_row;
} Search;

Status csv_open_text(const char *path, TextReader *reader)
{
    TRY(text_open(path, reader));
    reader->line_limit = LINE_LIMIT;
    return OK;
}

Status csv_heading_hollow(void)
{
    return bad_input(
        "its cells are all empty, as in a row of missing values; fill it in or delete it");
}

static Status at_line(const Search *search, int64_t line, Status status)
{
    return status_at(status, "%s: line %" PRId64, search->reader->path, line);
}

static void note_above(Search *search, const char *text, bool is_comment)
{
    search->above =
        csv_line_above(&search->heading->table.dialect, text, search->reader->line, is_comment);
    search->hollow_line = 0;
    search->has_named_row = false;
}

/* Octave's text format lists a sparse matrix by its entries, and a diagonal one as a column. */
static Status read_octave(const char *comment, CsvHeading *heading)
{
    static const char TYPE[] = "# type: ";
    static const char ROWS[] = "# rows: ";
    static const char *const OTHERS[] = {"sparse", "diagonal", "permutation",
                                         "range",  "bool",     "int"};
    if (strncmp(comment, ROWS, strlen(ROWS)) == 0 && heading->stated_rows == 0) {
        heading->stated_rows = strtoll(comment + strlen(ROWS), NULL, 10);
    }
    for (int t = 0; t < COUNT_OF(OTHERS) && strncmp(comment, TYPE, strlen(TYPE)) == 0; t++) {
        if (strstr(comment, OTHERS[t]) &&
            (strstr(comment, " matrix") || strstr(comment, "range"))) {
            return bad_input("Octave's '%.40s' is no table of rows; save full(double(A)) with "
                             "csvwrite",
                             comment + strlen(TYPE));
        }
    }
    return OK;
}

/* numpy.savetxt makes a comment of its header. */
static Status read_comment(Search *search, const char *line, TextPlace place)
{
    const Dialect *dialect = &search->heading->table.dialect;
    Dialect named = {dialect->separator, .width = search->shape.cells, .has_names = true};
    Outline outline = cells_outline(dialect, cells_uncomment(line));
    if (cells_line_kind(&named, line) == LINE_CELLS) {
        search->named_row = search->has_named_row ? search->named_row : place;
        search->has_named_row = true;
    } else if ((search->above.line == 0 || search->above.is_comment) && outline.numbers == 0 &&
               outline.filled == search->shape.filled && outline.filled > 1) {
        note_above(search, cells_uncomment(line), true);
    }
    return text_at_line(search->reader, read_octave(line, search->heading));
}

/* A row with a slip in it is still a row, and must not pass for a title. */
static bool is_row(const Search *search, Outline outline)
{
    const LineAbove *above = &search->above;
    Outline usual = {.cells = search->shape.cells, .filled = search->shape.filled};
    bool has_header = csv_header_fits(above, usual) && !above->is_comment;
    bool has_label = outline.filled == usual.filled && outline.words == 1 &&
                     (above->line > 0 || search->heading->table.dialect.separator != BLANKS);
    return outline.opens_with_number || outline.numbers + outline.slips > outline.words ||
           (outline.numbers > 0 && (has_header || has_label));
}

/* Leaves the reader before the next line of numbers, or at the end. */
static Status pass_words(Search *search)
{
    TextReader *reader = search->reader;
    const Dialect *dialect = &search->heading->table.dialect;
    for (;;) {
        TextPlace place = text_place(reader);
        char *line;
        TRY(text_next(reader, &line));
        search->row = (Outline){0};
        if (!line) {
            return OK;
        }
        LineKind kind = cells_line_kind(dialect, line);
        if (kind == LINE_HOLLOW) {
            search->hollow_line = reader->line;
        } else if (kind == LINE_COMMENT) {
            TRY(read_comment(search, line, place));
        } else if (kind == LINE_CELLS) {
            search->row = cells_outline(dialect, line);
            if (search->row.fault) {
                return text_at_line(reader, bad_input("%s", search->row.fault));
            }
            if (is_row(search, search->row)) {
                return text_return(reader, place);
            }
            note_above(search, line, false);
        }
    }
}

static Status ask_header(const Search *search, int64_t line, Status status)
{
    search->heading->asks[QUESTION_HEADER] = true;
    return at_line(search, line, status);
}

/* Passes the next line of numbers too, if it is a header or a further level of one. */
static Status pass_numbered_line(Search *search, bool *has_passed)
{
    TextReader *reader = search->reader;
    const LineAbove *above = &search->above;
    int answer = search->options->header;
    bool has_header = *has_passed || csv_header_fits(above, search->row) ||
                      (csv_header_is_short(above, search->row) && above->outline.opens_quoted);
    *has_passed = false;
    if (search->row.cells == 0 || answer == ANSWER_NO) {
        return OK;
    }
    RowKind kind = !has_header || above->is_comment ? ROW_OF_MATRIX
                   : above->repeats                 ? ROW_BELOW_REPEATS
                                                    : ROW_BELOW_HEADER;
    Verdict verdict;
    TRY(text_numbering_judge_line(reader, &search->heading->table.dialect, kind, &verdict));
    if (verdict == VERDICT_DATA && (answer == ANSWER_AUTO || has_header)) {
        return OK;
    }
    char *line;
    TRY(text_next(reader, &line));
    if (verdict == VERDICT_IN_DOUBT && answer == ANSWER_AUTO) {
        return ask_header(search, reader->line, text_numbering_doubt());
    }
    note_above(search, line ? line : "", false);
    if (line && (answer == ANSWER_AUTO || search->above.unnamed > 0)) {
        snprintf(search->heading->header, sizeof search->heading->header, "%s", line);
    }
    search->above.is_sure = *has_passed = true;
    return pass_words(search);
}

/* Rows such as "3,14", which are two whole numbers or one with a decimal comma. */
typedef struct {
    int64_t rows;
    int64_t excess; /* of the digits after the comma over those before, without last zeros */
    bool has_others;
} Pairs;

static void note_pair(void *context, LineKind kind, const char *line)
{
    static const char DIGITS[] = "0123456789";
    Pairs *pairs = context;
    if (kind != LINE_CELLS) {
        return;
    }
    line += strspn(line, " -");
    int64_t before = (int64_t)strspn(line, DIGITS);
    const char *fraction = line + before + (line[before] == ',');
    int64_t after = (int64_t)strspn(fraction, DIGITS);
    pairs->has_others |= after == 0 || fraction[after];
    while (after > 1 && fraction[after - 1] == '0') {
        after--;
    }
    pairs->rows++;
    pairs->excess += after - before;
}

/* Below a single word, "1,5" is one number if that is a header, and two if it is a title. With no
 * such word it is two, unless the second ones are mostly the longer, as fractions are. */
static Status resolve_lone_comma(Search *search)
{
    enum { TELLING_DIGITS = 3 };
    Dialect *dialect = &search->heading->table.dialect;
    const LineAbove *above = &search->above;
    if (dialect->separator != ',' || search->row.cells != 2 ||
        csv_header_fits(above, search->row)) {
        return OK;
    }
    Pairs pairs = {0};
    TRY(text_table_sample(search->reader, dialect, note_pair, &pairs));
    if (pairs.has_others) {
        return OK;
    }
    if (above->is_one_word && !above->is_comment) {
        if (search->options->header == ANSWER_YES) {
            dialect->separator = ';';
            search->row.cells = search->row.filled = 1;
        }
        return search->options->header != ANSWER_AUTO
                   ? OK
                   : ask_header(
                         search, above->line,
                         bad_input("may be a title above two columns, or the header of one with "
                                   "decimal commas; give --header no or --header yes"));
    }
    if (pairs.excess < TELLING_DIGITS || 4 * pairs.excess < 3 * pairs.rows ||
        search->options->row_labels != ANSWER_AUTO) {
        return OK;
    }
    search->heading->asks[QUESTION_LABELS] = true;
    return bad_input("%s: may be one column with decimal commas, or two of whole numbers; save one "
                     "with decimal points, or for two give --row-labels no",
                     search->reader->path);
}

/* Between blanks, any title has several cells. */
static Status check_above(const Search *search, bool is_header)
{
    const LineAbove *above = &search->above;
    Outline outline = above->outline;
    if (search->hollow_line > 0 && (is_header || above->line == 0 || above->is_comment)) {
        return at_line(search, search->hollow_line, csv_heading_hollow());
    }
    if (is_header && outline.numbers > 0 && outline.filled == search->row.filled &&
        !above->is_sure && search->options->header == ANSWER_AUTO) {
        return ask_header(
            search, above->line,
            bad_input("mixes numbers and words; if it is a header, give --header yes"));
    }
    if (is_header && above->ends_in_summary && search->options->header != ANSWER_YES) {
        return ask_header(search, above->line,
                          bad_input("its last column seems to sum up the others; delete it, or if "
                                    "it is data give --header yes"));
    }
    bool has_names = search->heading->table.dialect.separator != BLANKS && outline.words > 1 &&
                     outline.words + outline.empty_first == outline.cells;
    if (is_header || above->is_comment || search->options->header == ANSWER_NO ||
        !(has_names || above->is_sure)) {
        return OK;
    }
    return ask_header(search, above->line,
                      bad_input("%" PRId64 " column%s, where the row below has %" PRId64
                                "; if it is a title and no header, give --header no",
                                outline.filled, outline.filled == 1 ? "" : "s",
                                search->row.filled));
}

static Status check_for_entries(const Search *search)
{
    const LineAbove *above = &search->above;
    if (!above->names_entries || search->options->header == ANSWER_YES) {
        return OK;
    }
    Numbering rows;
    TRY(text_numbering_survey_after(search->reader, &search->heading->table.dialect,
                                    (int)above->unnamed, &rows));
    return rows.first_column.bare < rows.first_column.count
               ? OK
               : ask_header(
                     search, above->line,
                     bad_input("seems to head a list of a sparse matrix's entries; save that as "
                               "Matrix Market, or for three dense columns give --header yes"));
}

static Status resolve_columns(Search *search)
{
    CsvHeading *heading = search->heading;
    TextTable *table = &heading->table;
    const LineAbove *above = &search->above;
    TRY(check_for_entries(search));
    CsvLabels labels = {0};
    Status status = csv_count_labels(search->reader, &table->dialect, above, search->row,
                                     search->options, &labels);
    heading->asks[QUESTION_LABELS] = status && labels.is_in_doubt;
    TRY(status);
    heading->label_columns = labels.columns;
    bool fits = csv_header_fits(above, search->row);
    TRY(check_above(
        search, fits || (heading->label_columns > 0 && csv_header_is_short(above, search->row))));
    table->has_header = fits && !above->is_comment;
    table->dialect.width =
        size_max(search->row.filled, table->has_header ? above->outline.filled : 0);
    return table->dialect.width > heading->label_columns
               ? OK
               : at_line(search, search->reader->line + 1,
                         bad_input("has no numbers, but stands below a header"));
}

/* Python's csv module on Windows may put an empty line after every row. */
typedef struct {
    int64_t rows;
    int64_t spaced;
    bool follows_row;
} Spacing;

static void note_spacing(void *context, LineKind kind, const char *line)
{
    (void)line;
    Spacing *spacing = context;
    spacing->rows += kind == LINE_CELLS;
    spacing->spaced += kind == LINE_BLANK && spacing->follows_row;
    spacing->follows_row = kind == LINE_CELLS;
}

static Status complete_table(const Search *search)
{
    TextTable *table = &search->heading->table;
    for (int column = 0; column < search->heading->label_columns; column++) {
        text_table_skip_column(table, column);
    }
    if (search->heading->label_columns > 0) {
        TRY(search->has_named_row ? text_return(search->reader, search->named_row) : OK);
        TRY(text_numbering_find_names(search->reader, "", table));
    }
    if (table->dialect.width == 1) {
        Spacing spacing = {0};
        TRY(text_table_sample(search->reader, &table->dialect, note_spacing, &spacing));
        search->heading->blanks_are_cells = spacing.spaced + (spacing.rows > 3) < spacing.rows;
    }
    return text_table_complete(search->reader, table);
}

Status csv_heading_read(TextReader *reader, const TableOptions *options, CsvHeading *heading)
{
    Search search = {.reader = reader, .options = options, .heading = heading};
    TRY(text_separator_find(reader, false, &heading->table.dialect.separator, &search.shape));
    TRY(pass_words(&search));
    TRY(resolve_lone_comma(&search));
    bool has_passed = false;
    do {
        TRY(pass_numbered_line(&search, &has_passed));
    } while (has_passed);
    if (search.row.cells == 0 && search.has_named_row && search.above.line > 0) {
        search.row = (Outline){.cells = search.shape.cells, .filled = search.shape.filled};
    }
    if (search.row.cells == 0) {
        return bad_input("%s: holds no matrix: no line is a row of numbers", reader->path);
    }
    TRY(resolve_columns(&search));
    heading->last_line = search.above.is_comment ? 0 : search.above.line;
    return complete_table(&search);
}
