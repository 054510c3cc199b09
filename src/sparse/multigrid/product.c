/* The distributed sparse matrix product; kernels/multigrid/product_math.h has its kernel. */
#include "sparse/multigrid/matrix.h"

/* The rows of B for A's ghost columns, numbered as those ghosts are. */
static Status fetch_ghost_rows(const Setup *setup, Memory *scratch, const ColumnMap *inner,
                               const DeviceMatrix *b, HostEntries *rows)
{
    const PeerList *peers = &inner->from_owners.sends;
    HostEntries sent;
    int64_t *counts = NULL;
    MEMORY_TAKE_IN(scratch, IN_HOST, counts, setup->world->size);
    TRY(setup_check(setup, scratch));
    TRY(matrix_export(setup, scratch, b, inner->gather.indices, inner->gather.count, &sent));
    for (const Peer *peer = peers->peers; peer < peers->peers + peers->count; peer++) {
        counts[peer->rank] = sent.starts[range_end(peer->items)] - sent.starts[peer->items.first];
    }
    TRY(entries_send(setup, scratch, counts, sent, rows));
    for (int64_t e = 0; e < rows->count; e++) {
        rows->entries[e].row = ghost_columns_number(&inner->ghosts, rows->entries[e].row);
    }
    return OK;
}

static Status add_columns(ColumnMap *map, const DeviceMatrix *b, HostEntries ghost_rows)
{
    for (int64_t ghost = 0; ghost < b->columns.ghosts.count; ghost++) {
        TRY(column_map_add(map, b->columns.ghosts.columns[ghost]));
    }
    return column_map_add_entries(map, ghost_rows.entries, ghost_rows.count);
}

static Status renumber(const Setup *setup, DeviceCsr csr, const ColumnMap *from,
                       const ColumnMap *to)
{
    Renumber job = {csr.columns, from->numbers, to->numbers};
    return from->ghosts.count == to->ghosts.count ? OK
                                                  : SETUP_RUN(setup, renumber, &job, csr.count);
}

/* A GPU's threads take single rows, and have as many tables as a bounded workspace holds. A CPU's
 * take runs of rows, and can afford to start with larger tables. */
static Status take_tables(const Setup *setup, Memory *tables, int slot_bits, Product *job)
{
    const int64_t most_slots = (int64_t)1 << 23;
    const Device *device = setup->runtime->device;
    bool is_gpu = device->kind == DEVICE_GPU;
    job->slot_bits = (int)size_max(slot_bits, is_gpu ? 6 : 10);
    job->run = is_gpu ? 1 : 64;
    job->workers = size_min(is_gpu ? size_max(1, most_slots >> job->slot_bits) : device->threads,
                            size_divide_up(job->a.rows, job->run));
    memory_release(tables);
    memory_take_zeroed(tables, (double)(job->workers << job->slot_bits), sizeof(HashSlot),
                       &job->slots);
    return memory_check(tables);
}

/* Counts the rows, or fills them. Those that overflow their tables get a further pass, with fewer
 * and larger ones, so a long row takes no threads from the short ones. Not collective. */
static Status pass_over_rows(const Setup *setup, Memory *tables, Product job)
{
    enum { MOST_BITS = 30 };
    for (int64_t too_long = 1; too_long > 0;) {
        if (job.slot_bits >= MOST_BITS) {
            return failure("a row of a coarse matrix has over 2^28 entries");
        }
        TRY(take_tables(setup, tables, job.slot_bits + 2, &job));
        TRY(SETUP_RUN(setup, product, &job, job.workers));
        TRY(setup_read(setup, setup->tally, &too_long));
        job.filled_length = product_longest_row(&job);
    }
    return OK;
}

static Status multiply_rows(const Setup *setup, Memory *tables, Product job, ProductBudget *budget,
                            DeviceMatrix *c)
{
    int64_t cost;
    if (budget) {
        TRY(SETUP_RUN(setup, product_work, &job, job.a.rows));
        TRY(partition_tally(setup, c->rows, &cost));
        if (cost > budget->multiplications) {
            budget->is_exceeded = true;
            return OK;
        }
    }
    TRY(csr_take_starts(setup, &c->memory, job.a.rows, &c->csr));
    job.c = c->csr;
    TRY(world_agree(setup->world, pass_over_rows(setup, tables, job)));
    TRY(setup_scan(setup, c->csr.starts, c->csr.rows, &c->csr.count));
    cost = c->csr.count;
    TRY(partition_reduce(setup, c->rows, &cost, REDUCE_SUM));
    if (budget && cost > budget->entries) {
        budget->is_exceeded = true;
        return OK;
    }
    TRY(csr_take_entries(setup, &c->memory, &c->csr));
    job.c = c->csr;
    return world_agree(setup->world, pass_over_rows(setup, tables, job));
}

static Status multiply(const Setup *setup, Memory *scratch, const DeviceMatrix *a, DeviceMatrix *b,
                       ProductBudget *budget, DeviceMatrix *c)
{
    Product job = {a->csr, a->columns.numbers, .b = b->csr};
    HostEntries ghost_rows = {0};
    TRY(b->rows.offsets ? fetch_ghost_rows(setup, scratch, &a->columns, b, &ghost_rows) : OK);
    TRY(column_map_plan(setup, add_columns(&c->columns, b, ghost_rows), &c->columns));
    TRY(csr_import(setup, scratch, ghost_rows, a->columns.ghosts.count, &c->columns,
                   &job.ghost_rows));

    Memory tables = setup_scratch(setup);
    TRY(renumber(setup, b->csr, &b->columns, &c->columns));
    TRY(setup_release(&tables, multiply_rows(setup, &tables, job, budget, c)));
    return renumber(setup, b->csr, &c->columns, &b->columns);
}

Status matrix_multiply(const Setup *setup, const DeviceMatrix *a, DeviceMatrix *b,
                       ProductBudget *budget, DeviceMatrix *c)
{
    Memory scratch = setup_scratch(setup);
    c->rows = a->rows;
    c->columns.partition = b->columns.partition;
    return setup_release(&scratch, multiply(setup, &scratch, a, b, budget, c));
}
