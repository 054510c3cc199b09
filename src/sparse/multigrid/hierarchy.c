#include "sparse/multigrid/hierarchy.h"

#include "sparse/multigrid/coarsest.h"
#include "sparse/multigrid/prolongator.h"

/* What a level hands to the next, besides its matrix. */
typedef struct {
    Memory memory;
    VectorSet magnitudes; /* one vector; see Diagonal */
    Modes modes;
} Carried;

typedef struct {
    const Setup *setup;
    const CsrMatrix *csr;
    int64_t replicated_entries;
    Hierarchy *hierarchy;
    Carried fine;
    Carried coarse;
    DeviceMatrix ap;
    bool is_convective; /* so no further prolongator is smoothed */
} Builder;

static Level *last_level(const Builder *builder)
{
    return &builder->hierarchy->levels[builder->hierarchy->sizes.count - 1];
}

static bool is_at_finest(const Builder *builder)
{
    return builder->hierarchy->sizes.count == 1;
}

static Status upload_modes(const Builder *builder, Memory *scratch, NearNullSpace near_null,
                           VectorSet vectors)
{
    const CsrMatrix *csr = builder->csr;
    double *image = NULL;
    MEMORY_TAKE_IN(scratch, IN_HOST, image, vectors.count * vectors.stride);
    TRY(setup_check(builder->setup, scratch));
    for (int64_t v = 0; v < vectors.count; v++) {
        for (int64_t i = 0; i < csr->rows.count; i++) {
            image[v * vectors.stride + i] = near_null.count > 0
                                                ? near_null.vectors[i * vectors.count + v]
                                                : csr_input_row(csr, i) % vectors.count == v;
        }
    }
    return stream_copy(builder->setup->runtime->compute, vectors.values, image,
                       BYTES_OF(double, vectors.count *vectors.stride));
}

static Status add_finest(Builder *builder, NearNullSpace near_null)
{
    const Setup *setup = builder->setup;
    const CsrMatrix *csr = builder->csr;
    Hierarchy *hierarchy = builder->hierarchy;
    Level *level = &hierarchy->levels[0];
    int64_t rows = csr->rows.count;
    hierarchy->sizes = (LevelSizes){1, {csr->row_layout.elements}, {csr->nonzeros}};
    TRY(partition_create(setup, &hierarchy->memory, setup->world->size > 1, rows, &level->rows));
    TRY(matrix_upload(setup, csr, level->rows, &level->a));

    Carried *fine = &builder->fine;
    int64_t size = size_max(1, near_null.block_size);
    int64_t modes = near_null.count > 0 ? near_null.count : size > 1 ? size : 0;
    fine->magnitudes = (VectorSet){1, rows, NULL};
    fine->modes = (Modes){size, csr->input_rows, {modes, rows, NULL}};
    memory_take_zeroed(&fine->memory, (double)rows, sizeof(double), &fine->magnitudes.values);
    MEMORY_TAKE(&fine->memory, fine->modes.vectors.values, modes * rows);
    TRY(setup_check(setup, &fine->memory));
    Memory scratch = setup_scratch(setup);
    return setup_release(&scratch, upload_modes(builder, &scratch, near_null, fine->modes.vectors));
}

/* Meshes stay well within this. In a graph with hubs or long links, a smoothed prolongator would
 * fill the coarse matrix in. */
static ProductBudget budget_of(const Builder *builder)
{
    const int64_t little = 1 << 16;
    const LevelSizes *sizes = &builder->hierarchy->sizes;
    int64_t entries = sizes->nonzeros[sizes->count - 1] + little;
    return (ProductBudget){32 * size_max(1, builder->fine.modes.vectors.count) * entries,
                           3 * entries, false};
}

/* The Galerkin product R A P, as the next level's matrix. The finest matrix goes before the second
 * product, which lowers the peak of memory. */
static Status coarsen(Builder *builder, const Coarsening *job, ProductBudget *budget)
{
    const Setup *setup = builder->setup;
    Level *level = last_level(builder);
    TRY(prolongator_create(setup, job, &level->p, &builder->coarse.modes));
    if (level->p.columns.partition.total == 0) {
        return OK;
    }
    TRY(matrix_multiply(setup, &level->a, &level->p, budget, &builder->ap));
    if (is_at_finest(builder)) {
        matrix_free(&level->a);
    }
    if (budget && budget->is_exceeded) {
        return OK;
    }
    TRY(matrix_transpose(setup, &level->p, &level->r));
    return matrix_multiply(setup, &level->r, &builder->ap, budget, &level[1].a);
}

/* Where convection outweighs diffusion, a smoothed prolongator turns upwind differences into
 * central ones, on which the smoother diverges. With plain aggregation, the coarse matrix of an
 * M-matrix is one too. */
static Status check_dominance(Builder *builder)
{
    const Setup *setup = builder->setup;
    const Level *level = last_level(builder);
    const DeviceMatrix *coarse = &level[1].a;
    if (builder->hierarchy->is_symmetric || builder->fine.modes.vectors.count > 0 ||
        level->p.columns.partition.total == 0) {
        return OK;
    }
    int64_t rows;
    TRY(SETUP_RUN(setup, undominated, &coarse->csr, coarse->csr.rows));
    TRY(partition_tally(setup, coarse->rows, &rows));
    builder->is_convective = 100 * rows > coarse->rows.total;
    return OK;
}

static Status coarsen_unsmoothed(Builder *builder, Coarsening job)
{
    Level *level = last_level(builder);
    matrix_free(&level->p);
    matrix_free(&level->r);
    matrix_free(&level[1].a);
    matrix_free(&builder->ap);
    memory_release(&builder->coarse.memory);
    TRY(is_at_finest(builder) ? matrix_upload(builder->setup, builder->csr, level->rows, &level->a)
                              : OK);
    job.smooths = false;
    return coarsen(builder, &job, NULL);
}

static Status restrict_magnitudes(Builder *builder, Memory *scratch)
{
    const Setup *setup = builder->setup;
    const DeviceMatrix *r = &last_level(builder)->r;
    VectorSet *coarse = &builder->coarse.magnitudes;
    VectorSet fine;
    *coarse = (VectorSet){1, r->csr.rows, NULL};
    MEMORY_TAKE(&builder->coarse.memory, coarse->values, r->csr.rows);
    TRY(setup_check(setup, &builder->coarse.memory));
    TRY(column_map_spread(setup, scratch, &r->columns, builder->fine.magnitudes, &fine));
    Magnitudes job = {r->csr, builder->fine.modes.vectors.count > 0, fine.values, coarse->values};
    return SETUP_RUN(setup, magnitudes, &job, r->csr.rows);
}

static Status replicate_vectors(const Setup *setup, Memory *memory, Partition rows,
                                VectorSet *vectors)
{
    Runtime *runtime = setup->runtime;
    VectorSet whole = {vectors->count, rows.total, NULL};
    MEMORY_TAKE(memory, whole.values, whole.count * whole.stride);
    TRY(setup_check(setup, memory));
    for (int64_t v = 0; v < whole.count; v++) {
        double *vector = whole.values + v * whole.stride;
        TRY(stream_copy(runtime->compute, vector + rows.own.first,
                        vectors->values + v * vectors->stride, BYTES_OF(double, rows.own.count)));
        TRY(comm_all_gather_v(runtime->comm, runtime->compute, vector, sizeof *vector,
                              rows.offsets));
    }
    *vectors = whole;
    return runtime_synchronize(runtime);
}

/* Makes the matrix that `coarsen` has left the last level. */
static Status add_coarse(Builder *builder)
{
    const Setup *setup = builder->setup;
    LevelSizes *sizes = &builder->hierarchy->sizes;
    Carried *coarse = &builder->coarse;
    Level *level = last_level(builder) + 1;
    Partition rows = level->a.rows;
    int64_t entries = level->a.csr.count;
    TRY(partition_reduce(setup, rows, &entries, REDUCE_SUM));
    if (rows.offsets && (entries <= builder->replicated_entries || rows.total <= COARSEST_ROWS)) {
        TRY(replicate_vectors(setup, &coarse->memory, rows, &coarse->magnitudes));
        TRY(replicate_vectors(setup, &coarse->memory, rows, &coarse->modes.vectors));
        TRY(matrix_replicate(setup, &level->a));
        TRY(matrix_replicate_columns(setup, &level[-1].p));
    }
    level->rows = level->a.rows;
    sizes->rows[sizes->count] = rows.total;
    sizes->nonzeros[sizes->count++] = entries;
    TRY(runtime_synchronize(setup->runtime));
    memory_release(&builder->fine.memory);
    builder->fine = *coarse;
    *coarse = (Carried){.memory = setup_scratch(setup)};
    return OK;
}

/* Completes the last level, and adds the next if there is to be one. */
static Status complete_level(Builder *builder, Memory *scratch)
{
    const Setup *setup = builder->setup;
    Hierarchy *hierarchy = builder->hierarchy;
    Level *level = last_level(builder);
    if (!is_at_finest(builder) && level->rows.total <= COARSEST_ROWS) {
        level->is_inverted = true;
        return coarsest_invert(setup, builder->fine.magnitudes.values, &level->a);
    }
    Diagonal diagonal = {.is_symmetric = hierarchy->is_symmetric,
                         .magnitudes = builder->fine.magnitudes.values};
    take_with_margins(scratch, column_map_span(&level->a.columns), 1, &diagonal.scales);
    TRY(setup_check(setup, scratch));
    TRY(smoother_create(setup, &hierarchy->memory, &level->a, diagonal, &level->smoother));
    if (hierarchy->sizes.count == LEVEL_LIMIT) {
        return OK;
    }

    Coarsening job = {&level->a,          hierarchy->is_symmetric, level->smoother,
                      diagonal.scales,    builder->fine.modes,     true,
                      &hierarchy->memory, &builder->coarse.memory};
    ProductBudget budget = budget_of(builder);
    if (!builder->is_convective) {
        TRY(coarsen(builder, &job, &budget));
        TRY(budget.is_exceeded ? OK : check_dominance(builder));
    }
    TRY(budget.is_exceeded || builder->is_convective ? coarsen_unsmoothed(builder, job) : OK);
    matrix_free(&builder->ap);
    if (level->p.columns.partition.total == 0) {
        return OK;
    }
    TRY(restrict_magnitudes(builder, scratch));
    TRY(matrix_round(setup, &level->p));
    TRY(matrix_round(setup, &level->r));
    return add_coarse(builder);
}

static Status build(Builder *builder, NearNullSpace near_null)
{
    TRY(add_finest(builder, near_null));
    for (int l = 0; l < builder->hierarchy->sizes.count; l++) {
        Memory scratch = setup_scratch(builder->setup);
        TRY(setup_release(&scratch, complete_level(builder, &scratch)));
    }
    return OK;
}

Status hierarchy_create(const Setup *setup, const MatrixAnalysis *matrix, NearNullSpace near_null,
                        int64_t replicated_entries, Hierarchy *hierarchy)
{
    Builder builder = {setup, matrix->csr, replicated_entries, .hierarchy = hierarchy};
    *hierarchy = (Hierarchy){.is_symmetric = matrix->is_symmetric};
    hierarchy->memory = builder.fine.memory = builder.coarse.memory = setup_scratch(setup);
    Status status = setup_release(&builder.fine.memory, build(&builder, near_null));
    memory_release(&builder.coarse.memory);
    matrix_free(&builder.ap);
    matrix_free(&hierarchy->levels[0].a);
    return status;
}

void hierarchy_free(Hierarchy *hierarchy)
{
    for (Level *level = hierarchy->levels; level < hierarchy->levels + LEVEL_LIMIT; level++) {
        matrix_free(&level->a);
        matrix_free(&level->p);
        matrix_free(&level->r);
    }
    memory_release(&hierarchy->memory);
}
