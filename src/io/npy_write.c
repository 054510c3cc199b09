/* Writes NumPy's .npy, version 1. Every rank writes its own entries. */
#include "io/matrix_output.h"
#include "io/replace.h"

#include <endian.h>
#include <inttypes.h>
#include <unistd.h>

enum { OPENING_BYTES = 10, HEADER_BYTES = 128 };

static Status write_header(FILE *out, const MatrixOutput *output)
{
    const MatrixBlock *block = &output->block;
    int64_t width = precision_bytes(block->precision);
    int64_t entries = block->rows * block->columns;
    char shape[48];
    char text[HEADER_BYTES];
    if (output->is_vector) {
        snprintf(shape, sizeof shape, "%" PRId64 ",", entries);
    } else {
        snprintf(shape, sizeof shape, "%" PRId64 ", %" PRId64, block->rows, block->columns);
    }
    snprintf(text, sizeof text, "{'descr': '%cf%d', 'fortran_order': False, 'shape': (%s), }",
             BYTE_ORDER == BIG_ENDIAN ? '>' : '<', (int)width, shape);
    fprintf(out, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, HEADER_BYTES - OPENING_BYTES, 0,
            HEADER_BYTES - OPENING_BYTES - 1, text);
    return ftruncate(fileno(out), HEADER_BYTES + entries * width) == 0 ? OK
                                                                       : replace_write_failure();
}

static Status write_entries(FILE *out, const MatrixOutput *output)
{
    const MatrixBlock *block = &output->block;
    Window own = block->own;
    int64_t width = precision_bytes(block->precision);
    size_t count = (size_t)own.columns.count;
    for (int64_t i = 0; count > 0 && i < own.rows.count; i++) {
        int64_t first = (own.rows.first + i) * block->columns + own.columns.first;
        bool follows = i > 0 && own.columns.count == block->columns;
        if ((!follows && fseeko(out, HEADER_BYTES + first * width, SEEK_SET) != 0) ||
            fwrite((const char *)block->data + i * block->stride * width, (size_t)width, count,
                   out) != count) {
            return replace_write_failure();
        }
    }
    return OK;
}

static Status write_part(const char *draft, const char *mode,
                         Status (*write)(FILE *out, const MatrixOutput *output),
                         const MatrixOutput *output)
{
    FILE *out = fopen(draft, mode);
    if (!out) {
        return replace_write_failure();
    }
    Status status = write(out, output);
    return status_first(status, fclose(out) == 0 ? OK : replace_write_failure());
}

static Status lay_out(const char *draft, const MatrixOutput *output)
{
    TRY(write_part(draft, "we", write_header, output));
    return replace_reserve(draft);
}

Status npy_write(World *world, const char *draft, const MatrixOutput *output)
{
    TRY(world_agree(world, world->rank == 0 ? lay_out(draft, output) : OK));
    TRY(write_part(draft, "r+e", write_entries, output));
    return path_sync(draft);
}
