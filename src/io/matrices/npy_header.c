#include "io/matrices/npy_header.h"

#include "io/byte_order.h"
#include "io/matrices/matrix_file.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>

enum { LEAST_BYTES = 12, HEADER_LIMIT = 1 << 20 };

/* What follows a key and its colon; empty if there is no such key. */
static const char *value_of(const char *header, const char *key)
{
    const char *found = strstr(header, key);
    const char *colon = found ? strchr(found, ':') : NULL;
    return colon ? colon + 1 + strspn(colon + 1, " ") : "";
}

static Status parse_type(const char *text, NumberType *type)
{
    if (*text == '[') {
        return bad_input("holds records, not numbers");
    }
    if (strlen(text) < 4 || !strchr("'\"", text[0]) || !strchr("<>|=", text[1])) {
        return bad_input("the header is damaged: it has no 'descr'");
    }
    type->big_endian = text[1] == '>' || (text[1] == '=' && BYTE_ORDER == BIG_ENDIAN);
    type->kind = text[2];
    if (type->kind == 'c') {
        return matrix_file_complex();
    }
    long width = strtol(text + 3, NULL, 10);
    bool has_width = width == 2 || width == 4 || width == 8 || (width == 1 && type->kind != 'f');
    if (!has_width || !strchr("fiub", type->kind)) {
        return bad_input("holds the type %.*s; slabwise reads floats of 2, 4 or 8 bytes, and "
                         "integers",
                         (int)size_min(20, (int64_t)strcspn(text, ",}")), text);
    }
    type->width = (int)width;
    return OK;
}

static Status parse_shape(const char *text, NpyHeader *header)
{
    bool is_whole = *text++ == '(';
    while (is_whole && *(text += strspn(text, " ,L")) != ')') {
        char *end;
        int64_t side = strtoll(text, &end, 10);
        is_whole = end != text && side >= 0;
        if (header->dimensions < NPY_MOST_SIDES) {
            header->sides[header->dimensions] = side;
        }
        header->dimensions++;
        text = end;
    }
    return is_whole ? OK : bad_input("the header is damaged: it has no 'shape'");
}

static Status parse_dictionary(const char *text, NpyHeader *header)
{
    TRY(parse_type(value_of(text, "descr"), &header->type));
    TRY(parse_shape(value_of(text, "shape"), header));
    const char *order = value_of(text, "fortran_order");
    if (strncmp(order, "True", 4) != 0 && strncmp(order, "False", 5) != 0) {
        return bad_input("the header is damaged: it has no 'fortran_order'");
    }
    header->by_columns = *order == 'T';
    return OK;
}

static Status check_end(NpySource source, int64_t end)
{
    return end <= source.bytes
               ? OK
               : bad_input("is truncated: it ends in its header, at byte %" PRId64, source.bytes);
}

/* The magic string, two bytes of the version and the dictionary's length come before it. */
static Status find_dictionary(NpySource source, Range *dictionary)
{
    unsigned char opening[LEAST_BYTES];
    TRY(check_end(source, LEAST_BYTES));
    TRY(source.read(source.context, (Range){0, 8}, opening));
    int version = opening[NPY_MAGIC_BYTES];
    if (memcmp(opening, NPY_MAGIC, NPY_MAGIC_BYTES) != 0) {
        return bad_input("is not an array of NumPy");
    }
    if (version < 1 || version > 3) {
        return bad_input("has .npy version %d; slabwise reads 1 to 3", version);
    }
    int width = version == 1 ? 2 : 4;
    TRY(source.read(source.context, (Range){8, width}, opening + 8));
    *dictionary = (Range){8 + width, (int64_t)decode_integer(opening + 8, width, false)};
    TRY(check_end(source, range_end(*dictionary)));
    return dictionary->count <= HEADER_LIMIT
               ? OK
               : bad_input("the header is longer than the limit of 1 MiB");
}

Status npy_header_read(NpySource source, NpyHeader *header)
{
    Range dictionary = {0};
    char *text;
    TRY(find_dictionary(source, &dictionary));
    TRY(ALLOCATE(text, dictionary.count + 1));
    *header = (NpyHeader){.start = range_end(dictionary), .sides = {1, 1, 1}};
    Status status = source.read(source.context, dictionary, text);
    status = status ? status : parse_dictionary(text, header);
    free(text);
    return status;
}

Status npy_header_skip(NpySource source, int64_t *start)
{
    Range dictionary = {0};
    TRY(find_dictionary(source, &dictionary));
    *start = range_end(dictionary);
    return OK;
}

double npy_header_total_bytes(const NpyHeader *header)
{
    double bytes = header->type.width;
    for (int d = 0; d < NPY_MOST_SIDES; d++) {
        bytes *= (double)header->sides[d];
    }
    return (double)header->start + bytes;
}
