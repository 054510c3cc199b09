#include "sparse/multigrid/aggregation.h"

/* Each round makes roots of the nodes with the highest priority within two links, and rules out
 * those within two links of a root. */
static Status find_roots(const Setup *setup, const DeviceMatrix *graph, const Independence *job)
{
    int64_t nodes = graph->csr.rows;
    TRY(SETUP_RUN(setup, strongest, job, nodes));
    TRY(column_map_fill(setup, &graph->columns, job->strongest));
    TRY(SETUP_RUN(setup, links, job, nodes));
    for (int64_t undecided = 1; undecided > 0;) {
        TRY(column_map_fill(setup, &graph->columns, job->keys));
        TRY(SETUP_RUN(setup, nearby, job, nodes));
        TRY(column_map_fill(setup, &graph->columns, job->nearby));
        TRY(SETUP_RUN(setup, decide, job, nodes));
        TRY(partition_tally(setup, graph->rows, &undecided));
    }
    return OK;
}

/* Two rounds reach every node that has a mutual link. The others then follow their strong links,
 * along which the weights grow fourfold or more, so those chains are short. */
static Status join_roots(const Setup *setup, const DeviceMatrix *graph, Joining *job)
{
    for (int64_t round = 0, joined = 1; joined > 0 || round <= 2; round++) {
        int64_t *spare = job->before;
        job->before = job->after;
        job->after = spare;
        job->least = round < 2 ? LINK_MUTUAL : LINK_STRONG;
        TRY(column_map_fill(setup, &graph->columns, job->before));
        TRY(SETUP_RUN(setup, join, job, graph->csr.rows));
        TRY(partition_tally(setup, graph->rows, &joined));
    }
    return OK;
}

static Status aggregate(const Setup *setup, Memory *scratch, Memory *lasting,
                        const DeviceMatrix *graph, Independence set, Aggregates *aggregates)
{
    int64_t nodes = graph->csr.rows;
    Range span = column_map_span(&graph->columns);
    Joining job = {.set = set};
    take_with_margins(scratch, span, 1, &job.set.strongest);
    take_with_margins(scratch, span, 1, &job.set.keys);
    take_with_margins(scratch, span, 1, &job.set.nearby);
    MEMORY_TAKE(scratch, job.roots_before, nodes + 1);
    TRY(setup_check(setup, scratch));
    TRY(find_roots(setup, graph, &job.set));

    int64_t roots;
    Partition partition;
    TRY(SETUP_RUN(setup, mark_roots, &job, nodes));
    TRY(setup_scan(setup, job.roots_before, nodes, &roots));
    TRY(partition_create(setup, lasting, graph->rows.offsets, roots, &partition));
    job.first_aggregate = partition.own.first;
    job.before = job.set.keys;
    job.after = job.set.nearby;
    TRY(SETUP_RUN(setup, number_roots, &job, nodes));
    TRY(join_roots(setup, graph, &job));
    return matrix_of_incidence(setup, graph->rows, partition, job.after, &aggregates->incidence);
}

Status aggregates_find(const Setup *setup, Memory *lasting, const DeviceMatrix *graph,
                       Independence rule, Aggregates *aggregates)
{
    *aggregates = (Aggregates){.memory = setup_scratch(setup)};
    MEMORY_TAKE(&aggregates->memory, aggregates->links, graph->csr.count);
    TRY(setup_check(setup, &aggregates->memory));
    rule.graph = graph->csr;
    rule.first_node = graph->rows.own.first;
    rule.links = aggregates->links;
    Memory scratch = setup_scratch(setup);
    return setup_release(&scratch, aggregate(setup, &scratch, lasting, graph, rule, aggregates));
}

void aggregates_free(Aggregates *aggregates)
{
    matrix_free(&aggregates->incidence);
    memory_release(&aggregates->memory);
}
