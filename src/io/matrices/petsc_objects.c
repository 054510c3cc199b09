#include "io/matrices/petsc_objects.h"

#include "io/byte_order.h"

#include <inttypes.h>
#include <stdlib.h>

enum { VEC_CLASS_ID = 1211214, MAT_CLASS_ID = 1211216, IS_CLASS_ID = 1211218, DENSE_MARK = -1 };

static bool is_class_id(int64_t number)
{
    return number == VEC_CLASS_ID || number == MAT_CLASS_ID || number == IS_CLASS_ID;
}

static bool starts_with_class_id(const unsigned char *head, size_t bytes, int width)
{
    return bytes >= (size_t)width && is_class_id((int64_t)decode_integer(head, width, true));
}

bool petsc_recognise(const unsigned char *head, size_t bytes)
{
    return starts_with_class_id(head, bytes, 4) || starts_with_class_id(head, bytes, 8);
}

/* The file, as it reads with one pair of widths. */
typedef struct {
    RawFile *raw;
    PetscContents contents;
    int64_t offset;
    int64_t class_ids; /* that were found where they should be */
    Status status;
} Attempt;

static Status read_integers(Attempt *attempt, int count, int64_t *numbers)
{
    NumberType type = {'i', attempt->contents.integer_width, true};
    Range bytes = {attempt->offset, count * type.width};
    if (range_end(bytes) > attempt->raw->bytes) {
        return bad_input("is truncated: it ends in a header, at byte %" PRId64,
                         attempt->raw->bytes);
    }
    TRY(raw_file_read(attempt->raw, bytes, numbers));
    numbers_to_integers(type, numbers, count);
    attempt->offset = range_end(bytes);
    return OK;
}

static Status read_header(Attempt *attempt, PetscObject *object)
{
    int64_t at = attempt->offset;
    int64_t class_id = 0;
    int64_t sizes[3] = {0, 1, 0};
    TRY(read_integers(attempt, 1, &class_id));
    if (!is_class_id(class_id)) {
        return bad_input("is damaged, or holds another class than Mat, Vec and IS at byte %" PRId64,
                         at);
    }
    attempt->class_ids++;
    TRY(read_integers(attempt, class_id == MAT_CLASS_ID ? 3 : 1, sizes));
    if (sizes[0] < 0 || sizes[1] < 0 || sizes[2] < DENSE_MARK) {
        return bad_input("is damaged: the header at byte %" PRId64 " has a negative size", at);
    }
    PetscKind kind = class_id == IS_CLASS_ID    ? PETSC_IS
                     : class_id == VEC_CLASS_ID ? PETSC_VEC
                     : sizes[2] == DENSE_MARK   ? PETSC_DENSE_MAT
                                                : PETSC_MAT;
    *object = (PetscObject){kind, sizes[0], sizes[1], sizes[2], attempt->offset};
    return OK;
}

static double body_bytes(const PetscContents *contents, PetscObject object)
{
    double rows = (double)object.rows;
    double nonzeros = (double)object.nonzeros;
    if (object.kind == PETSC_MAT) {
        return (rows + nonzeros) * contents->integer_width + nonzeros * contents->scalar_width;
    }
    return rows * (double)object.columns *
           (object.kind == PETSC_IS ? contents->integer_width : contents->scalar_width);
}

static Status add_object(Attempt *attempt)
{
    PetscContents *contents = &attempt->contents;
    PetscObject object = {0};
    TRY(read_header(attempt, &object));
    double end = (double)object.start + body_bytes(contents, object);
    if (end > (double)attempt->raw->bytes) {
        return bad_input("is truncated: it has %" PRId64 " bytes, and object %" PRId64
                         " would end at byte %.0f",
                         attempt->raw->bytes, contents->count + 1, end);
    }
    TRY(RESERVE(contents->objects, contents->capacity, contents->count + 1));
    contents->objects[contents->count++] = object;
    attempt->offset = (int64_t)end;
    return OK;
}

static Attempt try_widths(RawFile *raw, int integer_width, int scalar_width)
{
    Attempt attempt = {.raw = raw,
                       .contents = {.integer_width = integer_width, .scalar_width = scalar_width}};
    while (!attempt.status && attempt.offset < raw->bytes) {
        attempt.status = add_object(&attempt);
    }
    return attempt;
}

/* A size may fit by chance, but hardly a class id. */
static bool is_likelier(const Attempt *a, const Attempt *b)
{
    return a->class_ids != b->class_ids ? a->class_ids > b->class_ids : !a->status && b->status;
}

Status petsc_list_objects(RawFile *raw, PetscContents *contents)
{
    static const int OTHER_SCALAR_WIDTHS[] = {4, 16, 32};
    unsigned char head[4];
    TRY(raw_file_read(raw, (Range){0, sizeof head}, head));
    int integer_width = starts_with_class_id(head, sizeof head, 4) ? 4 : 8;
    Attempt best = try_widths(raw, integer_width, 8);
    for (int w = 0; w < COUNT_OF(OTHER_SCALAR_WIDTHS); w++) {
        Attempt other = try_widths(raw, integer_width, OTHER_SCALAR_WIDTHS[w]);
        bool wins = is_likelier(&other, &best);
        Attempt loser = wins ? best : other;
        best = wins ? other : best;
        status_free(loser.status);
        free(loser.contents.objects);
    }
    *contents = best.contents;
    TRY(best.status);
    return contents->scalar_width <= 8
               ? OK
               : bad_input("holds complex numbers, or reals of quadruple precision; slabwise takes "
                           "real matrices of floats or doubles");
}
