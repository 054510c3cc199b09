#include "sparse/traffic.h"

#include <stdlib.h>

/* Work is the bytes that pass through memory, with CG's passes over the vectors for each product.
 */
enum { NONZERO_WORK = 12, PRODUCT_ROW_WORK = 16, ROW_WORK = 80 };

typedef struct {
    int64_t ghosts[2]; /* by Direction */
    int64_t peers[2];
} Contacts;

static double work_of(Slabs slabs, int rank)
{
    return NONZERO_WORK * (double)slabs_work(slabs, rank).count +
           ROW_WORK * (double)slabs_elements(slabs, rank).count;
}

static double interior_work(const SparseSlab *slab)
{
    double work = 0;
    for (int64_t i = 0; i < slab->rows.count; i++) {
        Range row = sparse_slab_row(slab, i);
        bool is_interior = part_kind_of(slab, row) == INTERIOR;
        work += is_interior ? PRODUCT_ROW_WORK + NONZERO_WORK * (double)row.count : 0;
    }
    return work;
}

static Status add_contacts(const SparseSlab *slab, int rank, Contacts *contacts)
{
    Ghosts ghosts;
    ItemsByRank requests = {0};
    Status status = ghosts_find(slab, &ghosts);
    status = status ? status : ghosts_list(&ghosts, slab->slabs, &requests);
    for (int owner = 0; !status && owner < slab->slabs.ranks; owner++) {
        int64_t count = requests.counts[owner];
        contacts[rank].ghosts[RECEIVE] += count;
        contacts[rank].peers[RECEIVE] += count > 0;
        contacts[owner].ghosts[SEND] += count;
        contacts[owner].peers[SEND] += count > 0;
    }
    ghosts_free(&ghosts);
    items_by_rank_free(&requests);
    return status;
}

static int busiest_rank(Slabs slabs)
{
    int busiest = 0;
    for (int rank = 1; rank < slabs.ranks; rank++) {
        busiest = work_of(slabs, rank) > work_of(slabs, busiest) ? rank : busiest;
    }
    return busiest;
}

static Status survey_file(const SparseSlab *whole, Slabs slabs, Contacts *contacts, StepCost *load)
{
    int busiest = busiest_rank(slabs);
    for (int rank = 0; rank < slabs.ranks; rank++) {
        SparseSlab part = *whole;
        part.slabs = slabs;
        part.rows = slabs_elements(slabs, rank);
        part.starts += part.rows.first;
        part.entries = (Range){part.starts[0], part.starts[part.rows.count] - part.starts[0]};
        load->covering_work = rank == busiest ? interior_work(&part) : load->covering_work;
        part.columns += part.entries.first;
        TRY(add_contacts(&part, rank, contacts));
    }
    return OK;
}

/* A recipe is regular, and may be far too large to make: the slab of its middle row stands for all.
 */
static Status survey_recipe(const Solve *solve, Slabs slabs, Contacts *contacts, StepCost *load)
{
    int rank = 0;
    while (!range_holds(slabs_elements(slabs, rank), slabs.elements / 2)) {
        rank++;
    }
    SparseSlab part = {.slabs = slabs, .threads = solve->slab.threads};
    Status status = sparse_slab_fill(&solve->operands[OPERAND_A].recipe, rank, &part);
    if (!status) {
        load->covering_work = interior_work(&part);
        status = add_contacts(&part, rank, contacts);
    }
    sparse_slab_free(&part);
    return status;
}

Status traffic_count(const Solve *solve, const KrylovMethod *method, int ranks, StepCost *load)
{
    Slabs slabs = solve->slab.slabs;
    slabs.ranks = 1;
    double all = work_of(slabs, 0);
    slabs.ranks = ranks;
    *load = (StepCost){.work = method->products * work_of(slabs, busiest_rank(slabs)),
                       .mean_work = method->products * all / ranks};
    if (ranks == 1) {
        return OK;
    }

    Contacts *contacts;
    TRY(ALLOCATE(contacts, ranks));
    Status status = solve_saves_matrix(solve) ? survey_file(&solve->slab, slabs, contacts, load)
                                              : survey_recipe(solve, slabs, contacts, load);
    for (const Contacts *one = contacts; one < contacts + ranks; one++) {
        double ghosts = (double)size_max(one->ghosts[SEND], one->ghosts[RECEIVE]);
        double peers = (double)size_max(one->peers[SEND], one->peers[RECEIVE]);
        load->bytes = fmax(load->bytes, method->products * ghosts * sizeof(double));
        load->messages = fmax(load->messages, method->products * peers);
    }
    load->covering_work *= method->products;
    load->exchanges = load->messages > 0 ? method->products : 0;
    load->collectives = method->reductions;
    free(contacts);
    return status;
}
