#include "io/matrices/h5_matrix.h"

#include "io/checkpoint/seal.h"
#include "io/hdf5/h5_input.h"
#include "io/hdf5/h5_packing.h"
#include "io/matrices/h5_sparse.h"
#include "io/matrices/sparse_arrays.h"

#include <inttypes.h>

H5Table h5_matrix_table(const char *name, const MatrixBlock *block)
{
    bool single = block->precision == PRECISION_SINGLE;
    H5Table table = {.rows = block->rows,
                     .columns = block->columns,
                     .type = single ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE,
                     .is_matrix = true};
    snprintf(table.name, sizeof table.name, "%.*s", H5_NAME_BYTES - 1, name);
    return table;
}

/* The datasets of a file, by their number of dimensions: one, two, or any other. A sparse matrix's
 * group stands for its datasets, and has two. */
typedef struct {
    const H5File *file;
    int count[3];
    char last[3][H5_NAME_BYTES];
    char list[H5_NAME_BYTES];
} Contents;

static void add_to_list(Contents *contents, const char *path)
{
    size_t used = strlen(contents->list);
    snprintf(contents->list + used, H5_NAME_BYTES - used, "%s%s", used ? ", " : "", path);
}

static void add_array(Contents *contents, const char *path, int dimensions)
{
    int kind = dimensions == 1 || dimensions == 2 ? dimensions : 0;
    contents->count[kind]++;
    snprintf(contents->last[kind], H5_NAME_BYTES, "%s", path);
    add_to_list(contents, path);
}

static void add_dataset(Contents *contents, const char *path, hid_t dataset)
{
    char group[H5_NAME_BYTES];
    snprintf(group, sizeof group, "%.*s", (int)size_max(1, path_name(path) - path - 1), path);
    H5SparsePart part = h5_sparse_part(contents->file, group, path_name(path));
    if (part == H5_SPARSE_POINTERS) {
        add_array(contents, group, 2);
    } else if (part == H5_SPARSE_NO_PART) {
        hid_t space = H5Dget_space(dataset);
        add_array(contents, path, H5Sget_simple_extent_ndims(space));
        H5Sclose(space);
    }
}

static herr_t note_dataset(hid_t root, const char *name, const H5L_info_t *link, void *contents)
{
    char path[H5_NAME_BYTES];
    snprintf(path, sizeof path, "/%s", name);
    if (link->type != H5L_TYPE_HARD) {
        add_to_list(contents, path);
        return 0;
    }
    hid_t dataset = H5Dopen2(root, name, H5P_DEFAULT);
    if (dataset >= 0) {
        add_dataset(contents, path, dataset);
        H5Dclose(dataset);
    }
    return 0;
}

static Contents list_contents(H5File *file)
{
    Contents contents = {.file = file};
    h5_checked(file, H5Lvisit(file->id, H5_INDEX_NAME, H5_ITER_INC, note_dataset, &contents),
               "its contents");
    return contents;
}

static herr_t stop_at_first(hid_t object, const char *name, const H5A_info_t *info, void *context)
{
    (void)object, (void)name, (void)info, (void)context;
    return 1;
}

Status h5_matrix_check_alone(const char *path, const char *name)
{
    H5File file;
    Status status = h5_open(H5_READING, path, &file);
    if (status) {
        status_free(status);
        return OK;
    }
    Contents contents = list_contents(&file);
    bool has_others = *contents.list && strcmp(contents.list, name) != 0;
    bool has_attributes = H5Aiterate_by_name(file.id, "/", H5_INDEX_NAME, H5_ITER_NATIVE, NULL,
                                             stop_at_first, NULL, H5P_DEFAULT) > 0;
    TRY(h5_close(&file));
    if (has_others || has_attributes) {
        return bad_input("the file holds %s, which would be lost; slabwise writes a whole file, so "
                         "choose another",
                         has_others ? contents.list : "attributes");
    }
    return OK;
}

static bool recognise(const unsigned char *head, size_t bytes)
{
    return h5_recognise(head, bytes) || seal_recognise(head, bytes);
}

static Status choose_dataset(H5File *h5, MatrixFile *file)
{
    Contents contents = list_contents(h5);
    int kind = contents.count[2] > 0 ? 2 : 1;
    if (!*contents.list) {
        return bad_input("holds no dataset");
    }
    if (*file->dataset) {
        return bad_input("has no dataset %s; it holds %s", file->dataset, contents.list);
    }
    if (contents.count[kind] != 1) {
        return bad_input("holds %s, which is not one matrix; name one, as FILE:/dataset",
                         contents.list);
    }
    return path_format(file->dataset, "%s", contents.last[kind]);
}

Status h5_matrix_describe_type(hid_t type, MatrixFile *file)
{
    H5T_class_t class = H5Tget_class(type);
    file->is_single = class == H5T_FLOAT && H5Tget_size(type) <= sizeof(float);
    if (class == H5T_COMPOUND && H5Tget_nmembers(type) == 2 &&
        H5Tget_member_class(type, 0) == H5T_FLOAT && H5Tget_member_class(type, 1) == H5T_FLOAT) {
        return matrix_file_complex();
    }
    return class == H5T_FLOAT || class == H5T_INTEGER || class == H5T_ENUM
               ? OK
               : bad_input("holds neither floats nor integers");
}

static Status describe_space(hid_t space, MatrixFile *file)
{
    hsize_t extent[H5S_MAX_RANK] = {0, 1};
    int dimensions = H5Sget_simple_extent_dims(space, extent, NULL);
    if (dimensions != 1 && dimensions != 2) {
        return matrix_file_dimensions(dimensions);
    }
    file->rows = extent[0] > INT64_MAX ? INT64_MAX : (int64_t)extent[0];
    file->columns = extent[1] > INT64_MAX ? INT64_MAX : (int64_t)extent[1];
    file->is_vector = dimensions == 1;
    return OK;
}

static Status describe_dataset(H5File *h5, MatrixFile *file)
{
    hid_t dataset = h5_checked(h5, H5Dopen2(h5->id, file->dataset, H5P_DEFAULT), file->dataset);
    hid_t type = h5_checked(h5, H5Dget_type(dataset), file->dataset);
    hid_t space = h5_checked(h5, H5Dget_space(dataset), file->dataset);
    Status status = status_first(h5_matrix_describe_type(type, file), describe_space(space, file));
    status = status_at(status ? status : h5_check_values(h5, dataset), "%s", file->dataset);
    H5Sclose(space);
    H5Tclose(type);
    H5Dclose(dataset);
    return status_first(status, h5_check_name(file->dataset));
}

/* A MatrixFile's state. */
typedef struct {
    bool is_transposed; /* the dataset's rows are the matrix's columns */
    Packing packing;
} Storage;

/* MATLAB, Octave and Julia store by columns, so HDF5 sees the transpose. Only their own kinds of
 * file show who wrote them. */
static bool is_column_major(const H5File *h5, const MatrixFile *file)
{
    Path group;
    snprintf(group, sizeof group, "%.*s.", (int)(path_name(file->dataset) - file->dataset),
             file->dataset);
    return h5_has_attribute(h5, file->dataset, "MATLAB_class") ||
           h5_has_attribute(h5, group, "OCTAVE_NEW_FORMAT") ||
           path_starts_with(file->path, "HDF5-based Julia Data Format") ||
           path_starts_with(file->path, "Julia data file");
}

static Status describe_storage(H5File *h5, MatrixFile *file)
{
    if (h5_has_attribute(h5, file->dataset, "MATLAB_empty")) {
        return bad_input("%s: is an empty array of MATLAB", file->dataset);
    }
    TRY(host_allocate(1, sizeof(Storage), &file->state));
    Storage *storage = file->state;
    storage->packing = h5_read_packing(h5, file->dataset);
    storage->is_transposed = !file->is_vector && is_column_major(h5, file);
    file->is_single &= !packing_changes_values(&storage->packing);
    if (storage->is_transposed) {
        int64_t columns = file->rows;
        file->rows = file->columns;
        file->columns = columns;
    }
    return OK;
}

static bool names_matrix(const H5File *h5, const char *name)
{
    hid_t dataset = H5Dopen2(h5->id, name, H5P_DEFAULT);
    H5Dclose(dataset);
    return dataset >= 0 || h5_sparse_is_group(h5, name);
}

static Status describe(H5File *h5, MatrixFile *file)
{
    TRY(names_matrix(h5, file->dataset) ? OK : choose_dataset(h5, file));
    if (h5_sparse_is_group(h5, file->dataset)) {
        return h5_sparse_describe(h5, file);
    }
    TRY(describe_dataset(h5, file));
    return h5->status ? OK : describe_storage(h5, file);
}

static Status read_description(MatrixFile *file)
{
    H5File h5;
    TRY(h5_open(H5_READING, file->path, &h5));
    h5_refuse(&h5, describe(&h5, file));
    return h5_close(&h5);
}

static Status open_h5(World *world, MatrixFile *file)
{
    unsigned char head[SEAL_BYTES];
    size_t bytes = sizeof head;
    TRY(world_agree(world, path_read_head(file->path, head, &bytes)));
    TRY(seal_recognise(head, bytes) ? seal_check(world, file->path) : OK);

    file->format_name = "hdf5";
    TRY(world_agree(world, status_at(read_description(file), "%s", file->path)));
    return file->is_sparse ? sparse_arrays_open(world, file) : OK;
}

typedef struct {
    const Storage *storage;
    const MatrixScan *scan;
} Scanning;

/* From the dataset's rows and columns to the matrix's. */
static MatrixRun oriented(const Storage *storage, MatrixRun run)
{
    return storage->is_transposed
               ? (MatrixRun){run.column, run.row, run.count, !run.downwards, run.values}
               : run;
}

static Status visit_piece(void *context, Window piece, void *numbers)
{
    const Scanning *scanning = context;
    const Storage *storage = scanning->storage;
    double *values = numbers;
    int64_t width = piece.columns.count;
    int64_t count = piece.rows.count * width;
    int64_t gap = packing_unpack(&storage->packing, values, count);
    if (gap < count) {
        MatrixRun at = oriented(storage, (MatrixRun){.row = piece.rows.first + gap / width,
                                                     .column = piece.columns.first + gap % width});
        return bad_input("row %" PRId64 ", column %" PRId64 " has no value: %g is its fill value "
                         "or missing value, or outside its valid range; fill in the gaps",
                         at.row + 1, at.column + 1, values[gap]);
    }
    MatrixRun run = {piece.rows.first, piece.columns.first, width == 1 ? count : width, width == 1,
                     values};
    for (; run.values < values + count; run.values += run.count, run.row++) {
        TRY(scanning->scan->visit(scanning->scan->context, oriented(storage, run)));
    }
    return OK;
}

static Status scan_h5(World *world, const MatrixFile *file, const MatrixScan *scan)
{
    (void)world;
    const Storage *storage = file->state;
    bool turns = storage->is_transposed;
    MatrixBlock stored = {PRECISION_DOUBLE, .rows = turns ? file->columns : file->rows,
                          .columns = turns ? file->rows : file->columns};
    H5Table table = h5_matrix_table(file->dataset, &stored);
    table.is_matrix = !file->is_vector;
    H5File h5;
    TRY(status_at(h5_open(H5_READING, file->path, &h5), "%s", file->path));
    h5_scan_window(&h5, &table, turns ? window_turned(scan->window) : scan->window, visit_piece,
                   &(Scanning){storage, scan});
    return status_at(h5_close(&h5), "%s", file->path);
}

const MatrixFormat H5_MATRIX_FORMAT = {recognise, open_h5, scan_h5, NULL, NULL};
