#include "io/matrices/csr_file.h"

#include "sparse/assembly.h"

#include <stdlib.h>

static Status add_run(void *assembly, MatrixRun run)
{
    for (int64_t i = 0; i < run.count;
         i++, run.row += run.downwards, run.column += !run.downwards) {
        TRY(assembly_add(assembly, (MatrixEntry){run.row, run.column, run.values[i]}));
    }
    return OK;
}

Status csr_read(World *world, const MatrixFile *file, bool fills, CsrMatrix *csr)
{
    Assembly assembly;
    Status status = assembly_begin(world, csr, file->listed, fills, &assembly);
    status = status ? status : matrix_file_deal(world, file, add_run, &assembly);
    status = status ? status : assembly_finish(world, &assembly, file->path);
    assembly_free(&assembly);
    return status;
}

static const char INPUT_ROWS[] = "InputRows";

typedef struct {
    Array each[4];
    int count;
} Arrays;

static Arrays arrays_of(const CsrMatrix *csr, int64_t *lengths, bool is_reordered)
{
    return (Arrays){
        {
            {"RowLengths", VALUE_INTEGER, 1, csr->row_layout.elements, csr->rows, lengths, false},
            {"Columns", VALUE_INTEGER, 1, csr->nonzeros, csr->entries, csr->columns, false},
            {"Values", VALUE_REAL, 1, csr->nonzeros, csr->entries, csr->values, false},
            {INPUT_ROWS, VALUE_INTEGER, 1, csr->row_layout.elements, csr->rows, csr->input_rows,
             false},
        },
        3 + is_reordered};
}

static void take_lengths(Memory *memory, const CsrMatrix *csr, int64_t **lengths)
{
    MEMORY_TAKE_IN(memory, IN_HOST, *lengths, csr->rows.count);
}

static Status add_arrays(Arrays arrays, CheckpointContents *contents)
{
    for (int a = 0; a < arrays.count; a++) {
        TRY(checkpoint_add_array(contents, arrays.each[a]));
    }
    return OK;
}

Status csr_save(World *world, const CsrMatrix *csr, Memory *memory, int64_t **lengths,
                CheckpointContents *contents)
{
    if (!*lengths) {
        take_lengths(memory, csr, lengths);
        TRY(world_agree(world, memory_check(memory)));
        for (int64_t i = 0; i < csr->rows.count; i++) {
            (*lengths)[i] = csr_row(csr, i).count;
        }
    }
    return add_arrays(arrays_of(csr, *lengths, csr->input_rows != NULL), contents);
}

Status csr_plan_save(const CsrMatrix *csr, bool is_reordered, Memory *counter,
                     CheckpointContents *contents)
{
    int64_t *lengths = NULL;
    take_lengths(counter, csr, &lengths);
    return add_arrays(arrays_of(csr, lengths, is_reordered), contents);
}

static Status count_even_slab(int rank, Checkpoint *checkpoint, CsrMatrix *csr)
{
    int64_t *lengths;
    csr->rows = slabs_elements(csr->row_layout, rank);
    TRY(ALLOCATE(lengths, csr->rows.count));
    Status status = checkpoint_read_array(checkpoint, arrays_of(csr, lengths, false).each[0]);
    for (int64_t i = 0; !status && i < csr->rows.count; i++) {
        csr->nonzeros_before[(csr->rows.first + i) / csr->row_layout.tile + 1] += lengths[i];
    }
    free(lengths);
    return status;
}

static Status load_rows(Checkpoint *checkpoint, CsrMatrix *csr)
{
    TRY(csr_allocate(csr));
    TRY(checkpoint_has_array(checkpoint, INPUT_ROWS) ? csr_allocate_input_rows(csr) : OK);
    Arrays arrays = arrays_of(csr, csr->starts + 1, csr->input_rows != NULL);
    for (int a = 0; a < arrays.count; a++) {
        TRY(checkpoint_read_array(checkpoint, arrays.each[a]));
    }
    for (int64_t i = 0; i < csr->rows.count; i++) {
        csr->starts[i + 1] += csr->starts[i];
    }
    return OK;
}

Status csr_load(World *world, Checkpoint *checkpoint, bool fills, CsrMatrix *csr)
{
    TRY(csr_begin_count(world, csr));
    TRY(world_agree(world, count_even_slab(world->rank, checkpoint, csr)));
    TRY(csr_partition_by_gather(world, csr));
    return fills ? world_agree(world, load_rows(checkpoint, csr)) : OK;
}
