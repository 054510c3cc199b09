#include "dense/ozaki/ozaki.h"

#include "dense/ozaki/scales.h"
#include "kernels/dense/table.h"

enum { GPU_BATCH_ROWS = 4096, CPU_BATCH_ROWS = 1024 };

static int64_t batch_rows(DeviceKind device)
{
    return device == DEVICE_GPU ? GPU_BATCH_ROWS : CPU_BATCH_ROWS;
}

static int64_t vector_count(const Tiling *tiling, MatrixRole which, int rank)
{
    Window own = tiling_window(tiling, MATRIX_C, rank);
    return which == MATRIX_A ? own.rows.count : own.columns.count;
}

static void take_arrays(Memory *memory, const Tiling *tiling, int rank, Ozaki *ozaki)
{
    for (MatrixRole which = MATRIX_A; which <= MATRIX_B; which++) {
        int64_t count = vector_count(tiling, which, rank);
        ozaki->factors[which] =
            (FactorStatistics){.blocks = ozaki->blocks, .which = which, .count = count};
        statistics_take_arrays(memory, &ozaki->factors[which]);
        MEMORY_TAKE(memory, ozaki->device_exponents[which], count);
        MEMORY_TAKE_IN(memory, IN_PINNED, ozaki->exponents[which], count);
    }
}

static void take_workspace(Memory *memory, const Tiling *tiling, DeviceKind device, int rank,
                           Ozaki *ozaki)
{
    SummaSchedule schedule = summa_schedule(tiling, true);
    int64_t rows = size_min(vector_count(tiling, MATRIX_A, rank), batch_rows(device));
    int64_t columns = rows > 0 ? panels_widest(tiling, schedule, rank) : 0;
    rows = size_round_up(rows, RESIDUE_VECTOR_UNIT);
    columns = size_round_up(columns, RESIDUE_VECTOR_UNIT);
    double planes = ozaki->moduli.count;
    memory_take_zeroed(memory, planes * (double)(rows * schedule.depth), 1, &ozaki->left);
    memory_take_zeroed(memory, planes * (double)(columns * schedule.depth), 1, &ozaki->right);
    memory_take_zeroed(memory, planes * (double)(rows * columns), sizeof(int32_t), &ozaki->sums);
}

void ozaki_count_memory(Memory *counter, const Tiling *tiling, DeviceKind device)
{
    Ozaki ozaki = {.moduli.count = MODULI_LIMIT};
    take_arrays(counter, tiling, 0, &ozaki);
    take_workspace(counter, tiling, device, 0, &ozaki);
}

Status ozaki_create(const Blocks *blocks, Ozaki *ozaki)
{
    Runtime *runtime = blocks->runtime;
    *ozaki = (Ozaki){.blocks = blocks, .memory.runtime = runtime, .workspace.runtime = runtime};
    take_arrays(&ozaki->memory, &blocks->tiling, runtime->world->rank, ozaki);
    return memory_check(&ozaki->memory);
}

void ozaki_destroy(Ozaki *ozaki)
{
    memory_release(&ozaki->workspace);
    memory_release(&ozaki->memory);
    *ozaki = (Ozaki){0};
}

static Status make_workspace(Ozaki *ozaki, int moduli)
{
    Runtime *runtime = ozaki->blocks->runtime;
    memory_release(&ozaki->workspace);
    ozaki->moduli = moduli_make(moduli);
    take_workspace(&ozaki->workspace, &ozaki->blocks->tiling, runtime->device->kind,
                   runtime->world->rank, ozaki);
    return memory_check(&ozaki->workspace);
}

Status ozaki_prepare(Ozaki *ozaki, const char **fallback_reason)
{
    Runtime *runtime = ozaki->blocks->runtime;
    bool is_finite = false;
    int moduli = 0;
    TRY(statistics_find(ozaki->factors, &is_finite));
    TRY(is_finite ? scales_choose(ozaki->factors, &moduli, ozaki->exponents) : OK);
    *fallback_reason = !is_finite ? "an entry is not finite"
                       : !moduli  ? "the entries span too wide a range for the moduli"
                                  : NULL;
    if (*fallback_reason) {
        return OK;
    }

    ozaki->left_depth = -1;
    for (MatrixRole which = MATRIX_A; which <= MATRIX_B; which++) {
        TRY(stream_copy(runtime->compute, ozaki->device_exponents[which], ozaki->exponents[which],
                        BYTES_OF(int32_t, ozaki->factors[which].count)));
    }
    return moduli == ozaki->moduli.count
               ? OK
               : world_agree(runtime->world, make_workspace(ozaki, moduli));
}

static Residues residues_in(int8_t *data, int64_t vectors, Stage stage)
{
    return (Residues){data, size_round_up(vectors, RESIDUE_VECTOR_UNIT),
                      size_round_up(stage.depth.count, RESIDUE_DEPTH_UNIT)};
}

static Status run_split(const Ozaki *ozaki, const Split *split)
{
    Runtime *runtime = ozaki->blocks->runtime;
    TRY_COMPUTE(
        runtime->compute, "split",
        dense_kernels(runtime->device).split[ozaki->blocks->precision](runtime->compute, split));
    return OK;
}

static Status split_b(const Ozaki *ozaki, const Panels *panels, Stage stage, Residues right)
{
    Split split = {.moduli = ozaki->moduli,
                   .by_columns = true,
                   .vectors = stage.width,
                   .exponent_columns = stage.cyclic,
                   .exponents = ozaki->device_exponents[MATRIX_B],
                   .first = stage.depth.first,
                   .span = {0, right.depth},
                   .target = right};
    split.source = panels_b(panels, stage, &split.source_columns);
    return run_split(ozaki, &split);
}

static Status split_a(const Ozaki *ozaki, const Panels *panels, Stage stage, Range rows,
                      Residues left)
{
    const Blocks *blocks = ozaki->blocks;
    Split split = {.moduli = ozaki->moduli,
                   .vectors = rows.count,
                   .exponent_columns = EVERY_COLUMN,
                   .exponents = ozaki->device_exponents[MATRIX_A] + rows.first,
                   .first = stage.depth.first,
                   .target = left};
    for (int part = 0; part < blocks->tiling.grid_columns; part++) {
        View view = panels_a(panels, stage, part, &split.span);
        if (split.span.count == 0) {
            continue;
        }
        split.source = view_part(view, blocks->precision, rows, (Range){0, view.columns});
        if (range_end(split.span) == stage.depth.count) {
            split.span.count = left.depth - split.span.first;
        }
        TRY(run_split(ozaki, &split));
    }
    return OK;
}

static Status multiply_batch(const Ozaki *ozaki, const ResidueMultiply *product, Stage stage,
                             Range rows)
{
    const Blocks *blocks = ozaki->blocks;
    DenseKernels kernels = dense_kernels(blocks->runtime->device);
    Stream *stream = blocks->runtime->compute;
    View c = blocks_view(blocks, MATRIX_C);
    Reconstruction reconstruction = {
        .moduli = ozaki->moduli,
        .sums = product->sums,
        .plane_rows = product->left.vectors,
        .plane_columns = product->right.vectors,
        .columns = stage.width,
        .cyclic = stage.cyclic,
        .row_exponents = ozaki->device_exponents[MATRIX_A] + rows.first,
        .column_exponents = ozaki->device_exponents[MATRIX_B],
        .adds = stage.depth.first > 0,
        .target = view_part(c, blocks->precision, rows, (Range){0, c.columns})};
    TRY_COMPUTE(stream, "multiply", kernels.residue_multiply(stream, product));
    TRY_COMPUTE(stream, "rebuild", kernels.reconstruct[blocks->precision](stream, &reconstruction));
    return OK;
}

Status ozaki_multiply(Ozaki *ozaki, Blas *blas, const Panels *panels, Stage stage)
{
    int64_t count = ozaki->blocks->of[MATRIX_C].own.rows.count;
    int64_t batch = batch_rows(ozaki->blocks->runtime->device->kind);
    ResidueMultiply product = {.blas = blas,
                               .moduli = ozaki->moduli.count,
                               .right = residues_in(ozaki->right, stage.width, stage),
                               .sums = ozaki->sums};
    TRY(split_b(ozaki, panels, stage, product.right));
    for (int64_t first = 0; first < count; first += batch) {
        Range rows = {first, size_min(batch, count - first)};
        product.left = residues_in(ozaki->left, rows.count, stage);
        if (ozaki->left_depth != stage.depth.first) {
            TRY(split_a(ozaki, panels, stage, rows, product.left));
        }
        TRY(multiply_batch(ozaki, &product, stage, rows));
    }
    ozaki->left_depth = count <= batch ? stage.depth.first : -1;
    return OK;
}
