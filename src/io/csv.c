/* Reads a dense matrix from a text table, one row on each line. */
#include "base/cells.h"
#include "io/matrix_file.h"
#include "io/text_index.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum { LINE_LIMIT = 1 << 26 };

typedef struct {
    TextIndex index;
    bool has_labels; /* the first cell of each row names it */
} Table;

static bool recognise(const unsigned char *head, size_t bytes)
{
    return text_encoding(head, bytes) != TEXT_BINARY;
}

static Status open_text(const MatrixFile *file, TextReader *reader)
{
    TRY(text_open(file->path, reader));
    reader->line_limit = LINE_LIMIT;
    return OK;
}

/* One of the first lines of the file. */
typedef struct {
    int64_t line;
    int64_t cells;
    int64_t numbers; /* or what is meant for one */
    bool opens_with_number;
    bool opens_empty;
    bool counts_from_zero; /* after its first cell */
} Outline;

static bool looks_numeric(const char *cell)
{
    cell += strspn(cell, "+-.(");
    return isdigit((unsigned char)*cell) || *cell == '#';
}

static Status outline_line(char *line, Outline *outline)
{
    CellWalk walk = cells_walk(line);
    outline->counts_from_zero = true;
    for (char *cell = ""; cell;) {
        TRY(cells_next(&walk, &cell));
        if (!cell || !*cell) {
            outline->opens_empty |= cell && walk.taken == 1;
            continue;
        }
        double value;
        bool is_number = cells_parse(cell, &value);
        outline->cells = walk.taken;
        outline->numbers += is_number || looks_numeric(cell);
        outline->opens_with_number |= is_number && walk.taken == 1;
        outline->counts_from_zero &= is_number && value == (double)(walk.taken - 2);
    }
    return OK;
}

/* pandas and R leave the corner of a header empty, above the rows' labels. */
static bool heads_labels(Outline outline)
{
    return outline.opens_empty && (outline.numbers == 0 || outline.counts_from_zero);
}

/* A row with a slip in it is still a row, and must not pass for a title. */
static bool is_row(Outline above, Outline outline)
{
    return heads_labels(above) || (!heads_labels(outline) && (outline.opens_with_number ||
                                                              2 * outline.numbers > outline.cells));
}

static Status settle(Log *log, MatrixFile *file, Outline above, Outline first)
{
    Table *table = file->state;
    table->has_labels = heads_labels(above);
    file->columns = first.cells - table->has_labels;
    if (table->has_labels) {
        log_warning(log,
                    "%s: taking line %" PRId64 " for a header, and the first column for labels",
                    file->path, above.line);
    } else if (above.cells == first.cells && above.numbers > 0) {
        return bad_input("%s: line %" PRId64 ": mixes numbers and words, so it is neither a row "
                         "nor a header",
                         file->path, above.line);
    } else if (above.line > 0) {
        log_note(log, "%s: skipping the heading, up to line %" PRId64, file->path, above.line);
    }
    return OK;
}

/* Leaves the reader before the first row. */
static Status find_first_row(Log *log, MatrixFile *file, TextReader *reader)
{
    TRY(host_allocate(1, sizeof(Table), &file->state));
    TRY(open_text(file, reader));
    for (Outline above = {0};;) {
        int64_t offset = reader->offset;
        char *line;
        TRY(text_next(reader, &line));
        if (!line) {
            return bad_input("%s: holds no matrix: no line is a row of numbers", file->path);
        }
        if (cells_line_is_blank(line)) {
            continue;
        }
        Outline outline = {.line = reader->line};
        TRY(text_at_line(reader, outline_line(line, &outline)));
        if (is_row(above, outline)) {
            TRY(settle(log, file, above, outline));
            reader->line--;
            return text_seek(reader, offset);
        }
        above = outline;
    }
}

static Status open_csv(World *world, MatrixFile *file)
{
    TextReader reader = {0};
    Status status = world_agree(world, find_first_row(&world->log, file, &reader));
    Table *table = file->state;
    status = status ? status : text_index_make(world, &reader, &table->index);
    text_close(&reader);
    TRY(status);
    file->format_name = "csv";
    file->rows = table->index.rows;
    return OK;
}

typedef struct {
    const MatrixFile *file;
    const MatrixScan *scan;
    double *values;
} Reading;

static Status read_cell(CellWalk *walk, const char *cell, double *value)
{
    Status status = cells_walk_number(walk, cell, value);
    if (status && *cell && looks_numeric(cell) && strchr("ij)", cell[strlen(cell) - 1])) {
        status_free(status);
        return matrix_file_complex();
    }
    return status;
}

/* Every cell of the row is checked, so that a refusal does not depend on the ranks' columns. */
static Status read_row(void *context, int64_t row, char *line)
{
    const Reading *reading = context;
    int64_t columns = reading->file->columns;
    int64_t labels = ((const Table *)reading->file->state)->has_labels;
    int64_t found = 0;
    CellWalk walk = cells_walk(line);
    for (char *cell = ""; cell;) {
        TRY(cells_next(&walk, &cell));
        int64_t column = walk.taken - 1 - labels;
        if (cell && column >= 0 && column < columns) {
            TRY(read_cell(&walk, cell, &reading->values[column]));
        }
        found = cell && *cell ? column + 1 : found;
    }
    if (found != columns) {
        return bad_input(
            "%" PRId64 " column%s, where the first row has %" PRId64 "%s", found,
            found == 1 ? "" : "s", columns,
            found < columns && row + 1 == reading->file->rows ? "; the file may be truncated" : "");
    }
    Range own = reading->scan->window.columns;
    return reading->scan->visit(
        reading->scan->context,
        (MatrixRun){row, own.first, own.count, false, reading->values + own.first});
}

static Status scan_csv(World *world, const MatrixFile *file, const MatrixScan *scan)
{
    (void)world;
    const Table *table = file->state;
    Reading reading = {file, scan, NULL};
    TRY(ALLOCATE(reading.values, file->columns));
    TextReader reader;
    Status status = open_text(file, &reader);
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

const MatrixFormat CSV_FORMAT = {recognise, open_csv, scan_csv, close_csv};
