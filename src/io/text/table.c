#include "io/text/table.h"

#include "base/sizes.h"
#include "io/text/spelling.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { SAMPLE_ROWS = 1000, LEAST_SAMPLE_ROWS = 4, SAMPLE_BYTES = 1 << 18 };

/* A table with no fraction in this much of it is taken to have decimal points. */
enum { DECIMAL_SEARCH_BYTES = 1 << 24 };

Status text_table_sample(TextReader *reader, const Dialect *dialect, SampleVisit *visit,
                         void *context)
{
    TextPlace start = text_place(reader);
    for (int64_t rows = 0, bytes = 0;
         rows < LEAST_SAMPLE_ROWS || (rows < SAMPLE_ROWS && bytes < SAMPLE_BYTES);) {
        char *line;
        TRY(text_next(reader, &line));
        if (!line) {
            break;
        }
        LineKind kind = cells_line_kind(dialect, line);
        rows += kind == LINE_CELLS;
        bytes += kind == LINE_CELLS ? (int64_t)strlen(line) : 0;
        visit(context, kind, line);
    }
    return text_return(reader, start);
}

void text_table_skip_column(TextTable *table, int column)
{
    table->is_unused[column] = table->has_unused = true;
}

static bool may_be_thousands(const char *number)
{
    number += strspn(number, "+-");
    size_t before = strcspn(number, ",");
    return *number != '0' && before >= 1 && before <= 3 && strlen(number) == before + 4;
}

/* The mark of the first number that tells, or 0. Semicolons separate where commas are decimal. */
static char find_mark(const TextTable *table, const char *line, bool *has_doubt)
{
    for (CellWalk walk = cells_walk(&table->dialect, line); cells_next(&walk);) {
        const char *mark = strpbrk(walk.cell, ".,");
        double value;
        if (!mark || !text_table_uses(table, walk.taken - 1) || !cells_parse(walk.cell, &value)) {
            continue;
        }
        if (*mark == '.' || table->dialect.separator == ';' || !may_be_thousands(walk.cell)) {
            return *mark;
        }
        *has_doubt = true;
    }
    return 0;
}

static Status find_decimal_mark(TextReader *reader, TextTable *table)
{
    TextPlace start = text_place(reader);
    const char *signs = table->dialect.separator == ',' ? ".\"" : ".,";
    bool has_doubt = false;
    char mark = 0;
    for (char *line = ""; line && !mark && reader->offset - start.offset < DECIMAL_SEARCH_BYTES;) {
        TRY(text_next(reader, &line));
        if (line && strpbrk(line, signs) && cells_line_kind(&table->dialect, line) == LINE_CELLS) {
            mark = find_mark(table, line, &has_doubt);
        }
    }
    if (!mark && has_doubt) {
        return bad_input("%s: numbers such as \"1,234\" may have a decimal comma or a thousands "
                         "separator; save them with decimal points and no separators",
                         reader->path);
    }
    table->dialect.decimal_mark = mark == ',' ? ',' : '.';
    return text_return(reader, start);
}

static void note_cells(void *context, LineKind kind, const char *line)
{
    TextTable *table = context;
    if (kind != LINE_CELLS || table->cells > 0) {
        return;
    }
    for (CellWalk walk = cells_walk(&table->dialect, line); cells_next(&walk);) {
        table->cells = walk.taken;
        if (walk.taken == table->epoch_column) {
            memcpy(table->epoch, walk.cell, sizeof table->epoch);
        }
    }
}

Status text_table_complete(TextReader *reader, TextTable *table)
{
    TRY(text_table_sample(reader, &table->dialect, note_cells, table));
    return find_decimal_mark(reader, table);
}

/* Where all columns are used, a cell that is missing or astray shows as an empty or extra one, so
 * the last separator may come and go. */
static Status check_count(const TextTable *table, const CellWalk *walk)
{
    int64_t width = table->dialect.width;
    bool may_have_shifted = table->has_unused && walk->taken != table->cells;
    if (walk->filled <= width && walk->taken >= width && !may_have_shifted) {
        return OK;
    }
    int64_t found = walk->filled <= width ? walk->taken : walk->filled;
    return bad_input("%" PRId64 " column%s, where the %s has %" PRId64, found,
                     found == 1 ? "" : "s",
                     table->has_header && found != width ? "header" : "first row",
                     found == width ? table->cells : width);
}

bool text_table_names_summary(const char *name)
{
    return spelling_is_among(
        name, WORDS("total", "totals", "grand total", "sum", "mean", "average", "median"));
}

static bool names_summary(const TextTable *table, const char *name)
{
    return isalpha((unsigned char)*name) &&
           (text_table_names_summary(name) || (table->is_numbered && cells_is_word(name)));
}

static Status check_epoch(const TextTable *table, const CellWalk *walk)
{
    double first;
    double value;
    if (strcmp(walk->cell, table->epoch) == 0 ||
        (cells_parse(table->epoch, &first) && cells_parse(walk->cell, &value) && value == first)) {
        return OK;
    }
    return bad_input("column %d: is at '%.30s', but the first row at '%.30s'; keep the rows of one "
                     "time, or rename the column if it is none",
                     table->epoch_column, walk->cell, table->epoch);
}

Status text_table_read_row(const TextTable *table, const char *line, CellVisit *visit,
                           void *context)
{
    Status status = OK;
    CellWalk walk = cells_walk(&table->dialect, line);
    while (cells_next(&walk)) {
        if (walk.taken == 1 && names_summary(table, walk.cell)) {
            return bad_input("'%.60s' names a summary of the rows, and no row; delete the line, or "
                             "rename it if it is a row",
                             walk.cell);
        }
        if (!status && walk.taken == table->epoch_column) {
            status = check_epoch(table, &walk);
        }
        if (!status && text_table_uses(table, walk.taken - 1)) {
            status = visit(context, &walk);
        }
    }
    /* These faults are the cause of any cell in the wrong column, so they are reported first. */
    return status_first(walk.fault ? cells_check(&walk) : check_count(table, &walk), status);
}
