#include "dense/product.h"

#include "dense/ozaki/scales.h"
#include "kernels/dense/table.h"

const char *const PRODUCT_METHOD_NAMES[] = {"auto", "native", "emulated", "tf32", NULL};

ProductMethod product_default_method(Precision precision, bool slow_double)
{
    return precision == PRECISION_DOUBLE && slow_double ? METHOD_EMULATED : METHOD_NATIVE;
}

/* The panels are still there during the check. */
static void count_method(Memory *counter, const Tiling *tiling, Precision precision, bool emulates)
{
    Memory stage = memory_counter(counter->ranks);
    panels_count_memory(&stage, tiling, precision, summa_schedule(tiling, emulates));
    freivalds_count_memory(&stage, tiling);
    memory_count_stage(counter, &stage);
}

/* An emulated product may fall back to the native one, with that one's panels. */
Needs product_needs(const Tiling *tiling, Precision precision, ProductMethod method,
                    DeviceKind device)
{
    Needs needs = {.slabs = tiling_rows(tiling, MATRIX_C),
                   .elements = "rows",
                   .grid_columns = tiling->grid_columns,
                   .memory = memory_counter(tiling->grid_rows * tiling->grid_columns),
                   .thread_bytes = device == DEVICE_GPU ? 0 : BLAS_THREAD_BYTES};
    needs.memory.held.device = device == DEVICE_GPU ? BLAS_WORKSPACE_BYTES : 0;
    blocks_count_memory(&needs.memory, tiling, precision);
    count_method(&needs.memory, tiling, precision, false);
    if (method == METHOD_EMULATED) {
        ozaki_count_memory(&needs.memory, tiling, device);
        count_method(&needs.memory, tiling, precision, true);
    }
    return needs;
}

Status product_create(const Blocks *blocks, ProductMethod method, Product *product)
{
    Runtime *runtime = blocks->runtime;
    *product = (Product){.blocks = blocks, .asked = method};
    Status status = dense_kernels(runtime->device).blas_open(runtime->device, &product->blas);
    if (!status && method == METHOD_EMULATED) {
        status = ozaki_create(blocks, &product->ozaki);
    }
    return world_agree(runtime->world, status);
}

void product_destroy(Product *product)
{
    if (product->blocks) {
        dense_kernels(product->blocks->runtime->device).blas_close(&product->blas);
        panels_destroy(&product->panels);
        ozaki_destroy(&product->ozaki);
    }
    *product = (Product){0};
}

Status product_prepare(Product *product)
{
    const Blocks *blocks = product->blocks;
    if (product->asked == METHOD_EMULATED) {
        TRY(ozaki_prepare(&product->ozaki, &product->fallback_reason));
    } else if (product->asked == METHOD_TF32 && blocks->runtime->device->kind != DEVICE_GPU) {
        product->fallback_reason = "a CPU has no TF32";
    }
    ProductMethod method = product->fallback_reason ? METHOD_NATIVE : product->asked;
    product->fetched = -1;
    if (method == product->method) {
        return OK;
    }
    product->method = method;
    product->schedule = summa_schedule(&blocks->tiling, method == METHOD_EMULATED);
    panels_destroy(&product->panels);
    return world_agree(blocks->runtime->world,
                       panels_create(blocks, product->schedule, &product->panels));
}

static Status multiply_tiles(Product *product, Stage stage)
{
    const Blocks *blocks = product->blocks;
    Runtime *runtime = blocks->runtime;
    BlockCyclic all;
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
               ? ozaki_multiply(&product->ozaki, &product->blas, &product->panels, stage)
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
    product->fetched = step + 1 < product->schedule.steps ? step + 1 : -1;
    TRY(product->fetched < 0 ? OK : panels_begin(panels, step + 1, true));
    TRY(multiply(product, step));
    TRY(product->fetched < 0 ? OK : panels_end(panels));
    return runtime_synchronize(product->blocks->runtime);
}

Status product_multiply(Product *product)
{
    TRY(product_prepare(product));
    for (int64_t step = 0; step < product->schedule.steps; step++) {
        TRY(product_step(product, step));
    }
    return OK;
}

Status product_check(const Product *product, FreivaldsResult *result)
{
    return freivalds_check(product->blocks, product_error_bound(product), result);
}

double product_error_bound(const Product *product)
{
    Precision precision = product->blocks->precision;
    int64_t depth = product->blocks->tiling.size.depth;
    double roundoff = precision_roundoff(precision);
    double joining = (double)(size_divide_up(depth, product->schedule.depth) + 1) * roundoff;
    if (product->method == METHOD_EMULATED) {
        return scales_tolerance(precision, depth) + joining;
    }

    /* Tensor cores may truncate instead of rounding: both factors after 11 bits, and each sum. */
    double summing = (double)product->schedule.depth * roundoff + joining;
    return product->method == METHOD_TF32 ? 0x1p-9 + 2 * summing : summing;
}

int product_moduli(const Product *product)
{
    return product->method == METHOD_EMULATED ? product->ozaki.moduli.count : 0;
}

void product_warn_of_library(Log *log, const Blas *blas)
{
    if (blas->assumes_old_processor) {
        log_warning(log,
                    "%s does not know this processor, and runs several times slower than it "
                    "could; set OPENBLAS_CORETYPE to Haswell, or with AVX-512 to SkylakeX",
                    blas->name);
    }
}
