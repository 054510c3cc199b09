#include "dense/emulation.h"

#include "dense/scales.h"
#include "kernels/dense/table.h"

enum { GPU_BATCH_ROWS = 4096, CPU_BATCH_ROWS = 1024 };

static int64_t batch_rows(DeviceKind device)
{
    return device == DEVICE_GPU ? GPU_BATCH_ROWS : CPU_BATCH_ROWS;
}

/* Bytes for each modulus. */
typedef struct {
    int64_t left;
    int64_t right;
    int64_t sums;
} Workspace;

static Workspace workspace_of(const Tiling *tiling, DeviceKind device, int rank)
{
    Cut cut = cut_make(tiling, true);
    int64_t rows = size_min(tiling_window(tiling, MATRIX_C, rank).rows.count, batch_rows(device));
    int64_t columns = rows > 0 ? panels_widest(tiling, cut, rank) : 0;
    rows = size_round_up(rows, RESIDUE_LINE_UNIT);
    columns = size_round_up(columns, RESIDUE_LINE_UNIT);
    return (Workspace){rows * cut.depth, columns * cut.depth, BYTES_OF(int32_t, rows * columns)};
}

static double line_count(const Tiling *tiling)
{
    Window own = tiling_window(tiling, MATRIX_C, 0);
    return (double)(own.rows.count + own.columns.count);
}

double emulation_device_bytes(const Tiling *tiling, DeviceKind device)
{
    Workspace each = workspace_of(tiling, device, 0);
    return MODULI_LIMIT * (double)(each.left + each.right + each.sums) +
           line_count(tiling) * (SURVEY_DEVICE_BYTES + sizeof(int32_t));
}

double emulation_host_bytes(const Tiling *tiling)
{
    return line_count(tiling) * (SURVEY_HOST_BYTES + sizeof(int32_t));
}

Status emulation_create(const Blocks *blocks, Emulation *emulation)
{
    *emulation = (Emulation){.blocks = blocks};
    for (Which which = MATRIX_A; which <= MATRIX_B; which++) {
        TRY(surveyor_create(blocks, which, &emulation->surveyors[which]));
        int64_t bytes = BYTES_OF(int32_t, emulation->surveyors[which].count);
        TRY(device_allocate_pinned(blocks->runtime->device, bytes, &emulation->exponents[which]));
        TRY(device_allocate(blocks->runtime->device, bytes, &emulation->device_exponents[which]));
    }
    return OK;
}

static void release_workspace(Emulation *emulation)
{
    Device *device = emulation->blocks->runtime->device;
    DEVICE_RELEASE(device, emulation->left, emulation->right, emulation->sums);
    emulation->left = emulation->right = NULL;
    emulation->sums = NULL;
}

void emulation_destroy(Emulation *emulation)
{
    if (!emulation->blocks) {
        return;
    }
    release_workspace(emulation);
    for (Which which = MATRIX_A; which <= MATRIX_B; which++) {
        surveyor_destroy(&emulation->surveyors[which]);
        device_release_pinned(emulation->blocks->runtime->device, emulation->exponents[which]);
        device_release(emulation->blocks->runtime->device, emulation->device_exponents[which]);
    }
    *emulation = (Emulation){0};
}

static Status make_workspace(Emulation *emulation, int moduli)
{
    Runtime *runtime = emulation->blocks->runtime;
    Workspace each =
        workspace_of(&emulation->blocks->tiling, runtime->device->kind, runtime->world->rank);
    release_workspace(emulation);
    emulation->moduli = moduli_make(moduli);
    TRY(runtime_allocate_zeroed(runtime, moduli * each.left, &emulation->left));
    TRY(runtime_allocate_zeroed(runtime, moduli * each.right, &emulation->right));
    return runtime_allocate_zeroed(runtime, moduli * each.sums, &emulation->sums);
}

Status emulation_prepare(Emulation *emulation, const char **obstacle)
{
    Runtime *runtime = emulation->blocks->runtime;
    bool is_finite = false;
    int moduli = 0;
    TRY(surveyors_run(emulation->surveyors, &is_finite));
    TRY(is_finite ? scales_choose(emulation->surveyors, &moduli, emulation->exponents) : OK);
    *obstacle = !is_finite ? "an entry is not finite"
                : !moduli  ? "the entries span too wide a range for the moduli"
                           : NULL;
    if (*obstacle) {
        return OK;
    }

    emulation->left_depth = -1;
    for (Which which = MATRIX_A; which <= MATRIX_B; which++) {
        TRY(stream_copy(runtime->compute, emulation->device_exponents[which],
                        emulation->exponents[which],
                        BYTES_OF(int32_t, emulation->surveyors[which].count)));
    }
    return moduli == emulation->moduli.count
               ? OK
               : world_agree(runtime->world, make_workspace(emulation, moduli));
}

static Residues residues_in(int8_t *data, int64_t lines, Stage stage)
{
    return (Residues){data, size_round_up(lines, RESIDUE_LINE_UNIT),
                      size_round_up(stage.depth.count, RESIDUE_DEPTH_UNIT)};
}

static Status run_split(const Emulation *emulation, const Split *split)
{
    Runtime *runtime = emulation->blocks->runtime;
    TRY_COMPUTE(runtime->compute, "split",
                dense_kernels(runtime->device)
                    .split[emulation->blocks->precision](runtime->compute, split));
    return OK;
}

static Status split_b(const Emulation *emulation, const Panels *panels, Stage stage, Residues right)
{
    Split split = {.moduli = emulation->moduli,
                   .by_columns = true,
                   .lines = stage.width,
                   .exponent_comb = stage.comb,
                   .exponents = emulation->device_exponents[MATRIX_B],
                   .first = stage.depth.first,
                   .span = {0, right.depth},
                   .target = right};
    split.source = panels_b(panels, stage, &split.source_comb);
    return run_split(emulation, &split);
}

static Status split_a(const Emulation *emulation, const Panels *panels, Stage stage, Range rows,
                      Residues left)
{
    const Blocks *blocks = emulation->blocks;
    Split split = {.moduli = emulation->moduli,
                   .lines = rows.count,
                   .exponent_comb = EVERY_COLUMN,
                   .exponents = emulation->device_exponents[MATRIX_A] + rows.first,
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
        TRY(run_split(emulation, &split));
    }
    return OK;
}

static Status multiply_batch(const Emulation *emulation, const ResidueMultiply *product,
                             Stage stage, Range rows)
{
    const Blocks *blocks = emulation->blocks;
    DenseKernels kernels = dense_kernels(blocks->runtime->device);
    Stream *stream = blocks->runtime->compute;
    View c = blocks_view(blocks, MATRIX_C);
    Rebuild rebuild = {.moduli = emulation->moduli,
                       .sums = product->sums,
                       .plane_rows = product->left.lines,
                       .plane_columns = product->right.lines,
                       .columns = stage.width,
                       .comb = stage.comb,
                       .row_exponents = emulation->device_exponents[MATRIX_A] + rows.first,
                       .column_exponents = emulation->device_exponents[MATRIX_B],
                       .adds = stage.depth.first > 0,
                       .target = view_part(c, blocks->precision, rows, (Range){0, c.columns})};
    TRY_COMPUTE(stream, "multiply", kernels.residue_multiply(stream, product));
    TRY_COMPUTE(stream, "rebuild", kernels.rebuild[blocks->precision](stream, &rebuild));
    return OK;
}

Status emulation_multiply(Emulation *emulation, Blas *blas, const Panels *panels, Stage stage)
{
    int64_t count = emulation->blocks->of[MATRIX_C].own.rows.count;
    int64_t batch = batch_rows(emulation->blocks->runtime->device->kind);
    ResidueMultiply product = {.blas = blas,
                               .moduli = emulation->moduli.count,
                               .right = residues_in(emulation->right, stage.width, stage),
                               .sums = emulation->sums};
    TRY(split_b(emulation, panels, stage, product.right));
    for (int64_t first = 0; first < count; first += batch) {
        Range rows = {first, size_min(batch, count - first)};
        product.left = residues_in(emulation->left, rows.count, stage);
        if (emulation->left_depth != stage.depth.first) {
            TRY(split_a(emulation, panels, stage, rows, product.left));
        }
        TRY(multiply_batch(emulation, &product, stage, rows));
    }
    emulation->left_depth = count <= batch ? stage.depth.first : -1;
    return OK;
}
