#include "io/checkpoint.h"

#include "base/path.h"
#include "io/h5_output.h"
#include "io/seal.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { FORMAT_VERSION = 1, TEXT_LIMIT = 1 << 16, PIECE_VALUES = 1 << 20 };

static const char GROUP[] = "Slabwise";

static hid_t type_of(ValueType type)
{
    return type == VALUE_REAL       ? H5T_NATIVE_DOUBLE
           : type == VALUE_UNSIGNED ? H5T_NATIVE_UINT64
                                    : H5T_NATIVE_INT64;
}

static H5Table table_of(const Array *array)
{
    H5Table table = {.rows = array->total, .columns = array->columns, .type = type_of(array->type)};
    snprintf(table.name, sizeof table.name, "/%s", array->name);
    return table;
}

/* Parts add up modulo 2^64, however the rows are cut. */
static uint64_t hash_rows(Range rows, int columns, const void *data)
{
    size_t bytes = (size_t)columns * VALUE_BYTES;
    uint64_t sum = 0;
    for (int64_t i = 0; i < rows.count; i++) {
        sum += XXH64((const char *)data + (size_t)i * bytes, bytes, (uint64_t)(rows.first + i));
    }
    return sum;
}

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

typedef struct {
    const CheckpointContents *contents;
    uint64_t checksums[ARRAY_LIMIT];
} Summed;

static void fill(H5File *file, const void *argument)
{
    const Summed *summed = argument;
    const CheckpointContents *contents = summed->contents;
    h5_create_group(file, GROUP);
    h5_write_version(file, FORMAT_VERSION);
    for (int v = 0; v < contents->value_count; v++) {
        const Field *field = contents->values[v].field;
        const char *bytes = contents->values[v].bytes;
        if (field->type == VALUE_TEXT) {
            const char *text;
            memcpy(&text, bytes, sizeof text);
            h5_write_text(file, GROUP, field->name, text);
        } else {
            h5_write_attribute(file, GROUP, field->name, type_of(field->type),
                               field->count > 1 ? field->count : 0, bytes);
        }
    }
    for (int a = 0; a < contents->array_count; a++) {
        const Array *array = &contents->arrays[a];
        H5Table table = table_of(array);
        h5_write_table(file, &table, table.type, array->rows, array->data);
        h5_write_attribute(file, table.name, "Checksum", H5T_NATIVE_UINT64, 0,
                           &summed->checksums[a]);
    }
}

static Status check_finite(const Array *array)
{
    const double *values = array->data;
    for (int64_t i = 0; array->type == VALUE_REAL && i < array->rows.count * array->columns; i++) {
        if (!isfinite(values[i])) {
            return failure("the state is no longer finite (%s, row %" PRId64 "), so no checkpoint "
                           "was written",
                           array->name, array->rows.first + i / array->columns + 1);
        }
    }
    return OK;
}

Status checkpoint_write(World *world, const char *path, const char *previous,
                        const CheckpointContents *contents)
{
    Summed summed = {.contents = contents};
    H5Output output = {path, previous, true, fill, &summed};
    Status status = OK;
    for (int a = 0; a < contents->array_count; a++) {
        const Array *array = &contents->arrays[a];
        status = status ? status : check_finite(array);
        summed.checksums[a] = hash_rows(array->rows, array->columns, array->data);
    }
    TRY(world_agree(world, status));
    TRY(world_reduce(world, (int64_t *)summed.checksums, ARRAY_LIMIT, REDUCE_SUM));
    return h5_output(world, &output);
}

struct Checkpoint {
    Path path;
    H5File file;
    bool is_open;
};

static Status take_error(Checkpoint *checkpoint)
{
    Status status = checkpoint->file.status;
    checkpoint->file.status = OK;
    return status_at(status, "%s", checkpoint->path);
}

static Status open_file(Checkpoint *checkpoint)
{
    TRY(status_at(h5_open(H5_READING, checkpoint->path, &checkpoint->file), "%s",
                  checkpoint->path));
    checkpoint->is_open = true;
    TRY(status_at(h5_check_version(&checkpoint->file, FORMAT_VERSION), "%s", checkpoint->path));
    return take_error(checkpoint);
}

/* Leaves this rank's part of the checksum, and the stored one. */
static Status hash_share(const World *world, Checkpoint *checkpoint, const H5Table *table,
                         uint64_t *sum, uint64_t *stored)
{
    H5File *file = &checkpoint->file;
    Range share = range_part((Range){0, table->rows}, world->size, world->rank);
    int64_t piece_rows = size_min(share.count, size_divide_up(PIECE_VALUES, table->columns));
    uint64_t *piece;
    TRY(ALLOCATE(piece, piece_rows * table->columns));
    for (int64_t first = share.first; first < range_end(share); first += piece_rows) {
        Range rows = range_overlap(share, (Range){first, piece_rows});
        h5_read_table(file, table, rows, piece);
        *sum += hash_rows(rows, table->columns, piece);
    }
    free(piece);
    h5_read_attribute(file, table->name, "Checksum", H5T_NATIVE_UINT64, 1, stored);
    return take_error(checkpoint);
}

static Status check_arrays(World *world, Checkpoint *checkpoint)
{
    H5Table table;
    for (int index = 0;; index++) {
        bool found = h5_table_at(&checkpoint->file, index, &table);
        TRY(world_agree(world, take_error(checkpoint)));
        if (!found) {
            return OK;
        }
        uint64_t sum = 0;
        uint64_t stored = 0;
        TRY(world_agree(world, hash_share(world, checkpoint, &table, &sum, &stored)));
        TRY(world_reduce(world, (int64_t *)&sum, 1, REDUCE_SUM));
        if (sum != stored) {
            return world_agree(world, bad_input("%s: is damaged: %s does not match its checksum",
                                                checkpoint->path, table.name));
        }
    }
}

Status checkpoint_open(World *world, const char *path, Checkpoint **checkpoint, bool *damaged)
{
    *damaged = false;
    TRY(ALLOCATE(*checkpoint, 1));
    TRY(path_format((*checkpoint)->path, "%s", path));
    Status status = seal_check(world, path);
    if (!status) {
        TRY(world_agree(world, open_file(*checkpoint)));
        status = check_arrays(world, *checkpoint);
    }
    *damaged = status && status->code == EXIT_BAD_INPUT;
    return status;
}

void checkpoint_close(Checkpoint *checkpoint)
{
    if (checkpoint && checkpoint->is_open) {
        status_free(h5_close(&checkpoint->file)); /* each read was checked */
    }
    free(checkpoint);
}

const char *checkpoint_path(const Checkpoint *checkpoint)
{
    return checkpoint->path;
}

Status checkpoint_read_fields(Checkpoint *checkpoint, const Field *fields, void *record)
{
    for (const Field *field = fields; field->name; field++) {
        void *member = (char *)record + field->offset;
        if (field->type == VALUE_TEXT) {
            TRY(host_allocate(TEXT_LIMIT, 1, member));
            h5_read_text(&checkpoint->file, GROUP, field->name, *(char **)member, TEXT_LIMIT);
        } else {
            h5_read_attribute(&checkpoint->file, GROUP, field->name, type_of(field->type),
                              field->count, member);
        }
    }
    return take_error(checkpoint);
}

Status checkpoint_read_array(Checkpoint *checkpoint, Array array)
{
    H5Table table = table_of(&array);
    h5_read_table(&checkpoint->file, &table, array.rows, array.data);
    return take_error(checkpoint);
}
