#include "sparse/multigrid/matrix.h"

#include "sparse/csr_pieces.h"

void matrix_free(DeviceMatrix *matrix)
{
    column_map_free(&matrix->columns);
    memory_release(&matrix->memory);
    *matrix = (DeviceMatrix){0};
}

Status csr_take_starts(const Setup *setup, Memory *memory, int64_t rows, DeviceCsr *csr)
{
    *csr = (DeviceCsr){.rows = rows};
    memory->runtime = setup->runtime;
    memory_take_zeroed(memory, (double)(rows + 1), sizeof(int64_t), &csr->starts);
    return setup_check(setup, memory);
}

Status csr_take_entries(const Setup *setup, Memory *memory, DeviceCsr *csr)
{
    MEMORY_TAKE(memory, csr->columns, csr->count);
    MEMORY_TAKE(memory, csr->values, csr->count);
    return setup_check(setup, memory);
}

Status csr_take_counted(const Setup *setup, Memory *memory, DeviceCsr *csr)
{
    TRY(setup_scan(setup, csr->starts, csr->rows, &csr->count));
    return csr_take_entries(setup, memory, csr);
}

/* Only the columns need a stage, as they shrink to 32 bits. */
static Status fill_pieces(const Setup *setup, Memory *scratch, const CsrMatrix *csr,
                          DeviceMatrix *matrix)
{
    int64_t *columns = NULL;
    MEMORY_TAKE(scratch, columns, csr_largest_piece(csr).entries.count);
    TRY(setup_check(setup, scratch));
    for (CsrPiece piece = csr_next_piece(csr, (CsrPiece){0}); piece.rows.count > 0;
         piece = csr_next_piece(csr, piece)) {
        piece.starts = matrix->csr.starts + piece.rows.first;
        piece.columns = columns;
        piece.values = matrix->csr.values + piece.entries.first;
        Localize job = {columns, matrix->columns.numbers,
                        matrix->csr.columns + piece.entries.first};
        TRY(csr_fill_piece(setup->runtime->compute, csr, piece));
        TRY(SETUP_RUN(setup, localize, &job, piece.entries.count));
    }
    return OK;
}

Status matrix_upload(const Setup *setup, const CsrMatrix *csr, Partition rows, DeviceMatrix *matrix)
{
    DeviceCsr *copy = &matrix->csr;
    matrix->rows = matrix->columns.partition = rows;
    TRY(column_map_plan(setup, ghost_columns_add_all(&matrix->columns.ghosts, csr),
                        &matrix->columns));
    TRY(csr_take_starts(setup, &matrix->memory, rows.own.count, copy));
    copy->count = csr->entries.count;
    TRY(csr_take_entries(setup, &matrix->memory, copy));
    Memory scratch = setup_scratch(setup);
    return setup_release(&scratch, fill_pieces(setup, &scratch, csr, matrix));
}

Status entry_list_take(const Setup *setup, Memory *memory, EntryList *list, HostEntries *host)
{
    *host = (HostEntries){0};
    list->count = setup->counter;
    TRY(setup_read(setup, setup->tally, &host->count));
    MEMORY_TAKE(memory, list->entries, host->count);
    MEMORY_TAKE_IN(memory, IN_HOST, host->entries, host->count);
    return setup_check(setup, memory);
}

Status entry_list_download(const Setup *setup, EntryList list, HostEntries host)
{
    TRY(stream_zero(setup->runtime->compute, list.count, sizeof *list.count));
    return runtime_copy(setup->runtime, host.entries, list.entries,
                        BYTES_OF(GlobalEntry, host.count));
}

static Status fill_incidence(const Setup *setup, Memory *scratch, const int64_t *column_of_row,
                             DeviceMatrix *matrix)
{
    ColumnMap *map = &matrix->columns;
    int64_t rows = matrix->rows.own.count;
    TRY(csr_take_starts(setup, &matrix->memory, rows, &matrix->csr));
    Incidence job = {column_of_row, .numbers.own = map->partition.own, .matrix = matrix->csr};
    HostEntries ghosts;
    TRY(SETUP_RUN(setup, incidence_ghosts, &job, rows));
    TRY(entry_list_take(setup, scratch, &job.ghosts, &ghosts));
    TRY(ghosts.count > 0 ? SETUP_RUN(setup, incidence_ghosts, &job, rows) : OK);
    TRY(entry_list_download(setup, job.ghosts, ghosts));
    TRY(column_map_plan(setup, column_map_add_entries(map, ghosts.entries, ghosts.count), map));

    TRY(csr_take_counted(setup, &matrix->memory, &matrix->csr));
    job.numbers = map->numbers;
    job.matrix = matrix->csr;
    return SETUP_RUN(setup, incidence_fill, &job, rows);
}

Status matrix_of_incidence(const Setup *setup, Partition rows, Partition columns,
                           const int64_t *column_of_row, DeviceMatrix *matrix)
{
    Memory scratch = setup_scratch(setup);
    matrix->rows = rows;
    matrix->columns.partition = columns;
    return setup_release(&scratch, fill_incidence(setup, &scratch, column_of_row, matrix));
}

Status matrix_export(const Setup *setup, Memory *memory, const DeviceMatrix *matrix,
                     const int32_t *rows, int64_t count, HostEntries *exported)
{
    Export job = {matrix->csr, matrix->columns.numbers, matrix->rows.own.first, .rows = rows};
    MEMORY_TAKE(memory, job.starts, count + 1);
    TRY(setup_check(setup, memory));
    TRY(SETUP_RUN(setup, export_rows, &job, count));
    TRY(setup_scan(setup, job.starts, count, &exported->count));

    MEMORY_TAKE(memory, job.entries, exported->count);
    MEMORY_TAKE_IN(memory, IN_HOST, exported->entries, exported->count);
    MEMORY_TAKE_IN(memory, IN_HOST, exported->starts, count + 1);
    TRY(setup_check(setup, memory));
    TRY(SETUP_RUN(setup, export_rows, &job, count));
    TRY(runtime_copy(setup->runtime, exported->starts, job.starts, BYTES_OF(int64_t, count + 1)));
    return runtime_copy(setup->runtime, exported->entries, job.entries,
                        BYTES_OF(GlobalEntry, exported->count));
}

static Status import(const Setup *setup, Memory *scratch, HostEntries from,
                     const ColumnNumbers *numbers, const DeviceCsr *csr)
{
    Stream *compute = setup->runtime->compute;
    DeviceCsr image = {0};
    MEMORY_TAKE_IN(scratch, IN_HOST, image.starts, csr->rows + 1);
    MEMORY_TAKE_IN(scratch, IN_HOST, image.columns, from.count);
    MEMORY_TAKE_IN(scratch, IN_HOST, image.values, from.count);
    TRY(setup_check(setup, scratch));
    for (int64_t row = 0, e = 0; row < csr->rows; row++) {
        for (; e < from.count && from.entries[e].row == row; e++) {
            image.columns[e] = local_column(numbers, from.entries[e].column);
            image.values[e] = from.entries[e].value;
        }
        image.starts[row + 1] = e;
    }
    TRY(stream_copy(compute, csr->starts, image.starts, BYTES_OF(int64_t, csr->rows + 1)));
    TRY(stream_copy(compute, csr->columns, image.columns, BYTES_OF(int32_t, from.count)));
    return stream_copy(compute, csr->values, image.values, BYTES_OF(double, from.count));
}

Status csr_import(const Setup *setup, Memory *memory, HostEntries from, int64_t rows,
                  const ColumnMap *columns, DeviceCsr *csr)
{
    ColumnNumbers numbers = column_map_on_host(columns);
    TRY(csr_take_starts(setup, memory, rows, csr));
    csr->count = from.count;
    TRY(csr_take_entries(setup, memory, csr));
    Memory scratch = setup_scratch(setup);
    return setup_release(&scratch, import(setup, &scratch, from, &numbers, csr));
}

Status entries_send(const Setup *setup, Memory *memory, const int64_t *counts, HostEntries sent,
                    HostEntries *received)
{
    AllToAll plan = {0};
    Status status = all_to_all_plan(setup->world, counts, &plan);
    *received = (HostEntries){.count = plan.receives.items};
    MEMORY_TAKE_IN(memory, IN_HOST, received->entries, received->count);
    AllToAllArray array = {&plan, sizeof(GlobalEntry), sent.entries, received->entries};
    status = status ? status : setup_check(setup, memory);
    status = status ? status : setup_swap(setup, memory, array);
    all_to_all_free(&plan);
    return status;
}

static Status replicate(const Setup *setup, Memory *scratch, DeviceMatrix *matrix)
{
    Partition whole = partition_replicated(matrix->rows.total);
    Partition shares;
    HostEntries own;
    TRY(matrix_export(setup, scratch, matrix, NULL, matrix->csr.rows, &own));
    TRY(partition_create(setup, scratch, true, own.count, &shares));
    HostEntries all = {.count = shares.total};
    MEMORY_TAKE_IN(scratch, IN_HOST, all.entries, all.count);
    TRY(setup_check(setup, scratch));
    memcpy(all.entries + shares.own.first, own.entries, (size_t)BYTES_OF(GlobalEntry, own.count));
    Status status =
        world_all_gather_v(setup->world, all.entries, sizeof(GlobalEntry), shares.offsets);
    if (status) {
        memory_abandon(scratch);
        return status;
    }
    matrix_free(matrix);
    matrix->rows = matrix->columns.partition = whole;
    TRY(column_map_plan(setup, OK, &matrix->columns));
    return csr_import(setup, &matrix->memory, all, whole.total, &matrix->columns, &matrix->csr);
}

Status matrix_replicate(const Setup *setup, DeviceMatrix *matrix)
{
    Memory scratch = setup_scratch(setup);
    return setup_release(&scratch, replicate(setup, &scratch, matrix));
}

Status matrix_replicate_columns(const Setup *setup, DeviceMatrix *matrix)
{
    Partition whole = partition_replicated(matrix->columns.partition.total);
    Renumber job = {matrix->csr.columns, matrix->columns.numbers, {.own = whole.own}};
    TRY(runtime_drain(setup->runtime, SETUP_RUN(setup, renumber, &job, matrix->csr.count)));
    column_map_free(&matrix->columns);
    matrix->columns.partition = whole;
    return column_map_plan(setup, OK, &matrix->columns);
}

Status matrix_round(const Setup *setup, DeviceMatrix *matrix)
{
    DeviceCsr *csr = &matrix->csr;
    MEMORY_TAKE(&matrix->memory, csr->singles, csr->count);
    TRY(setup_check(setup, &matrix->memory));
    TRY(runtime_drain(setup->runtime, SETUP_RUN(setup, round_values, csr, csr->count)));
    memory_release_one(&matrix->memory, csr->values);
    csr->values = NULL;
    return OK;
}
