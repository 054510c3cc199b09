#include "driver/matmul/workload.h"

#include "driver/matmul/matmul.h"
#include "driver/matrix_transfer.h"

#include <inttypes.h>

static const double DOUBTFUL_ERROR = 0.05;

static MatrixOutput output_of(const Matmul *matmul, MatrixBlock block)
{
    MatrixOutput output = matmul->output;
    output.is_vector = matmul->problem.gives_vector;
    output.block = block;
    return output;
}

/* The checkpoint's copies also cover reading and the output: these move blocks that a checkpoint
 * holds too, and never while it is on the host. */
static Needs needs(const void *self, int ranks)
{
    const Matmul *matmul = self;
    Tiling tiling = matmul_tiling(matmul, ranks);
    Precision precision = matmul_precision(matmul);
    Needs needs =
        product_needs(&tiling, precision, matmul->settings->method, matmul->machine.device);
    WriteJob checkpoint = matmul_plan_checkpoint(matmul, &tiling);
    writer_count_memory(&needs.memory, &checkpoint, 1, 1);
    needs.checkpoint_bytes = checkpoint.file_bytes;
    MatrixOutput output = output_of(matmul, blocks_describe(&tiling, precision, MATRIX_C, 0));
    needs.output_bytes = *output.path ? matrix_output_bytes(&output) : 0;
    return needs;
}

static Status count(void *self, int ranks, StepCost *cost)
{
    const Matmul *matmul = self;
    Tiling tiling = matmul_tiling(matmul, ranks);
    *cost = panels_step_cost(&tiling, matmul_precision(matmul),
                             summa_schedule(&tiling, matmul->settings->method == METHOD_EMULATED));
    return OK;
}

static void introduce(const Matmul *matmul)
{
    Log *log = &matmul->world->log;
    const Product *product = &matmul->product;
    const Tiling *tiling = &matmul->blocks.tiling;
    Extents size = tiling->size;
    char moduli[32] = "";
    if (product_moduli(product) > 0) {
        snprintf(moduli, sizeof moduli, " (moduli: %d)", product_moduli(product));
    }
    if (product->fallback_reason) {
        log_warning(log, "going native, not %s: %s", PRODUCT_METHOD_NAMES[product->asked],
                    product->fallback_reason);
    }
    log_note(log,
             "%" PRId64 "x%" PRId64 " times %" PRId64 "x%" PRId64
             " in %s precision, %s%s, with %s; "
             "a grid of %dx%d ranks",
             size.rows, size.depth, size.depth, size.columns,
             precision_name(matmul->blocks.precision), PRODUCT_METHOD_NAMES[product->method],
             moduli, product->blas.name, tiling->grid_rows, tiling->grid_columns);
    product_warn_of_library(log, &product->blas);
    if (!*matmul->output.path) {
        log_note(log, "There is no --output, so the product is checked but not kept");
    }
}

static Status start(void *self, Runtime *runtime)
{
    Matmul *matmul = self;
    Product *product = &matmul->product;
    TRY(matmul_upload(matmul, runtime));
    TRY(product_create(&matmul->blocks, matmul->settings->method, product));
    TRY(product_prepare(product));
    if (matmul->checkpoint &&
        memcmp(&matmul->schedule, &product->schedule, sizeof(SummaSchedule)) != 0) {
        return world_agree(matmul->world,
                           bad_input("%s: its steps are not those of this version of slabwise",
                                     checkpoint_path(matmul->checkpoint)));
    }
    matmul->schedule = product->schedule;
    introduce(matmul);
    return runtime_synchronize(runtime);
}

static Status step(void *self, int64_t most)
{
    (void)most;
    Matmul *matmul = self;
    TRY(status_at(product_step(&matmul->product, matmul->step), "step %" PRId64, matmul->step + 1));
    matmul->step++;
    return OK;
}

static Position position(const void *self)
{
    const Matmul *matmul = self;
    Position position = {.step = matmul->step, .steps = matmul->schedule.steps};
    snprintf(position.remark, sizeof position.remark, "%s",
             PRODUCT_METHOD_NAMES[matmul->product.method]);
    return position;
}

static Status check_result(Matmul *matmul)
{
    Log *log = &matmul->world->log;
    FreivaldsResult *check = &matmul->check;
    TRY(product_check(&matmul->product, check));
    if (check->unchecked_rows > 0) {
        log_warning(log,
                    "%" PRId64 " of the product's rows cannot be checked: values are not finite, "
                    "or too large",
                    check->unchecked_rows);
    }
    if (check->relative_error > DOUBTFUL_ERROR) {
        log_warning(log,
                    "the product is off by %.0f%% of its own size. Its terms cancel beyond this "
                    "precision, or else it is wrong",
                    100 * check->relative_error);
    }
    return OK;
}

static Status write_output(void *self, const OutputTarget *target)
{
    Matmul *matmul = self;
    matmul->writer = target->writer;
    if (matmul->step < matmul->schedule.steps) {
        return OK;
    }
    TRY(check_result(matmul));
    return matrix_transfer_out(target, output_of(matmul, matmul->blocks.of[MATRIX_C]));
}

static Status report(void *self, json_t *summary, uint64_t *checksum, char *line, size_t bytes)
{
    const Matmul *matmul = self;
    const Product *product = &matmul->product;
    const Tiling *tiling = &matmul->blocks.tiling;
    Extents size = tiling->size;
    TRY(blocks_checksum(&matmul->blocks, checksum));
    TRY(json_merge(summary,
                   json_pack("{sI sI sI ss ss ss? si ss s[ii] sI}", "rows", (json_int_t)size.rows,
                             "inner", (json_int_t)size.depth, "columns", (json_int_t)size.columns,
                             "precision", precision_name(matmul->blocks.precision), "method",
                             PRODUCT_METHOD_NAMES[product->method], "fallback",
                             product->fallback_reason, "moduli", product_moduli(product), "library",
                             product->blas.name, "grid", tiling->grid_rows, tiling->grid_columns,
                             "steps", (json_int_t)matmul->step)));
    if (matmul->step < matmul->schedule.steps) {
        snprintf(line, bytes, "Took %" PRId64 " of %" PRId64 " steps", matmul->step,
                 matmul->schedule.steps);
        return OK;
    }

    FreivaldsResult check = matmul->check;
    double error = size.rows > 0 && check.unchecked_rows == size.rows ? NAN : check.error;
    snprintf(line, bytes,
             isnan(error) ? "The product is %" PRId64 "x%" PRId64
                          : "The product is %" PRId64 "x%" PRId64
                            "; a random vector finds an error of %.2g",
             size.rows, size.columns, error);
    return json_merge(summary,
                      json_pack("{so so sf sI}", "error", json_measure(error), "relative_error",
                                json_measure(isnan(error) ? NAN : check.relative_error),
                                "error_bound", product_error_bound(product), "unchecked_rows",
                                (json_int_t)check.unchecked_rows));
}

static Files files(const void *self)
{
    const Matmul *matmul = self;
    return (Files){{matmul->files[0].path, matmul->files[1].path, ""}, matmul->output.path};
}

const Workload MATMUL_WORKLOAD = {
    .command = "matmul",
    .create = matmul_create,
    .load = matmul_load,
    .destroy = matmul_destroy,
    .needs = needs,
    .verify = matmul_verify,
    .count = count,
    .start = start,
    .step = step,
    .position = position,
    .write = write_output,
    .save = matmul_save,
    .report = report,
    .files = files,
};
