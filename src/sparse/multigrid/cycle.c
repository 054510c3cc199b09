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
        MEMORY_TAKE(&cycle->memory, work->rhs, cycle->width * span.count);
    }
    work->stride = span.count;
    for (CycleVector v = 0; v < CYCLE_VECTORS; v++) {
        take_with_margins(&cycle->memory, span, cycle->width, &work->vectors[v]);
    }
    return setup_check(setup, &cycle->memory);
}

static Status plan_halo(Cycle *cycle, const DeviceMatrix *reader, const char *name,
                        const CycleLevel *work, CycleVector vector, Halo *halo)
{
    HaloTarget vectors = {cycle->width, work->vectors[vector], work->stride};
    return world_agree(cycle->memory.runtime->world,
                       column_map_halo(&reader->columns, &cycle->memory, name, vectors, halo));
}

static Status plan_products(const Setup *setup, Cycle *cycle, int l)
{
    const Level *level = &cycle->hierarchy->levels[l];
    CycleLevel *work = &cycle->levels[l];
    if (l > 0) {
        TRY(operator_create(setup, &cycle->memory, &level->a, "coarse rows", &work->a));
        for (CycleVector v = 0; v < CYCLE_VECTORS; v++) {
            TRY(plan_halo(cycle, &level->a, "coarse halo", work, v, &work->for_a[v]));
        }
    }
    if (!has_coarser(cycle, l)) {
        return OK;
    }
    TRY(operator_create(setup, &cycle->memory, &level->r, "restrict", &work->r));
    TRY(operator_create(setup, &cycle->memory, &level->p, "prolong", &work->p));
    TRY(plan_halo(cycle, &level->r, "restriction's halo", work, VECTOR_OF_RESIDUAL, &work->for_r));
    return plan_halo(cycle, &level->p, "prolongation's halo", work + 1, VECTOR_OF_ITERATE,
                     &work->for_p);
}

Status cycle_create(const Setup *setup, const Hierarchy *hierarchy, Spmv *finest, int width,
                    Cycle *cycle)
{
    *cycle = (Cycle){hierarchy, finest, width, .memory = setup_scratch(setup)};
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
    const ResidualBundle *bundle;
} Visit;

/* A level's arrays, for one vector of the bundle. */
typedef struct {
    const double *rhs;
    double *result;
    double *residual;
    double *iterate;
    const int64_t *halt;
} Arrays;

static Arrays arrays_at(Visit at, int l, int v)
{
    const CycleLevel *work = &at.cycle->levels[l];
    double *iterate = work->vectors[VECTOR_OF_ITERATE] + v * work->stride;
    return (Arrays){l == 0 ? at.bundle->each[v].r : work->rhs + v * work->stride,
                    l == 0 ? at.bundle->each[v].z : iterate,
                    work->vectors[VECTOR_OF_RESIDUAL] + v * work->stride, iterate,
                    at.bundle->each[v].halt};
}

/* Without a product, or with the one in each result. */
static Status update_vectors(Visit at, const CycleBundle *steps, bool has_products)
{
    Stream *compute = at.cycle->memory.runtime->compute;
    for (int v = 0; v < steps->width; v++) {
        CycleVectors job = {steps->updates[v], has_products ? arrays_at(at, at.l, v).result : NULL};
        TRY_COMPUTE(compute, "smooth",
                    multigrid_kernels(compute->device).cycle_vectors(compute, &job));
    }
    return OK;
}

/* The updates with the products of A and the level's vectors of one kind. On the finest level those
 * pass through the results. */
static Status update_with_a(Visit at, CycleVector source, CycleBundle *steps)
{
    CycleLevel *work = &at.cycle->levels[at.l];
    SpmvProduct products[BUNDLE_LIMIT];
    for (int v = 0; v < steps->width; v++) {
        Arrays own = arrays_at(at, at.l, v);
        steps->vectors[v] = source == VECTOR_OF_ITERATE ? own.iterate : own.residual;
        products[v] = (SpmvProduct){steps->vectors[v], own.halt, {.product = own.result}};
    }
    if (at.l > 0) {
        return operator_apply(&work->a, &work->for_a[source], steps);
    }
    TRY(spmv_multiply(at.cycle->finest, products, steps->width));
    return update_vectors(at, steps, true);
}

/* The two steps from zero into the iterate, or from that x0 into the result:
 *
 *     x1 = x0 + first D^-1 (rhs - A x0)
 *     x2 = x1 + momentum (x1 - x0) + second D^-1 (rhs - A x1) */
static Status smooth(Visit at, bool from_zero)
{
    const Hierarchy *hierarchy = at.cycle->hierarchy;
    const Level *level = &hierarchy->levels[at.l];
    double bound = level->smoother.bound;
    double first = hierarchy->is_symmetric ? 4 / (3 * bound) : 1;
    double second = hierarchy->is_symmetric ? 12 / (5 * bound) : 1;
    double momentum = hierarchy->is_symmetric ? 0.2 : 0;
    CycleBundle steps = {.width = at.bundle->width};
    for (int v = 0; v < steps.width; v++) {
        Arrays own = arrays_at(at, at.l, v);
        steps.updates[v] = (CycleUpdate){.rows = level->rows.own.count,
                                         .out = own.residual,
                                         .keep = 1,
                                         .x = from_zero ? NULL : own.iterate,
                                         .factor = first,
                                         .inverse = level->smoother.inverse,
                                         .rhs = own.rhs,
                                         .halt = own.halt};
    }
    TRY(from_zero ? update_vectors(at, &steps, false)
                  : update_with_a(at, VECTOR_OF_ITERATE, &steps));
    for (int v = 0; v < steps.width; v++) {
        Arrays own = arrays_at(at, at.l, v);
        CycleUpdate *step = &steps.updates[v];
        step->previous = step->x;
        step->x = own.residual;
        step->out = from_zero ? own.iterate : own.result;
        step->keep = 1 + momentum;
        step->again = -momentum;
        step->factor = second;
    }
    return update_with_a(at, VECTOR_OF_RESIDUAL, &steps);
}

/* The next level's rhs = R (rhs - A x). Each rank makes its own part, also if all need the whole.
 */
static Status restrict_residual(Visit at)
{
    Runtime *runtime = at.cycle->memory.runtime;
    const Level *level = &at.cycle->hierarchy->levels[at.l];
    CycleLevel *work = &at.cycle->levels[at.l];
    Partition made = level->r.rows;
    CycleBundle residuals = {.width = at.bundle->width};
    CycleBundle parts = residuals;
    for (int v = 0; v < parts.width; v++) {
        Arrays own = arrays_at(at, at.l, v);
        double *part =
            work[1].rhs + v * work[1].stride + (made.own.first - level[1].rows.own.first);
        residuals.updates[v] = (CycleUpdate){level->rows.own.count, own.residual, .factor = 1,
                                             .rhs = own.rhs, .halt = own.halt};
        parts.vectors[v] = own.residual;
        parts.updates[v] = (CycleUpdate){made.own.count, part, .factor = -1, .halt = own.halt};
    }
    TRY(update_with_a(at, VECTOR_OF_ITERATE, &residuals));
    TRY(operator_apply(&work->r, &work->for_r, &parts));
    for (int v = 0; made.offsets && !level[1].rows.offsets && v < parts.width; v++) {
        TRY(comm_all_gather_v(runtime->comm, runtime->compute, work[1].rhs + v * work[1].stride,
                              sizeof(double), made.offsets));
    }
    return OK;
}

/* x += P times the next level's result */
static Status add_correction(Visit at)
{
    CycleLevel *work = &at.cycle->levels[at.l];
    CycleBundle steps = {.width = at.bundle->width};
    for (int v = 0; v < steps.width; v++) {
        Arrays own = arrays_at(at, at.l, v);
        steps.vectors[v] = arrays_at(at, at.l + 1, v).result;
        steps.updates[v] = (CycleUpdate){work->p.matrix->csr.rows, own.iterate,  .keep = 1,
                                         .x = own.iterate,         .factor = -1, .halt = own.halt};
    }
    return operator_apply(&work->p, &work->for_p, &steps);
}

static Status apply_inverse(Visit at)
{
    CycleLevel *work = &at.cycle->levels[at.l];
    CycleBundle steps = {.width = at.bundle->width};
    for (int v = 0; v < steps.width; v++) {
        Arrays own = arrays_at(at, at.l, v);
        steps.vectors[v] = own.rhs;
        steps.updates[v] =
            (CycleUpdate){work->a.matrix->csr.rows, own.result, .factor = -1, .halt = own.halt};
    }
    return operator_apply(&work->a, &work->for_a[0], &steps);
}

static Status descend(Visit at)
{
    if (at.cycle->hierarchy->levels[at.l].is_inverted) {
        return apply_inverse(at);
    }
    TRY(smooth(at, true));
    return has_coarser(at.cycle, at.l) ? restrict_residual(at) : OK;
}

static Status ascend(Visit at)
{
    TRY(has_coarser(at.cycle, at.l) ? add_correction(at) : OK);
    return at.cycle->hierarchy->levels[at.l].is_inverted ? OK : smooth(at, false);
}

Status cycle_apply(Cycle *cycle, const ResidualBundle *bundle)
{
    int count = cycle->hierarchy->sizes.count;
    for (int l = 0; l < count; l++) {
        TRY(descend((Visit){cycle, l, bundle}));
    }
    for (int l = count - 1; l >= 0; l--) {
        TRY(ascend((Visit){cycle, l, bundle}));
    }
    return OK;
}
