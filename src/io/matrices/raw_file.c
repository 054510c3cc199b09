#include "io/matrices/raw_file.h"

#include <stdlib.h>

Status raw_file_open(const char *path, RawFile *raw)
{
    *raw = (RawFile){0};
    return path_open_input(path, &raw->stream, &raw->bytes);
}

Status raw_file_read(void *raw, Range bytes, void *data)
{
    RawFile *file = raw;
    if ((bytes.first != file->offset && fseeko(file->stream, bytes.first, SEEK_SET) != 0) ||
        fread(data, 1, (size_t)bytes.count, file->stream) != (size_t)bytes.count) {
        return feof(file->stream) ? bad_input("the file shrank while it was read")
                                  : path_failure("its entries", "be read");
    }
    file->offset = range_end(bytes);
    return OK;
}

/* A line is a row, or in Fortran's order a column. */
static Status read_line(const MatrixFile *file, RawFile *raw, int64_t line, Range part,
                        double *values)
{
    const RawMatrix *matrix = file->state;
    int64_t length = matrix->by_columns ? file->rows : file->columns;
    int width = matrix->type.width;
    Range bytes = {matrix->start + (line * length + part.first) * width, part.count * width};
    TRY(raw_file_read(raw, bytes, values));
    numbers_to_reals(matrix->type, values, part.count);
    return OK;
}

static Status read_window(const MatrixFile *file, const MatrixScan *scan, RawFile *raw,
                          double **values)
{
    bool by_columns = ((const RawMatrix *)file->state)->by_columns;
    Window lines = by_columns ? window_turned(scan->window) : scan->window;
    int64_t most = size_min(lines.columns.count, MATRIX_PIECE);
    TRY(ALLOCATE(*values, most));
    for (Window piece = {0}; window_next_piece(lines, most, &piece);) {
        TRY(read_line(file, raw, piece.rows.first, piece.columns, *values));
        Window at = by_columns ? window_turned(piece) : piece;
        TRY(scan->visit(scan->context, (MatrixRun){at.rows.first, at.columns.first,
                                                   piece.columns.count, by_columns, *values}));
    }
    return OK;
}

Status raw_matrix_scan(World *world, const MatrixFile *file, const MatrixScan *scan)
{
    (void)world;
    RawFile raw;
    double *values = NULL;
    TRY(raw_file_open(file->path, &raw));
    Status status = read_window(file, scan, &raw, &values);
    fclose(raw.stream);
    free(values);
    return status_at(status, "%s", file->path);
}
