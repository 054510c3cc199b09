#include "base/host.h"
#include "io/checkpoint/checkpoint_layout.h"
#include "io/hdf5/h5_output.h"

#include <inttypes.h>

Status checkpoint_add_fields(CheckpointContents *contents, const Field *fields, const void *record)
{
    for (const Field *field = fields; field->name; field++) {
        if (contents->value_count == FIELD_LIMIT || field->count > FIELD_VALUE_LIMIT) {
            return failure("a checkpoint has no room for the value %s", field->name);
        }
        contents->values[contents->value_count].field = field;
        memcpy(contents->values[contents->value_count++].bytes,
               (const char *)record + field->offset, (size_t)field->count * VALUE_BYTES);
    }
    return OK;
}

Status checkpoint_add_array(CheckpointContents *contents, Array array)
{
    if (contents->array_count == ARRAY_LIMIT) {
        return failure("a checkpoint has no room for the array %s", array.name);
    }
    contents->arrays[contents->array_count++] = array;
    return OK;
}

Status checkpoint_add_matrix(CheckpointContents *contents, NamedMatrix matrix)
{
    if (contents->matrix_count == MATRIX_LIMIT) {
        return failure("a checkpoint has no room for the matrix %s", matrix.name);
    }
    contents->matrices[contents->matrix_count++] = matrix;
    return OK;
}

typedef struct {
    const CheckpointContents *contents;
    uint64_t checksums[ARRAY_LIMIT + MATRIX_LIMIT];
} Summed;

static void fill_matrices(H5File *file, const Summed *summed)
{
    const CheckpointContents *contents = summed->contents;
    if (contents->matrix_count > 0) {
        h5_create_group(file, CHECKPOINT_MATRICES);
    }
    for (int m = 0; m < contents->matrix_count; m++) {
        const MatrixBlock *block = &contents->matrices[m].block;
        H5Table table = checkpoint_matrix_table(contents->matrices[m].name, block);
        h5_write_window(file, &table, table.type, block->own, block->stride, block->data);
        h5_write_attribute(file, table.name, "Checksum", H5T_NATIVE_UINT64, 0,
                           &summed->checksums[ARRAY_LIMIT + m]);
    }
}

static void fill(H5File *file, const void *argument)
{
    const Summed *summed = argument;
    const CheckpointContents *contents = summed->contents;
    h5_create_group(file, CHECKPOINT_GROUP);
    int least = contents->matrix_count > 0 ? CHECKPOINT_WITH_MATRICES : 1;
    h5_write_version(file, (int)size_max(least, contents->version));
    for (int v = 0; v < contents->value_count; v++) {
        const Field *field = contents->values[v].field;
        const char *bytes = contents->values[v].bytes;
        if (field->type == VALUE_TEXT) {
            const char *text;
            memcpy(&text, bytes, sizeof text);
            h5_write_text(file, CHECKPOINT_GROUP, field->name, text);
        } else {
            h5_write_attribute(file, CHECKPOINT_GROUP, field->name, checkpoint_type(field->type),
                               field->count > 1 ? field->count : 0, bytes);
        }
    }
    for (int a = 0; a < contents->array_count; a++) {
        const Array *array = &contents->arrays[a];
        H5Table table = checkpoint_table(array);
        h5_write_table(file, &table, table.type, array->rows, array->data);
        h5_write_attribute(file, table.name, "Checksum", H5T_NATIVE_UINT64, 0,
                           &summed->checksums[a]);
    }
    fill_matrices(file, summed);
}

/* Of these rows, counted from the rank's first; INT64_MAX if there is none. */
static int64_t first_not_finite(const Array *array, Range rows)
{
    const double *values = array->data;
    int64_t end = array->type == VALUE_REAL ? range_end(rows) * array->columns : 0;
    for (int64_t i = rows.first * array->columns; i < end; i++) {
        if (!isfinite(values[i])) {
            return i / array->columns;
        }
    }
    return INT64_MAX;
}

static Status check_and_hash(const Array *array, int threads, uint64_t *checksum)
{
    int parts = host_threads_for(array->rows.count / 16, threads);
    uint64_t sum = 0;
    int64_t bad = INT64_MAX;
#pragma omp parallel for num_threads(parts) reduction(+ : sum) reduction(min : bad)
    for (int part = 0; part < parts; part++) {
        Range rows = range_part((Range){0, array->rows.count}, parts, part);
        const char *data = (const char *)array->data + rows.first * array->columns * VALUE_BYTES;
        bad = size_min(bad, first_not_finite(array, rows));
        sum += checkpoint_hash((Range){array->rows.first + rows.first, rows.count}, array->columns,
                               data);
    }
    *checksum = sum;
    return bad == INT64_MAX
               ? OK
               : failure("the state is no longer finite (%s, row %" PRId64 "), so no checkpoint "
                         "was written",
                         array->name, array->rows.first + bad + 1);
}

Status checkpoint_write(World *world, const char *path, const char *previous,
                        const CheckpointContents *contents)
{
    Summed summed = {.contents = contents};
    H5Output output = {path, previous, true, fill, &summed, .is_new = false};
    Status status = OK;
    for (int a = 0; a < contents->array_count; a++) {
        status = status_first(
            status, check_and_hash(&contents->arrays[a], world->threads, &summed.checksums[a]));
    }
    host_dismiss_threads();
    for (int m = 0; m < contents->matrix_count; m++) {
        summed.checksums[ARRAY_LIMIT + m] = matrix_block_checksum(&contents->matrices[m].block);
    }
    TRY(world_agree(world, status));
    TRY(world_reduce(world, (int64_t *)summed.checksums, COUNT_OF(summed.checksums), REDUCE_SUM));
    return h5_output(world, &output);
}
