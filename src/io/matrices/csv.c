/* Reads a dense matrix from a text table, one row on each line. */
#include "io/matrices/csv_heading.h"
#include "io/matrices/matrix_file.h"
#include "io/text/index.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { TELLING_BYTES = 512 };

typedef struct {
    TextIndex index;
    CsvHeading heading;
} Table;

static bool recognise(const unsigned char *head, size_t bytes)
{
    return text_recognise(head, (size_t)size_min((int64_t)bytes, TELLING_BYTES));
}

static Status find_first_row(Log *log, MatrixFile *file, TextReader *reader)
{
    TRY(host_allocate(1, sizeof(Table), &file->state));
    TRY(csv_open_text(file->path, reader));
    CsvHeading *heading = &((Table *)file->state)->heading;
    TRY(csv_heading_read(reader, &file->table, heading));
    const Dialect *dialect = &heading->table.dialect;
    bool is_named_market =
        path_has_extension(file->path, ".mtx") || path_has_extension(file->path, ".mtx.gz");
    if (is_named_market && dialect->width <= 3 &&
        (dialect->separator == BLANKS || dialect->separator == '\t')) {
        return bad_input("%s: lacks Matrix Market's banner, such as '%%%%MatrixMarket matrix "
                         "coordinate real general'; add it, or if these are the rows of a dense "
                         "matrix, rename the file",
                         file->path);
    }
    if (heading->last_line > 0) {
        log_note(log, "%s: skipping the heading, up to line %" PRId64, file->path,
                 heading->last_line);
    }
    if (heading->label_columns > 0) {
        log_note(log, "%s: skipping the rows' labels, up to column %d", file->path,
                 heading->label_columns);
    }
    return OK;
}

/* Spreadsheets leave lines of separators below a table. Anywhere else, one may be missing values.
 */
static Status check_rows(const MatrixFile *file, const Table *table)
{
    LineCounts hollow = table->index.empty[LINE_HOLLOW];
    if (hollow.lines > 0 && (hollow.rows < file->rows || table->heading.table.dialect.width == 1)) {
        return status_at(csv_heading_hollow(), "%s: line %" PRId64, file->path, hollow.lines);
    }
    LineCounts blank = table->index.empty[LINE_BLANK];
    if (blank.lines > 0 && blank.rows < file->rows && table->heading.blanks_are_cells) {
        return status_at(csv_heading_hollow(), "%s: line %" PRId64, file->path, blank.lines);
    }
    if (table->heading.stated_rows > 0 && table->heading.stated_rows != file->rows) {
        return bad_input("%s: has %" PRId64 " rows, but its heading states %" PRId64
                         "; it is truncated, or holds several matrices",
                         file->path, file->rows, table->heading.stated_rows);
    }
    return OK;
}

static Status open_csv(World *world, MatrixFile *file)
{
    TextReader reader = {0};
    Status status = world_agree(world, find_first_row(&world->log, file, &reader));
    Table *table = file->state;
    if (!status) {
        status = text_index_make(world, &reader, &table->heading.table.dialect, (CommentCheck){0},
                                 &table->index);
    }
    text_close(&reader);
    TRY(status);
    file->format_name = "csv";
    file->rows = table->index.rows;
    file->columns = table->heading.table.dialect.width - table->heading.label_columns;
    return check_rows(file, table);
}

typedef struct {
    const CsvHeading *heading;
    const MatrixScan *scan;
    double *values;
} Reading;

static bool is_complex(const char *cell)
{
    const char *unit = strpbrk(cell, "ij");
    return unit && unit > cell && isdigit((unsigned char)unit[-1]) &&
           (strchr(")", unit[1]) || strcmp(unit, "im") == 0);
}

static Status read_cell(void *context, const CellWalk *walk)
{
    const Reading *reading = context;
    Status status = cells_number(walk, &reading->values[walk->taken - 1]);
    if (status && is_complex(walk->cell)) {
        status_free(status);
        return matrix_file_complex();
    }
    return status;
}

/* Every cell of the row is checked, so that a refusal does not depend on the ranks' columns. */
static Status read_row(void *context, int64_t row, const char *line)
{
    Reading *reading = context;
    const char *header = reading->heading->header;
    if (*header && strncmp(line, header, sizeof reading->heading->header - 1) == 0) {
        return bad_input("repeats the header, as where tables were joined; delete the line");
    }
    TRY(text_table_read_row(&reading->heading->table, line, read_cell, reading));
    Range own = reading->scan->window.columns;
    const double *values = reading->values + reading->heading->label_columns + own.first;
    return reading->scan->visit(reading->scan->context,
                                (MatrixRun){row, own.first, own.count, false, values});
}

static Status scan_csv(World *world, const MatrixFile *file, const MatrixScan *scan)
{
    const Table *table = file->state;
    Reading reading = {.heading = &table->heading, .scan = scan};
    TRY(world_agree(world, ALLOCATE(reading.values, table->heading.table.dialect.width)));
    TextReader reader;
    Status status = csv_open_text(file->path, &reader);
    if (!status) {
        status = text_index_read(&table->index, &reader, scan->window.rows, read_row, &reading);
    }
    text_close(&reader);
    free(reading.values);
    return status;
}

static void close_csv(MatrixFile *file)
{
    text_index_free(&((Table *)file->state)->index);
}

const MatrixFormat CSV_FORMAT = {recognise, open_csv, scan_csv, close_csv, NULL};
