#include "io/matrices/npz_member.h"

#include <inttypes.h>

static NpySource source_of(Member *member)
{
    return (NpySource){member_read, member, member->bytes};
}

typedef Status Examine(Member *member, void *result);

/* The CRC of a large deflated member is checked later, when its array is read. */
static Status examine_member(const NpzFile *npz, const char *name, bool is_small, Examine *examine,
                             void *result)
{
    Member member;
    Status status = world_agree(npz->world, member_open(npz->archive, npz->bytes, name, &member));
    if (status) {
        return status_first(status_at(status, "%s", name), member_close(&member, false, OK));
    }
    status = member.is_deflated ? OK : member_verify_stored(npz->world, &member);
    status = status_at(status ? status : examine(&member, result), "%s", name);
    return world_agree(npz->world, member_close(&member, is_small, status));
}

static Status examine_header(Member *member, void *result)
{
    NpyHeader *header = result;
    TRY(npy_header_read(source_of(member), header));
    double needed = npy_header_total_bytes(header);
    if (header->dimensions <= NPY_MOST_SIDES && needed != (double)member->bytes) {
        return bad_input("is damaged: it has %" PRId64 " bytes, and its header calls for %.0f",
                         member->bytes, needed);
    }
    return OK;
}

Status npz_read_header(const NpzFile *npz, const char *name, NpyHeader *header)
{
    return examine_member(npz, name, false, examine_header, header);
}

/* Without its zeros, ASCII in UTF-32 reads as ASCII. */
static Status examine_text(Member *member, void *result)
{
    ShortText *text = result;
    char stored[sizeof text->text - 1];
    int64_t start;
    TRY(npy_header_skip(source_of(member), &start));
    int64_t count = size_min(member->bytes - start, sizeof stored);
    TRY(member_read(member, (Range){start, count}, stored));
    *text = (ShortText){0};
    for (int64_t i = 0, length = 0; i < count; i++) {
        text->text[length] = stored[i];
        length += stored[i] != 0;
    }
    return OK;
}

Status npz_read_text(const NpzFile *npz, const char *name, ShortText *text)
{
    return examine_member(npz, name, true, examine_text, text);
}

typedef struct {
    int *dimensions;
    int64_t *sides;
} Shape;

static Status examine_shape(Member *member, void *result)
{
    const Shape *shape = result;
    NpyHeader header;
    TRY(examine_header(member, &header));
    int64_t count = header.sides[0];
    if (header.dimensions != 1 || !strchr("iu", header.type.kind)) {
        return bad_input("is not a list of integers");
    }
    if (count != 1 && count != 2) {
        return matrix_file_dimensions(count);
    }
    *shape->dimensions = (int)count;
    TRY(member_read(member, (Range){header.start, count * header.type.width}, shape->sides));
    numbers_to_integers(header.type, shape->sides, count);
    return OK;
}

Status npz_read_shape(const NpzFile *npz, const char *name, int *dimensions, int64_t sides[2])
{
    return examine_member(npz, name, true, examine_shape, &(Shape){dimensions, sides});
}

typedef struct {
    const NpzMatrix *matrix;
    SparseArray array;
    Member member;
} OpenArray;

static Status close_array(void *stream, bool verifies, Status status)
{
    Member *member = &((OpenArray *)stream)->member;
    status = member_close(member, verifies, status);
    archive_close(member->archive);
    return status;
}

static Status open_array(const MatrixFile *file, SparseArray array, void *stream)
{
    OpenArray *it = stream;
    it->matrix = file->state;
    it->array = array;
    const char *name = it->matrix->arrays.shapes[array].name;
    Archive *archive;
    TRY(archive_open(file->path, &archive));
    Status status = member_open(archive, it->matrix->archive_bytes, name, &it->member);
    return status ? close_array(it, false, status_at(status, "%s", name)) : OK;
}

static Status read_array(void *stream, Range range, void *numbers)
{
    OpenArray *it = stream;
    NumberType type = it->matrix->types[it->array];
    Range bytes = {it->matrix->starts[it->array] + range.first * type.width,
                   range.count * type.width};
    TRY(status_at(member_read(&it->member, bytes, numbers), "%s", it->member.name));
    if (it->array == ARRAY_VALUES) {
        numbers_to_reals(type, numbers, range.count);
    } else {
        numbers_to_integers(type, numbers, range.count);
    }
    return OK;
}

const ArrayReader NPZ_ARRAY_READER = {open_array, read_array, close_array, sizeof(OpenArray)};
