#include "cli/inspect_matrix.h"

#include "io/json.h"
#include "io/matrices/matrix_file.h"

#include <inttypes.h>
#include <stdlib.h>

/* `step` is a checkpoint's, and else -1. */
static Status print_json(const MatrixFile *file, int64_t nonzeros, int64_t step)
{
    json_t *description = json_pack(
        "{ss sI sI sI ss sb}", "format", file->format_name, "rows", (json_int_t)file->rows,
        "columns", (json_int_t)file->columns, "nonzeros", (json_int_t)nonzeros, "precision",
        file->is_single ? "single" : "double", "vector", file->is_vector);
    if (*file->dataset) {
        json_object_set_new(description, "dataset", json_text(file->dataset));
    }
    if (file->right_hand_side) {
        json_object_set_new(description, "right_hand_side", json_integer(file->right_hand_side));
    }
    if (step >= 0) {
        json_object_set_new(description, "step", json_integer(step));
    }
    Status status = json_write(description, stdout);
    json_decref(description);
    return status;
}

static Status print_text(const MatrixFile *file, int64_t nonzeros, int64_t step)
{
    printf("file       ");
    log_put_text(stdout, file->path);
    if (*file->dataset) {
        printf("\ndataset    ");
        log_put_text(stdout, file->dataset);
    }
    printf("\nformat     %s\nrows       %" PRId64 "\ncolumns    %" PRId64 "%s\nnonzeros   %" PRId64
           "\nprecision  %s\n",
           file->format_name, file->rows, file->columns, file->is_vector ? " (a vector)" : "",
           nonzeros, file->is_single ? "single" : "double");
    if (file->right_hand_side) {
        printf("b          object %" PRId64 "\n", file->right_hand_side);
    }
    if (step >= 0) {
        printf("step       %" PRId64 "\nverified   the seal, and each dataset's checksum\n", step);
    }
    return OK;
}

static Status print(const World *world, MatrixFile file, int64_t nonzeros, int64_t step,
                    bool as_json)
{
    file.format_name = step >= 0 ? "slabwise-checkpoint" : file.format_name;
    return world->rank == 0 ? (as_json ? print_json : print_text)(&file, nonzeros, step) : OK;
}

static Status describe(World *world, const char *name, const TableOptions *table, int64_t step,
                       bool as_json)
{
    MatrixFile file;
    int64_t nonzeros = 0;
    Status status = matrix_file_open(world, name, table, &file);
    status = status ? status : matrix_file_count(world, &file, PRECISION_DOUBLE, &nonzeros);
    status = status ? status : print(world, file, nonzeros, step, as_json);
    matrix_file_close(&file);
    return status;
}

Status inspect_matrix(World *world, const char *name, const TableOptions *table, bool as_json)
{
    return describe(world, name, table, -1, as_json);
}

typedef struct {
    char *command;
    int64_t step;
    int64_t rows;
    int64_t nonzeros;
} Saved;

static const Field COMMON_FIELDS[] = {{"Command", VALUE_TEXT, 1, offsetof(Saved, command)},
                                      {"Step", VALUE_INTEGER, 1, offsetof(Saved, step)},
                                      {0}};
static const Field SYSTEM_FIELDS[] = {{"Rows", VALUE_INTEGER, 1, offsetof(Saved, rows)},
                                      {"Nonzeros", VALUE_INTEGER, 1, offsetof(Saved, nonzeros)},
                                      {0}};

Status inspect_matrix_checkpoint(World *world, Checkpoint *checkpoint, bool as_json)
{
    Saved saved = {0};
    Status status = checkpoint_read_fields(checkpoint, COMMON_FIELDS, &saved);
    bool is_product = !status && strcmp(saved.command, "matmul") == 0;
    free(saved.command);
    TRY(status);

    MatrixFile file = {0};
    TRY(path_format(file.path, "%s%s", checkpoint_path(checkpoint),
                    is_product ? ":" CHECKPOINT_MATRICES "/C" : ""));
    if (is_product) {
        return describe(world, file.path, &(TableOptions){0}, saved.step, as_json);
    }
    TRY(checkpoint_read_fields(checkpoint, SYSTEM_FIELDS, &saved));
    file.rows = file.columns = saved.rows;
    return print(world, file, saved.nonzeros, saved.step, as_json);
}
