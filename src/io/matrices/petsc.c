/* Reads a Mat or a Vec from a binary file of PETSc. FILE:N names the file's Nth object, and a
 * last :aij or :sbaij the type of a Mat. */
#include "io/matrices/petsc_objects.h"
#include "io/matrices/petsc_type.h"
#include "io/matrices/sparse_arrays.h"

#include <inttypes.h>
#include <stdlib.h>

/* The state of a sparse Mat. */
typedef struct {
    SparseArrays arrays;
    RawMatrix places[SPARSE_ARRAYS];
} SparseMat;

typedef struct {
    RawFile raw;
    RawMatrix place;
} OpenArray;

static Status open_array(const MatrixFile *file, SparseArray array, void *stream)
{
    OpenArray *it = stream;
    it->place = ((const SparseMat *)file->state)->places[array];
    return raw_file_open(file->path, &it->raw);
}

static Status read_array(void *stream, Range range, void *numbers)
{
    OpenArray *it = stream;
    NumberType type = it->place.type;
    Range bytes = {it->place.start + range.first * type.width, range.count * type.width};
    TRY(raw_file_read(&it->raw, bytes, numbers));
    if (type.kind == 'f') {
        numbers_to_reals(type, numbers, range.count);
    } else {
        numbers_to_integers(type, numbers, range.count);
    }
    return OK;
}

static Status close_array(void *stream, bool verifies, Status status)
{
    (void)verifies;
    fclose(((OpenArray *)stream)->raw.stream);
    return status;
}

static const ArrayReader READER = {open_array, read_array, close_array, sizeof(OpenArray)};

static Status describe_sparse(const PetscContents *contents, PetscObject mat, MatrixFile *file)
{
    NumberType integer = {'i', contents->integer_width, true};
    int64_t columns = mat.start + mat.rows * integer.width;
    int64_t values = columns + mat.nonzeros * integer.width;
    TRY(host_allocate(1, sizeof(SparseMat), &file->state));
    *(SparseMat *)file->state =
        (SparseMat){.arrays = {.reader = &READER,
                               .layout = SPARSE_COMPRESSED,
                               .shapes = {{"the rows' lengths", mat.rows},
                                          {"the column indices", mat.nonzeros},
                                          {"the values", mat.nonzeros}},
                               .has_lengths = true,
                               .block_rows = 1,
                               .block_columns = 1},
                    .places = {{.start = mat.start, .type = integer},
                               {.start = columns, .type = integer},
                               {.start = values, .type = {'f', contents->scalar_width, true}}}};
    file->is_sparse = true;
    return OK;
}

/* A Vec counts as stored by columns, so that it is read in long runs. */
static Status describe_dense(const PetscContents *contents, PetscObject object, MatrixFile *file)
{
    TRY(host_allocate(1, sizeof(RawMatrix), &file->state));
    *(RawMatrix *)file->state =
        (RawMatrix){object.start, {'f', contents->scalar_width, true}, file->is_vector};
    return OK;
}

/* The only Mat, or in a file without any the only Vec. */
static Status choose_object(const PetscContents *contents, int64_t *number)
{
    int64_t counts[2] = {0};
    int64_t last[2] = {0};
    for (int64_t o = 0; o < contents->count; o++) {
        PetscKind kind = contents->objects[o].kind;
        if (kind != PETSC_IS) {
            counts[kind == PETSC_VEC]++;
            last[kind == PETSC_VEC] = o + 1;
        }
    }
    bool takes_vec = counts[0] == 0;
    *number = last[takes_vec];
    if (counts[takes_vec] != 1) {
        return bad_input("holds %" PRId64 " Mat and %" PRId64 " Vec objects, which is not one "
                         "matrix; name one by its place in the file, as FILE:1",
                         counts[0], counts[1]);
    }
    return OK;
}

static Status find_named_object(const PetscContents *contents, const char *name, int64_t *number)
{
    if (!parse_count(name, number) || *number < 1 || *number > contents->count) {
        return bad_input("has no object %s; they are numbered from 1 to %" PRId64, name,
                         contents->count);
    }
    return contents->objects[*number - 1].kind != PETSC_IS
               ? OK
               : bad_input("object %s is an IS, not a Mat or a Vec", name);
}

static bool is_followed_by_right_hand_side(const PetscContents *contents, int64_t number)
{
    const PetscObject *object = &contents->objects[number - 1];
    return object->kind != PETSC_VEC && number < contents->count && object[1].kind == PETSC_VEC &&
           object[1].rows == object->rows;
}

static Status describe(const PetscContents *contents, MatrixFile *file)
{
    int64_t number;
    TRY(*file->dataset ? find_named_object(contents, file->dataset, &number)
                       : choose_object(contents, &number));
    PetscObject object = contents->objects[number - 1];
    file->rows = object.rows;
    file->columns = object.columns;
    file->is_vector = object.kind == PETSC_VEC;
    file->is_single = contents->scalar_width == 4;
    file->right_hand_side = is_followed_by_right_hand_side(contents, number) ? number + 1 : 0;
    return object.kind == PETSC_MAT ? describe_sparse(contents, object, file)
                                    : describe_dense(contents, object, file);
}

static Status read_description(MatrixFile *file)
{
    RawFile raw;
    PetscContents contents = {0};
    TRY(raw_file_open(file->path, &raw));
    Status status = petsc_list_objects(&raw, &contents);
    status = status ? status : describe(&contents, file);
    free(contents.objects);
    fclose(raw.stream);
    return status_at(status, "%s", file->path);
}

static Status open_petsc(World *world, MatrixFile *file)
{
    file->format_name = "petsc";
    PetscType type = petsc_type_split(file->dataset);
    TRY(world_agree(world, read_description(file)));
    log_note(&world->log, "%s: taking PETSc's scalars as real %s, by the file's size", file->path,
             file->is_single ? "floats" : "doubles");
    if (!file->is_sparse) {
        return OK;
    }
    TRY(sparse_arrays_open(world, file));
    return petsc_type_apply(world, type, file);
}

const MatrixFormat PETSC_FORMAT = {petsc_recognise, open_petsc, raw_matrix_scan, NULL, NULL};
