#include "io/matrices/sparse_entries.h"

#include "io/matrices/sparse_lines.h"

#include <inttypes.h>

typedef struct {
    const MatrixFile *file;
    const SparseArrays *arrays;
    const MatrixScan *scan;
    Window window; /* the scan's, with lines for rows */
    Window extent;
    Range share; /* of the indices; of diagonals, of the values */
    ArrayCursor cursors[SPARSE_ARRAYS];
} Reading;

static Status offer(Reading *reading, int64_t line, int64_t place, int64_t value_at)
{
    if (!range_holds(reading->window.rows, line) || !range_holds(reading->window.columns, place)) {
        return OK;
    }
    double value;
    TRY(array_cursor_real(&reading->cursors[ARRAY_VALUES], value_at, &value));
    bool turns = reading->file->by_columns;
    MatrixRun run = {turns ? place : line, turns ? line : place, 1, false, &value};
    return reading->scan->visit(reading->scan->context, run);
}

static Status read_index(Reading *reading, SparseArray array, int64_t at, int64_t *index)
{
    ArrayCursor *cursor = &reading->cursors[array];
    Range valid = array == ARRAY_MAJOR ? reading->extent.rows : reading->extent.columns;
    TRY(array_cursor_integer(cursor, at, index));
    if (!range_holds(valid, *index)) {
        return bad_input("an index is out of range: element %" PRId64 " of %s is %" PRId64
                         ", not one of 0 to %" PRId64,
                         at + 1, cursor->shape.name, *index, valid.count - 1);
    }
    return OK;
}

/* In Fortran's order a block's values lie far apart, so each takes its own pass over the blocks. */
static Status visit_block(Reading *reading, int64_t line, int64_t at, int64_t pass)
{
    const SparseArrays *arrays = reading->arrays;
    int64_t rows = arrays->block_rows;
    int64_t columns = arrays->block_columns;
    int64_t place;
    TRY(read_index(reading, ARRAY_MINOR, at, &place));
    if (arrays->is_fortran) {
        return offer(reading, line * rows + pass % rows, place * columns + pass / rows,
                     pass * arrays->shapes[ARRAY_MINOR].length + at);
    }
    if (arrays->mirrored_blocks &&
        place / arrays->mirrored_blocks > line / arrays->mirrored_blocks) {
        TRY(offer(reading, place, line, at));
    }
    for (int64_t i = 0; i < rows; i++) {
        for (int64_t j = 0; j < columns; j++) {
            TRY(offer(reading, line * rows + i, place * columns + j,
                      (at * rows + i) * columns + j));
        }
    }
    return OK;
}

static Status pass_over_lines(Reading *reading, int64_t pass)
{
    const SparseArrays *arrays = reading->arrays;
    int64_t first = arrays->mirrored_blocks ? 0 : reading->window.rows.first / arrays->block_rows;
    int64_t end = size_divide_up(range_end(reading->window.rows), arrays->block_rows);
    LineStart next = sparse_lines_find(reading->file, first, reading->share.first);
    for (; next.line < end && next.start < range_end(reading->share); next.line++) {
        int64_t length;
        TRY(sparse_lines_length(arrays, &reading->cursors[ARRAY_MAJOR], next.line, &length));
        Range own = range_overlap((Range){next.start, length}, reading->share);
        for (int64_t at = own.first; next.line >= first && at < range_end(own); at++) {
            TRY(visit_block(reading, next.line, at, pass));
        }
        next.start += length;
    }
    return OK;
}

static Status visit_compressed(Reading *reading)
{
    const SparseArrays *arrays = reading->arrays;
    int64_t passes = arrays->is_fortran ? arrays->block_rows * arrays->block_columns : 1;
    for (int64_t pass = 0; pass < passes; pass++) {
        TRY(pass_over_lines(reading, pass));
    }
    return OK;
}

/* A vector has no major array. */
static Status visit_coordinates(Reading *reading)
{
    bool has_lines = reading->arrays->shapes[ARRAY_MAJOR].name != NULL;
    for (int64_t at = reading->share.first; at < range_end(reading->share); at++) {
        int64_t line = 0;
        int64_t place;
        TRY(has_lines ? read_index(reading, ARRAY_MAJOR, at, &line) : OK);
        TRY(read_index(reading, ARRAY_MINOR, at, &place));
        TRY(offer(reading, line, place, at));
    }
    return OK;
}

/* What a diagonal holds outside the matrix is padding. */
static Status visit_diagonals(Reading *reading)
{
    const SparseArrays *arrays = reading->arrays;
    int64_t count = arrays->shapes[ARRAY_MAJOR].length;
    int64_t length = arrays->block_columns;
    for (int64_t at = reading->share.first; at < range_end(reading->share); at++) {
        int64_t diagonal = arrays->is_fortran ? at % count : at / length;
        int64_t column = arrays->is_fortran ? at / count : at % length;
        int64_t offset;
        TRY(array_cursor_integer(&reading->cursors[ARRAY_MAJOR], diagonal, &offset));
        TRY(offset > -reading->file->rows ? offer(reading, column - offset, column, at) : OK);
    }
    return OK;
}

static Status visit_share(Reading *reading)
{
    for (SparseArray array = 0; array < SPARSE_ARRAYS; array++) {
        TRY(array_cursor_open(reading->file, array, &reading->cursors[array]));
    }
    if (reading->share.count == 0) {
        return OK;
    }
    SparseLayout layout = reading->arrays->layout;
    return layout == SPARSE_COMPRESSED    ? visit_compressed(reading)
           : layout == SPARSE_COORDINATES ? visit_coordinates(reading)
                                          : visit_diagonals(reading);
}

static Status read_share(const World *world, const MatrixFile *file, const MatrixScan *scan,
                         Range share)
{
    Reading reading = {.file = file,
                       .arrays = file->state,
                       .scan = scan,
                       .window = sparse_arrays_oriented(file, scan->window),
                       .extent = sparse_arrays_extent(file),
                       .share = share};
    Status status = visit_share(&reading);
    for (SparseArray array = 0; array < SPARSE_ARRAYS; array++) {
        status = array_cursor_close(world, &reading.cursors[array], status);
    }
    return status_at(status, "%s", file->path);
}

static Range all_stored(const SparseArrays *arrays)
{
    SparseArray array = arrays->layout == SPARSE_DIAGONALS ? ARRAY_VALUES : ARRAY_MINOR;
    return (Range){0, arrays->shapes[array].length};
}

Status sparse_entries_scan(World *world, const MatrixFile *file, const MatrixScan *scan)
{
    return read_share(world, file, scan, all_stored(file->state));
}

Status sparse_entries_deal(World *world, const MatrixFile *file, const MatrixScan *scan)
{
    Range share = range_part(all_stored(file->state), world->size, world->rank);
    return read_share(world, file, scan, share);
}
