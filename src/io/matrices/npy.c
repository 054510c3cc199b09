/* Reads NumPy's .npy: a header, then the array's bytes. */
#include "io/matrices/npy_header.h"
#include "io/matrices/raw_file.h"

#include <inttypes.h>

static bool recognise(const unsigned char *head, size_t bytes)
{
    return memcmp(head, NPY_MAGIC, bytes < NPY_MAGIC_BYTES ? bytes : NPY_MAGIC_BYTES) == 0;
}

static Status check_size(const NpyHeader *header, int64_t bytes)
{
    double needed = npy_header_total_bytes(header);
    if (needed != (double)bytes) {
        return bad_input("%s: it has %" PRId64 " bytes, and %" PRId64 "x%" PRId64
                         " entries take %.0f",
                         needed > (double)bytes ? "is truncated" : "has more than one array", bytes,
                         header->sides[0], header->sides[1], needed);
    }
    return OK;
}

static Status describe(RawFile *raw, MatrixFile *file)
{
    NpyHeader header;
    TRY(npy_header_read((NpySource){raw_file_read, raw, raw->bytes}, &header));
    if (header.dimensions > 2) {
        return matrix_file_dimensions(header.dimensions);
    }
    file->rows = header.sides[0];
    file->columns = header.sides[1];
    file->is_vector = header.dimensions < 2;
    file->is_single = number_type_is_single(header.type);
    *(RawMatrix *)file->state = (RawMatrix){header.start, header.type, header.by_columns};
    return check_size(&header, raw->bytes);
}

static Status open_npy(World *world, MatrixFile *file)
{
    (void)world;
    file->format_name = "npy";
    TRY(host_allocate(1, sizeof(RawMatrix), &file->state));
    RawFile raw;
    TRY(raw_file_open(file->path, &raw));
    Status status = describe(&raw, file);
    fclose(raw.stream);
    return status_at(status, "%s", file->path);
}

const MatrixFormat NPY_FORMAT = {recognise, open_npy, raw_matrix_scan, NULL, NULL};
