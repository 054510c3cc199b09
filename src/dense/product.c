#include "dense/product.h"

#include "dense/check.h"
#include "dense/scales.h"
#include "kernels/dense/table.h"

const char *const PRODUCT_METHOD_NAMES[] = {"auto", "native", "emulated", "tf32", NULL};

Needs product_needs(const Tiling *tiling, Precision precision, ProductMethod method,
                    DeviceKind device)
{
    Needs needs = {.slabs = tiling_rows(tiling, MATRIX_C),
                   .elements = "rows",
                   .grid_columns = tiling->grid_columns,
                   .thread_bytes = device == DEVICE_GPU ? 0 : BLAS_THREAD_BYTES};
    double workspace = (double)panels_bytes(tiling, precision, cut_make(tiling, false), 0);
    if (method == METHOD_EMULATED) {
        workspace =
            fmax(workspace, (double)panels_bytes(tiling, precision, cut_make(tiling, true), 0)) +
            emulation_device_bytes(tiling, device);
        needs.host_bytes = emulation_host_bytes(tiling);
    }
    needs.device_bytes = workspace + check_device_bytes(tiling);
    needs.host_bytes += check_host_bytes(tiling);
    for (Which which = MATRIX_A; which < MATRICES; which++) {
        MatrixBlock block = blocks_describe(tiling, precision, which, 0);
        needs.device_bytes += matrix_block_size(&block);
    }
    return needs;
}

Status product_create(const Blocks *blocks, ProductMethod method, Product *product)
{
    Runtime *runtime = blocks->runtime;
    *product = (Product){.blocks = blocks, .asked = method};
    TRY(dense_kernels(runtime->device).blas_open(runtime->device, &product->blas));
    return method == METHOD_EMULATED ? emulation_create(blocks, &product->emulation) : OK;
}

void product_destroy(Product *product)
{
    if (product->blocks) {
        dense_kernels(product->blocks->runtime->device).blas_close(&product->blas);
        panels_destroy(&product->panels);
        emulation_destroy(&product->emulation);
    }
    *product = (Product){0};
}

Status product_prepare(Product *product)
{
    const Blocks *blocks = product->blocks;
    if (product->asked == METHOD_EMULATED) {
        TRY(emulation_prepare(&product->emulation, &product->obstacle));
    } else if (product->asked == METHOD_TF32 && blocks->runtime->device->kind != DEVICE_GPU) {
        product->obstacle = "a CPU has no TF32";
    }
    ProductMethod method = product->obstacle ? METHOD_NATIVE : product->asked;
    product->fetched = -1;
    if (method == product->method) {
        return OK;
    }
    product->method = method;
    product->cut = cut_make(&blocks->tiling, method == METHOD_EMULATED);
    panels_destroy(&product->panels);
    return world_agree(blocks->runtime->world,
                       panels_create(blocks, product->cut, &product->panels));
}

static Status multiply_tiles(Product *product, Stage stage)
{
    const Blocks *blocks = product->blocks;
    Runtime *runtime = blocks->runtime;
    Comb all;
    MatrixMultiply tiles = {.blas = &product->blas,
                            .precision = blocks->precision,
                            .tf32 = product->method == METHOD_TF32,
                            .adds = stage.depth.first > 0,
                            .tile_rows = blocks->tiling.tile.rows,
                            .tile_columns = blocks->tiling.tile.columns,
                            .b = panels_b(&product->panels, stage, &all),
                            .c = blocks_view(blocks, MATRIX_C)};
    Range depth = {0};
    for (int part = 0; depth.count == 0; part++) {
        tiles.a = panels_a(&product->panels, stage, part, &depth);
    }
    TRY_COMPUTE(runtime->compute, "multiply",
                dense_kernels(runtime->device).matrix_multiply(runtime->compute, &tiles));
    return OK;
}

static Status multiply(Product *product, int64_t step)
{
    Stage stage = panels_stage(&product->panels, step);
    if (stage.width == 0 || product->blocks->of[MATRIX_C].own.rows.count == 0) {
        return OK;
    }
    return product->method == METHOD_EMULATED
               ? emulation_multiply(&product->emulation, &product->blas, &product->panels, stage)
               : multiply_tiles(product, stage);
}

/* The next step's panels travel while this one's are multiplied. */
Status product_step(Product *product, int64_t step)
{
    Panels *panels = &product->panels;
    if (product->fetched != step) {
        TRY(panels_begin(panels, step, false));
        TRY(panels_end(panels));
        TRY(runtime_synchronize(product->blocks->runtime));
    }
    product->fetched = step + 1 < product->cut.steps ? step + 1 : -1;
    TRY(product->fetched < 0 ? OK : panels_begin(panels, step + 1, true));
    TRY(multiply(product, step));
    TRY(product->fetched < 0 ? OK : panels_end(panels));
    return runtime_synchronize(product->blocks->runtime);
}

Status product_multiply(Product *product)
{
    TRY(product_prepare(product));
    for (int64_t step = 0; step < product->cut.steps; step++) {
        TRY(product_step(product, step));
    }
    return OK;
}

double product_error_bound(const Product *product)
{
    Precision precision = product->blocks->precision;
    int64_t depth = product->blocks->tiling.size.depth;
    double roundoff = precision_roundoff(precision);
    double joining = (double)(size_divide_up(depth, product->cut.depth) + 1) * roundoff;
    if (product->method == METHOD_EMULATED) {
        return scales_tolerance(precision, depth) + joining;
    }

    /* Tensor cores may cut off, and not round: both factors after 11 bits, and each sum. */
    double summing = (double)product->cut.depth * roundoff + joining;
    return product->method == METHOD_TF32 ? 0x1p-9 + 2 * summing : summing;
}

int product_moduli(const Product *product)
{
    return product->method == METHOD_EMULATED ? product->emulation.moduli.count : 0;
}

void product_warn_of_library(Log *log, const Blas *blas)
{
    if (blas->misjudges) {
        log_warning(log,
                    "%s does not know this processor, and runs several times slower than it "
                    "could; set OPENBLAS_CORETYPE to Haswell, or with AVX-512 to SkylakeX",
                    blas->name);
    }
}
