/* Algebraic multigrid as a preconditioner: one V-cycle of sparse/multigrid. */
#include "sparse/multigrid/cycle.h"

#include <stdlib.h>

typedef struct {
    Hierarchy hierarchy;
    Cycle cycle;
} Multigrid;

static Status check(const MatrixAnalysis *matrix)
{
    return preconditioner_check_diagonal(matrix, "amg");
}

static Status build(Memory *scratch, const PreconditionerContext *context)
{
    Multigrid *multigrid = context->state;
    Setup setup;
    TRY(setup_create(scratch, &setup));
    TRY(hierarchy_create(&setup, context->matrix, context->near_null, REPLICATED_ENTRIES,
                         &multigrid->hierarchy));
    return cycle_create(&setup, &multigrid->hierarchy, context->spmv, context->width,
                        &multigrid->cycle);
}

static Status set_up(PreconditionerContext *context)
{
    Memory scratch = {.runtime = context->runtime};
    TRY(world_agree(context->runtime->world, host_allocate(1, sizeof(Multigrid), &context->state)));
    return setup_release(&scratch, build(&scratch, context));
}

static void destroy(void *state)
{
    Multigrid *multigrid = state;
    cycle_free(&multigrid->cycle);
    hierarchy_free(&multigrid->hierarchy);
    free(multigrid);
}

static Status apply(const PreconditionerContext *context, const ResidualBundle *bundle)
{
    return cycle_apply(&((Multigrid *)context->state)->cycle, bundle);
}

static LevelSizes level_sizes(const void *state)
{
    return ((const Multigrid *)state)->hierarchy.sizes;
}

/* A prediction for meshes. P and R of the finest level have up to half of A's entries each, and
 * the coarser levels together about as many as A. The set-up takes no more than that and the
 * solver's own arrays, which come after it. */
static void count_memory(Memory *counter, SlabSize size, int width)
{
    const double entry_bytes = sizeof(int32_t) + sizeof(double);
    const double vectors = 2 + 3 * width;
    double *unused;
    memory_take(counter, 2 * size.nonzeros * entry_bytes, 1, &unused);
    MEMORY_TAKE(counter, unused, vectors * (double)(size.rows + size.ghosts));
}

const Preconditioner AMG_PRECONDITIONER = {
    .check = check,
    .setup = set_up,
    .destroy = destroy,
    .apply = apply,
    .level_sizes = level_sizes,
    .count_memory = count_memory,
};
