/* Reads NumPy's .npy, versions 1 to 3: a Python dictionary, then the array's bytes. */
#include "io/byte_order.h"
#include "io/matrices/matrix_file.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>

enum { MAGIC_BYTES = 6, HEADER_LIMIT = 1 << 20 };

typedef struct {
    int64_t start; /* of the array */
    char kind;     /* f, i, u or b */
    int width;
    bool big_endian;
    bool by_columns;
} Layout;

static bool recognise(const unsigned char *head, size_t bytes)
{
    return memcmp(head, "\x93NUMPY", bytes < MAGIC_BYTES ? bytes : MAGIC_BYTES) == 0;
}

/* What follows a key and its colon; empty if there is no such key. */
static const char *value_of(const char *header, const char *key)
{
    const char *found = strstr(header, key);
    const char *colon = found ? strchr(found, ':') : NULL;
    return colon ? colon + 1 + strspn(colon + 1, " ") : "";
}

static Status parse_type(const char *text, Layout *layout)
{
    if (*text == '[') {
        return bad_input("holds records, not numbers");
    }
    if (strlen(text) < 4 || !strchr("'\"", text[0]) || !strchr("<>|=", text[1])) {
        return bad_input("the header is damaged: it has no 'descr'");
    }
    layout->big_endian = text[1] == '>' || (text[1] == '=' && BYTE_ORDER == BIG_ENDIAN);
    layout->kind = text[2];
    if (layout->kind == 'c') {
        return matrix_file_complex();
    }
    long width = strtol(text + 3, NULL, 10);
    bool has_width = width == 2 || width == 4 || width == 8 || (width == 1 && layout->kind != 'f');
    if (!has_width || !strchr("fiub", layout->kind)) {
        return bad_input("holds the type %.*s; slabwise reads floats of 2, 4 or 8 bytes, and "
                         "integers",
                         (int)size_min(20, (int64_t)strcspn(text, ",}")), text);
    }
    layout->width = (int)width;
    return OK;
}

static Status parse_shape(const char *text, MatrixFile *file)
{
    int64_t sides[2] = {1, 1};
    int dimensions = 0;
    bool is_whole = *text++ == '(';
    while (is_whole && *(text += strspn(text, " ,L")) != ')') {
        char *end;
        int64_t side = strtoll(text, &end, 10);
        is_whole = end != text && side >= 0;
        sides[dimensions++ > 0] = side;
        text = end;
    }
    if (!is_whole) {
        return bad_input("the header is damaged: it has no 'shape'");
    }
    if (dimensions > 2) {
        return bad_input("has %d dimensions; a matrix has two, and a vector one", dimensions);
    }
    file->rows = sides[0];
    file->columns = sides[1];
    file->is_vector = dimensions < 2;
    return OK;
}

static Status parse_header(const char *header, MatrixFile *file, Layout *layout)
{
    TRY(parse_type(value_of(header, "descr"), layout));
    TRY(parse_shape(value_of(header, "shape"), file));
    const char *order = value_of(header, "fortran_order");
    if (strncmp(order, "True", 4) != 0 && strncmp(order, "False", 5) != 0) {
        return bad_input("the header is damaged: it has no 'fortran_order'");
    }
    layout->by_columns = *order == 'T';
    file->is_single = layout->kind == 'f' && layout->width <= 4;
    return OK;
}

static Status read_header(FILE *stream, int64_t bytes, MatrixFile *file, Layout *layout)
{
    unsigned char opening[12] = {0};
    size_t got = fread(opening, 1, sizeof opening, stream);
    int version = opening[MAGIC_BYTES];
    int64_t before = version == 1 ? 10 : 12;
    int64_t length = (int64_t)decode_integer(opening + 8, (int)before - 8, false);
    layout->start = before + length;
    if (got == sizeof opening && (version < 1 || version > 3)) {
        return bad_input("has .npy version %d; slabwise reads 1 to 3", version);
    }
    if (got < sizeof opening || layout->start > bytes) {
        return bad_input("is truncated: it ends in its header, at byte %" PRId64, bytes);
    }
    if (length > HEADER_LIMIT) {
        return bad_input("the header is longer than the limit of 1 MiB");
    }

    char *header;
    TRY(ALLOCATE(header, length + 1));
    bool read = fseeko(stream, before, SEEK_SET) == 0 &&
                fread(header, 1, (size_t)length, stream) == (size_t)length;
    Status status = read ? parse_header(header, file, layout) : failure("cannot read its header");
    free(header);
    return status;
}

static Status check_size(const MatrixFile *file, const Layout *layout, int64_t bytes)
{
    double needed =
        (double)layout->start + (double)file->rows * (double)file->columns * layout->width;
    if (needed != (double)bytes) {
        return bad_input("%s: it has %" PRId64 " bytes, and %" PRId64 "x%" PRId64
                         " entries take %.0f",
                         needed > (double)bytes ? "is truncated" : "has more than one array", bytes,
                         file->rows, file->columns, needed);
    }
    return OK;
}

static Status open_npy(World *world, MatrixFile *file)
{
    (void)world;
    file->format_name = "npy";
    TRY(host_allocate(1, sizeof(Layout), &file->state));
    FILE *stream;
    int64_t bytes;
    TRY(path_open_input(file->path, &stream, &bytes));
    Status status = read_header(stream, bytes, file, file->state);
    fclose(stream);
    return status_at(status ? status : check_size(file, file->state, bytes), "%s", file->path);
}

static double decode_half(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023);
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                  : exponent     ? ldexp(fraction + 1024, exponent - 25)
                                 : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

/* Eight bytes can be read at `bytes`, whatever the width. */
static double decode(const Layout *layout, const unsigned char *bytes)
{
    uint64_t bits;
    memcpy(&bits, bytes, sizeof bits);
    int unused = 64 - 8 * layout->width;
    uint64_t leading = layout->big_endian ? be64toh(bits) : le64toh(bits) << unused;
    bits = leading >> unused;
    if (layout->kind != 'f') {
        return layout->kind == 'i' ? (double)((int64_t)leading >> unused) : (double)bits;
    }
    if (layout->width != 4) {
        return layout->width == 8 ? double_of_bits((int64_t)bits) : decode_half(bits);
    }
    float value;
    memcpy(&value, &(uint32_t){(uint32_t)bits}, sizeof value);
    return value;
}

typedef struct {
    FILE *stream;
    int64_t offset;
    unsigned char *bytes;
    double *values;
} Reading;

/* A line is a row, or in Fortran's order a column. */
static Status read_line(const MatrixFile *file, Reading *reading, int64_t line, Range part)
{
    const Layout *layout = file->state;
    int64_t length = layout->by_columns ? file->rows : file->columns;
    int64_t offset = layout->start + (line * length + part.first) * layout->width;
    if ((offset != reading->offset && fseeko(reading->stream, offset, SEEK_SET) != 0) ||
        fread(reading->bytes, (size_t)layout->width, (size_t)part.count, reading->stream) !=
            (size_t)part.count) {
        return feof(reading->stream) ? bad_input("the file shrank while it was read")
                                     : path_failure("its entries", "be read");
    }
    reading->offset = offset + part.count * layout->width;
    for (int64_t i = 0; i < part.count; i++) {
        reading->values[i] = decode(layout, reading->bytes + i * layout->width);
    }
    return OK;
}

static Status read_window(const MatrixFile *file, const MatrixScan *scan, Reading *reading)
{
    bool by_columns = ((const Layout *)file->state)->by_columns;
    Window lines = by_columns ? window_turned(scan->window) : scan->window;
    int64_t most = size_min(lines.columns.count, MATRIX_PIECE);
    TRY(host_allocate(most + 1, sizeof(uint64_t), &reading->bytes));
    TRY(ALLOCATE(reading->values, most));
    for (Window piece = {0}; window_next_piece(lines, most, &piece);) {
        TRY(read_line(file, reading, piece.rows.first, piece.columns));
        Window at = by_columns ? window_turned(piece) : piece;
        TRY(scan->visit(scan->context,
                        (MatrixRun){at.rows.first, at.columns.first, piece.columns.count,
                                    by_columns, reading->values}));
    }
    return OK;
}

static Status scan_npy(World *world, const MatrixFile *file, const MatrixScan *scan)
{
    (void)world;
    Reading reading = {0};
    int64_t bytes;
    TRY(path_open_input(file->path, &reading.stream, &bytes));
    Status status = read_window(file, scan, &reading);
    fclose(reading.stream);
    free(reading.bytes);
    free(reading.values);
    return status_at(status, "%s", file->path);
}

const MatrixFormat NPY_FORMAT = {recognise, open_npy, scan_npy, NULL, NULL};
