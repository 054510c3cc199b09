#include "sparse/multigrid/cycle.h"

static bool has_coarser(const Cycle *cycle, int l)
{
    return l + 1 < cycle->hierarchy->sizes.count;
}

static Range widen(Range span, const DeviceMatrix *reader)
{
    Range read = column_map_span(&reader->columns);
    int64_t first = size_min(span.first, read.first);
    return (Range){first, size_max(range_end(span), range_end(read)) - first};
}

/* The margins have room for the ghosts of each matrix that reads a level's vectors. */
static Status take_vectors(const Setup *setup, Cycle *cycle, int l)
{
    const Level *level = &cycle->hierarchy->levels[l];
    CycleLevel *work = &cycle->levels[l];
    Range span = widen(widen((Range){0, level->rows.own.count}, &level->a), &level->r);
    if (l > 0) {
        span = widen(span, &level[-1].p);
        MEMORY_TAKE(&cycle->memory, work->rhs, level->rows.own.count);
    }
    for (CycleVector v = 0; v < CYCLE_VECTORS; v++) {
        take_with_margins(&cycle->memory, span, 1, &work->vectors[v]);
    }
    return setup_check(setup, &cycle->memory);
}

static Status plan_products(const Setup *setup, Cycle *cycle, int l)
{
    const Level *level = &cycle->hierarchy->levels[l];
    CycleLevel *work = &cycle->levels[l];
    if (l > 0) {
        TRY(operator_create(setup, &cycle->memory, &level->a, "coarse rows", &work->a));
        for (CycleVector v = 0; v < CYCLE_VECTORS; v++) {
            TRY(column_map_halo(&level->a.columns, "coarse halo", work->vectors[v],
                                &work->for_a[v]));
        }
    }
    if (!has_coarser(cycle, l)) {
        return OK;
    }
    TRY(operator_create(setup, &cycle->memory, &level->r, "restrict", &work->r));
    TRY(operator_create(setup, &cycle->memory, &level->p, "prolong", &work->p));
    TRY(column_map_halo(&level->r.columns, "restriction's halo", work->vectors[VECTOR_OF_RESIDUAL],
                        &work->for_r));
    return column_map_halo(&level->p.columns, "prolongation's halo",
                           work[1].vectors[VECTOR_OF_ITERATE], &work->for_p);
}

Status cycle_create(const Setup *setup, const Hierarchy *hierarchy, Spmv *finest,
                    const int64_t *halt, Cycle *cycle)
{
    *cycle = (Cycle){hierarchy, finest, halt, .memory = setup_scratch(setup)};
    for (int l = hierarchy->sizes.count - 1; l >= 0; l--) {
        TRY(take_vectors(setup, cycle, l));
        TRY(plan_products(setup, cycle, l));
    }
    return OK;
}

void cycle_free(Cycle *cycle)
{
    for (CycleLevel *work = cycle->levels; work < cycle->levels + LEVEL_LIMIT; work++) {
        for (CycleVector v = 0; v < CYCLE_VECTORS; v++) {
            halo_destroy(&work->for_a[v]);
        }
        halo_destroy(&work->for_r);
        halo_destroy(&work->for_p);
    }
    memory_release(&cycle->memory);
}

/* One level's part of one cycle. */
typedef struct {
    Cycle *cycle;
    int l;
    const double *rhs;
    double *result;
} Visit;

static Status update_vectors(const Cycle *cycle, CycleVectors job)
{
    Stream *compute = cycle->memory.runtime->compute;
    TRY_COMPUTE(compute, "smooth", multigrid_kernels(compute->device).cycle_vectors(compute, &job));
    return OK;
}

/* The update with the product of A and one of the level's vectors. On the finest level that product
 * passes through the result. */
static Status update_with_a(Visit at, CycleVector source, CycleUpdate update)
{
    CycleLevel *work = &at.cycle->levels[at.l];
    const double *vector = work->vectors[source];
    if (at.l > 0) {
        return operator_apply(&work->a, &work->for_a[source], vector, update);
    }
    TRY(spmv_multiply(at.cycle->finest, vector, update.halt, (SparseTarget){.product = at.result}));
    return update_vectors(at.cycle, (CycleVectors){update, at.result});
}

/* The two steps from x0, or from zero:
 *
 *     x1 = x0 + first D^-1 (rhs - A x0)
 *     x2 = x1 + momentum (x1 - x0) + second D^-1 (rhs - A x1) */
static Status smooth(Visit at, bool from_zero, double *out)
{
    const Hierarchy *hierarchy = at.cycle->hierarchy;
    const Level *level = &hierarchy->levels[at.l];
    double *const *vectors = at.cycle->levels[at.l].vectors;
    double bound = level->smoother.bound;
    double first = hierarchy->is_symmetric ? 4 / (3 * bound) : 1;
    double second = hierarchy->is_symmetric ? 12 / (5 * bound) : 1;
    double momentum = hierarchy->is_symmetric ? 0.2 : 0;
    const double *x0 = from_zero ? NULL : vectors[VECTOR_OF_ITERATE];
    CycleUpdate step = {.rows = level->rows.own.count,
                        .out = vectors[VECTOR_OF_RESIDUAL],
                        .keep = 1,
                        .x = x0,
                        .factor = first,
                        .inverse = level->smoother.inverse,
                        .rhs = at.rhs,
                        .halt = at.cycle->halt};
    TRY(from_zero ? update_vectors(at.cycle, (CycleVectors){step, NULL})
                  : update_with_a(at, VECTOR_OF_ITERATE, step));
    step.x = step.out;
    step.out = out;
    step.keep = 1 + momentum;
    step.again = -momentum;
    step.previous = x0;
    step.factor = second;
    return update_with_a(at, VECTOR_OF_RESIDUAL, step);
}

/* The next level's rhs = R (rhs - A x). Each rank makes its own part, also if all need the whole.
 */
static Status restrict_residual(Visit at)
{
    Runtime *runtime = at.cycle->memory.runtime;
    const Level *level = &at.cycle->hierarchy->levels[at.l];
    CycleLevel *work = &at.cycle->levels[at.l];
    double *residual = work->vectors[VECTOR_OF_RESIDUAL];
    Partition made = level->r.rows;
    TRY(update_with_a(at, VECTOR_OF_ITERATE,
                      (CycleUpdate){level->rows.own.count, residual, .factor = 1, .rhs = at.rhs,
                                    .halt = at.cycle->halt}));
    double *part = work[1].rhs + (made.own.first - level[1].rows.own.first);
    TRY(operator_apply(&work->r, &work->for_r, residual,
                       (CycleUpdate){made.own.count, part, .factor = -1, .halt = at.cycle->halt}));
    return made.offsets && !level[1].rows.offsets
               ? comm_all_gather_v(runtime->comm, runtime->compute, work[1].rhs, sizeof(double),
                                   made.offsets)
               : OK;
}

/* x += P times the next level's result */
static Status add_correction(Visit at)
{
    CycleLevel *work = &at.cycle->levels[at.l];
    double *x = work->vectors[VECTOR_OF_ITERATE];
    return operator_apply(&work->p, &work->for_p, work[1].vectors[VECTOR_OF_ITERATE],
                          (CycleUpdate){work->p.matrix->csr.rows, x, .keep = 1, .x = x,
                                        .factor = -1, .halt = at.cycle->halt});
}

static Status descend(Visit at)
{
    const Level *level = &at.cycle->hierarchy->levels[at.l];
    CycleLevel *work = &at.cycle->levels[at.l];
    if (level->is_inverted) {
        return operator_apply(
            &work->a, &work->for_a[0], at.rhs,
            (CycleUpdate){level->rows.total, at.result, .factor = -1, .halt = at.cycle->halt});
    }
    TRY(smooth(at, true, work->vectors[VECTOR_OF_ITERATE]));
    return has_coarser(at.cycle, at.l) ? restrict_residual(at) : OK;
}

static Status ascend(Visit at)
{
    TRY(has_coarser(at.cycle, at.l) ? add_correction(at) : OK);
    return at.cycle->hierarchy->levels[at.l].is_inverted ? OK : smooth(at, false, at.result);
}

static Visit visit(Cycle *cycle, int l, const double *r, double *z)
{
    const CycleLevel *work = &cycle->levels[l];
    return l == 0 ? (Visit){cycle, l, r, z}
                  : (Visit){cycle, l, work->rhs, work->vectors[VECTOR_OF_ITERATE]};
}

Status cycle_apply(Cycle *cycle, const double *r, double *z)
{
    int count = cycle->hierarchy->sizes.count;
    for (int l = 0; l < count; l++) {
        TRY(descend(visit(cycle, l, r, z)));
    }
    for (int l = count - 1; l >= 0; l--) {
        TRY(ascend(visit(cycle, l, r, z)));
    }
    return OK;
}
