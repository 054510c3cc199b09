#include "sparse/multigrid/matrix.h"

/* A counting sort by the owner of each entry's row. */
static Status send_to_owners(const Setup *setup, Memory *scratch, Partition rows,
                             HostEntries leaving, HostEntries *arrived)
{
    World *world = setup->world;
    HostEntries sorted = {.count = leaving.count};
    int64_t *counts = NULL;
    int64_t *places = NULL;
    MEMORY_TAKE_IN(scratch, IN_HOST, counts, world->size);
    MEMORY_TAKE_IN(scratch, IN_HOST, places, world->size);
    MEMORY_TAKE_IN(scratch, IN_HOST, sorted.entries, sorted.count);
    TRY(setup_check(setup, scratch));
    for (int64_t e = 0; e < leaving.count; e++) {
        counts[partition_owner(world, rows, leaving.entries[e].row)]++;
    }
    for (int rank = 1; rank < world->size; rank++) {
        places[rank] = places[rank - 1] + counts[rank - 1];
    }
    for (int64_t e = 0; e < leaving.count; e++) {
        int owner = partition_owner(world, rows, leaving.entries[e].row);
        sorted.entries[places[owner]++] = leaving.entries[e];
    }
    return entries_send(setup, scratch, counts, sorted, arrived);
}

static Status swap_ghost_entries(const Setup *setup, Memory *scratch, Partition rows,
                                 Transpose *job, HostEntries *arrived)
{
    HostEntries leaving;
    TRY(SETUP_RUN(setup, transpose_leaving, job, job->matrix.rows));
    TRY(entry_list_take(setup, scratch, &job->leaving, &leaving));
    TRY(SETUP_RUN(setup, transpose_leaving, job, job->matrix.rows));
    TRY(entry_list_download(setup, job->leaving, leaving));
    TRY(send_to_owners(setup, scratch, rows, leaving, arrived));
    MEMORY_TAKE(scratch, job->arrived, arrived->count);
    TRY(setup_check(setup, scratch));
    return stream_copy(setup->runtime->compute, job->arrived, arrived->entries,
                       BYTES_OF(GlobalEntry, arrived->count));
}

static Status transpose(const Setup *setup, Memory *scratch, Transpose job, DeviceMatrix *result)
{
    ColumnMap *map = &result->columns;
    DeviceCsr *csr = &result->csr;
    HostEntries arrived = {0};
    TRY(result->rows.offsets ? swap_ghost_entries(setup, scratch, result->rows, &job, &arrived)
                             : OK);
    TRY(column_map_plan(setup, column_map_add_entries(map, arrived.entries, arrived.count), map));
    TRY(csr_take_starts(setup, &result->memory, result->rows.own.count, csr));
    job.result_numbers = map->numbers;
    job.cursors = csr->starts;
    TRY(SETUP_RUN(setup, transpose, &job, job.matrix.rows + arrived.count));

    TRY(csr_take_counted(setup, &result->memory, csr));
    MEMORY_TAKE(scratch, job.cursors, csr->rows);
    TRY(setup_check(setup, scratch));
    TRY(stream_copy(setup->runtime->compute, job.cursors, csr->starts,
                    BYTES_OF(int64_t, csr->rows)));
    job.result = *csr;
    TRY(SETUP_RUN(setup, transpose, &job, job.matrix.rows + arrived.count));
    return SETUP_RUN(setup, sort_rows, csr, csr->rows);
}

Status matrix_transpose(const Setup *setup, const DeviceMatrix *matrix, DeviceMatrix *transposed)
{
    Memory scratch = setup_scratch(setup);
    Transpose job = {matrix->csr, matrix->columns.numbers, .first_row = matrix->rows.own.first};
    transposed->rows = matrix->columns.partition;
    transposed->columns.partition = matrix->rows;
    return setup_release(&scratch, transpose(setup, &scratch, job, transposed));
}
