#include "io/matrices/sparse_lines.h"

#include <inttypes.h>

static Status refuse_total(const SparseArrays *arrays, const char *bound, int64_t total)
{
    const ArrayShape *shapes = arrays->shapes;
    return bad_input("the counts disagree: there are %s%" PRId64 " entries by %s, but %" PRId64
                     " in %s",
                     bound, total, shapes[ARRAY_MAJOR].name, shapes[ARRAY_MINOR].length,
                     shapes[ARRAY_MINOR].name ? shapes[ARRAY_MINOR].name : "the file");
}

static Status subtract_starts(ArrayCursor *major, int64_t line, int64_t *length)
{
    int64_t start;
    int64_t end;
    TRY(array_cursor_integer(major, line, &start));
    TRY(array_cursor_integer(major, line + 1, &end));
    if (line == 0 && start != 0) {
        return bad_input("%s starts at %" PRId64 ", not at 0%s", major->shape.name, start,
                         start == 1 ? "; if the file counts from 1, subtract 1 from it and from "
                                      "the indices"
                                    : "");
    }
    if (start < 0 || end < start) {
        return bad_input("%s is not monotone from 0: element %" PRId64 " is %" PRId64
                         ", and the next is %" PRId64,
                         major->shape.name, line + 1, start, end);
    }
    *length = end - start;
    return OK;
}

Status sparse_lines_length(const SparseArrays *arrays, ArrayCursor *major, int64_t line,
                           int64_t *length)
{
    TRY(arrays->has_lengths ? array_cursor_integer(major, line, length)
                            : subtract_starts(major, line, length));
    if (*length < 0) {
        return bad_input("row %" PRId64 " has a negative length, %" PRId64, line + 1, *length);
    }
    return *length <= arrays->shapes[ARRAY_MINOR].length
               ? OK
               : refuse_total(arrays, "at least ", *length);
}

/* The sum stops growing once it is too large, so that it cannot overflow. */
static Status add_lengths(const SparseArrays *arrays, ArrayCursor *major, Range lines, int64_t *sum)
{
    for (int64_t line = lines.first; line < range_end(lines); line++) {
        int64_t length = 0;
        TRY(sparse_lines_length(arrays, major, line, &length));
        *sum += *sum <= arrays->shapes[ARRAY_MINOR].length ? length : 0;
    }
    return OK;
}

static Range lines_of_part(const MatrixFile *file, int part)
{
    const SparseArrays *arrays = file->state;
    return range_part(sparse_arrays_extent(file).rows, arrays->parts, part);
}

Status sparse_lines_index(World *world, const MatrixFile *file)
{
    SparseArrays *arrays = file->state;
    arrays->parts = world->size;
    ArrayCursor major;
    int64_t own = 0;
    Status status = array_cursor_open(file, ARRAY_MAJOR, &major);
    status = status ? status : add_lengths(arrays, &major, lines_of_part(file, world->rank), &own);
    status = array_cursor_close(world, &major, status);
    status = status ? status : ALLOCATE(arrays->part_starts, arrays->parts + 1);
    TRY(world_agree(world, status));
    TRY(world_offsets(world, own, arrays->part_starts));

    int64_t total = arrays->part_starts[arrays->parts];
    int64_t indices = arrays->shapes[ARRAY_MINOR].length;
    return total == indices  ? OK
           : total < indices ? refuse_total(arrays, "", total)
                             : refuse_total(arrays, "more than ", indices);
}

LineStart sparse_lines_find(const MatrixFile *file, int64_t line, int64_t index)
{
    const SparseArrays *arrays = file->state;
    int part = arrays->parts - 1;
    while (lines_of_part(file, part).first > line && arrays->part_starts[part] > index) {
        part--;
    }
    return (LineStart){lines_of_part(file, part).first, arrays->part_starts[part]};
}
