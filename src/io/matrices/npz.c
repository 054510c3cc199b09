/* Reads what scipy.sparse.save_npz writes: the members format.npy, shape.npy and data.npy, and the
 * indices of that format. */
#include "io/matrices/npz_member.h"

static const char FORMAT[] = "format.npy";
static const char COORDINATES[] = "coords.npy";

typedef struct {
    const char *name;
    SparseLayout layout;
    bool by_columns;
    const char *major;
    const char *minor;
    int data_dimensions;
} ScipyFormat;

static const ScipyFormat SCIPY_FORMATS[] = {
    {"csr", SPARSE_COMPRESSED, false, "indptr.npy", "indices.npy", 1},
    {"csc", SPARSE_COMPRESSED, true, "indptr.npy", "indices.npy", 1},
    {"bsr", SPARSE_COMPRESSED, false, "indptr.npy", "indices.npy", 3},
    {"coo", SPARSE_COORDINATES, false, "row.npy", "col.npy", 1},
    {"dia", SPARSE_DIAGONALS, false, "offsets.npy", NULL, 2},
};

static Status refuse_unmarked(Archive *archive)
{
    if (archive_has(archive, "indptr.npy")) {
        return bad_input("has no format.npy to say whether it is CSR or CSC; write it with "
                         "scipy.sparse.save_npz");
    }
    return bad_input("is a zip archive without a sparse matrix, such as numpy.savez writes; save "
                     "a dense matrix with numpy.save, or a sparse one with scipy.sparse.save_npz");
}

static Status find_format(const NpzFile *npz, const ScipyFormat **format)
{
    ShortText name;
    TRY(world_agree(npz->world,
                    archive_has(npz->archive, FORMAT) ? OK : refuse_unmarked(npz->archive)));
    TRY(npz_read_text(npz, FORMAT, &name));
    for (int f = 0; f < COUNT_OF(SCIPY_FORMATS); f++) {
        if (strcmp(name.text, SCIPY_FORMATS[f].name) == 0) {
            *format = &SCIPY_FORMATS[f];
            return OK;
        }
    }
    return bad_input("has the format '%s'; slabwise reads csr, csc, bsr, coo and dia", name.text);
}

/* SciPy stores a vector as one row, which is the one column of ours. */
static Status describe_shape(const NpzFile *npz, const ScipyFormat *format, MatrixFile *file)
{
    int dimensions;
    int64_t sides[2] = {0, 1};
    TRY(npz_read_shape(npz, "shape.npy", &dimensions, sides));
    file->rows = sides[0];
    file->columns = sides[1];
    file->is_vector = dimensions == 1;
    file->by_columns = format->by_columns || file->is_vector;
    if (file->is_vector && (format->by_columns || format->data_dimensions > 1)) {
        return bad_input("has one dimension, which the format %s cannot have", format->name);
    }
    return OK;
}

static Status describe_array(const NpzFile *npz, const char *name, int dimensions,
                             SparseArray array, NpzMatrix *matrix, NpyHeader *header)
{
    TRY(npz_read_header(npz, name, header));
    if (header->dimensions != dimensions) {
        return bad_input("%s: has %d dimensions, not %d", name, header->dimensions, dimensions);
    }
    if (array != ARRAY_VALUES && !strchr("iu", header->type.kind)) {
        return bad_input("%s: holds indices that are not integers", name);
    }
    int64_t length = (int64_t)(npy_header_total_bytes(header) - (double)header->start);
    matrix->arrays.shapes[array] = (ArrayShape){name, length / header->type.width};
    matrix->starts[array] = header->start;
    matrix->types[array] = header->type;
    return OK;
}

/* The first dimension counts blocks or diagonals, and the others are those of one. */
static Status describe_values(const NpzFile *npz, int dimensions, NpzMatrix *matrix)
{
    NpyHeader header;
    TRY(describe_array(npz, "data.npy", dimensions, ARRAY_VALUES, matrix, &header));
    matrix->arrays.block_rows = dimensions == 3 ? header.sides[1] : 1;
    matrix->arrays.block_columns = dimensions == 3 ? header.sides[2] : header.sides[1];
    matrix->arrays.is_fortran = header.by_columns;
    return OK;
}

/* This member has a row of indices for each dimension. */
static Status describe_coordinates(const NpzFile *npz, bool is_vector, NpzMatrix *matrix)
{
    NpyHeader header;
    TRY(describe_array(npz, COORDINATES, 2, ARRAY_MINOR, matrix, &header));
    if (header.sides[0] != (is_vector ? 1 : 2) || header.by_columns) {
        return bad_input("%s: is not one row for each dimension, in C order", COORDINATES);
    }
    if (!is_vector) {
        ArrayShape *shapes = matrix->arrays.shapes;
        shapes[ARRAY_MAJOR] = shapes[ARRAY_MINOR] = (ArrayShape){COORDINATES, header.sides[1]};
        matrix->types[ARRAY_MAJOR] = header.type;
        matrix->starts[ARRAY_MAJOR] = header.start;
        matrix->starts[ARRAY_MINOR] += header.sides[1] * header.type.width;
    }
    return OK;
}

static Status describe_indices(const NpzFile *npz, const ScipyFormat *format, MatrixFile *file)
{
    if (format->layout == SPARSE_COORDINATES && archive_has(npz->archive, COORDINATES)) {
        return describe_coordinates(npz, file->is_vector, file->state);
    }
    NpyHeader header;
    TRY(describe_array(npz, format->major, 1, ARRAY_MAJOR, file->state, &header));
    return format->minor ? describe_array(npz, format->minor, 1, ARRAY_MINOR, file->state, &header)
                         : OK;
}

static Status describe(const NpzFile *npz, MatrixFile *file)
{
    const ScipyFormat *format;
    TRY(find_format(npz, &format));
    NpzMatrix *matrix = file->state;
    *matrix = (NpzMatrix){.arrays = {.reader = &NPZ_ARRAY_READER, .layout = format->layout},
                          .archive_bytes = npz->bytes};
    TRY(describe_shape(npz, format, file));
    TRY(describe_values(npz, format->data_dimensions, matrix));
    file->is_single = number_type_is_single(matrix->types[ARRAY_VALUES]);
    return describe_indices(npz, format, file);
}

static Status open_archive(MatrixFile *file, NpzFile *npz)
{
    TRY(host_allocate(1, sizeof(NpzMatrix), &file->state));
    TRY(path_input_bytes(file->path, &npz->bytes));
    return status_at(archive_open(file->path, &npz->archive), "%s", file->path);
}

static Status open_npz(World *world, MatrixFile *file)
{
    file->format_name = "npz";
    NpzFile npz = {.world = world};
    Status status = world_agree(world, open_archive(file, &npz));
    status = status ? status : status_at(describe(&npz, file), "%s", file->path);
    archive_close(npz.archive);
    return status ? status : sparse_arrays_open(world, file);
}

const MatrixFormat NPZ_FORMAT = {.recognise = archive_recognise, .open = open_npz};
