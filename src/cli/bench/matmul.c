/* bench matmul: each method on all ranks, in turn with one plain call to the library on rank 0. */
#include "base/host.h"
#include "cli/bench/plain_product.h"
#include "dense/product.h"
#include "driver/capacity.h"

#include <inttypes.h>
#include <stdlib.h>

enum { GPU_SIZE = 16384, CPU_SIZE = 1536, SEED = 1, TURNS = 5 };

/* A card with less than this has room for half of that size. */
static const double GPU_SIZE_BYTES = 20e9;

typedef struct {
    Bench *bench;
    int64_t n;
    Precision precision;
    Judge *judge;
    PlainProduct plain; /* on rank 0 */
    Blocks blocks;
    Product product;
    double peak;
    double plain_times[3 * TURNS];
    int plain_count;
    json_t *rows;
} Trial;

static Tiling tiling_of(const Trial *trial, int ranks)
{
    const Runtime *runtime = trial->bench->runtime;
    return tiling_make((Extents){trial->n, trial->n, trial->n},
                       (GridRequest){runtime->device->kind, ranks, runtime->world->nodes > 1, 0});
}

static Needs trial_needs(const void *context, int ranks)
{
    const Trial *trial = context;
    Tiling tiling = tiling_of(trial, ranks);
    Needs needs = product_needs(&tiling, PRECISION_DOUBLE, METHOD_EMULATED,
                                trial->bench->runtime->device->kind);
    if (trial->bench->runtime->world->rank == 0) {
        plain_count_memory(&needs.memory, trial->bench, PRECISION_DOUBLE, trial->n);
    }
    return needs;
}

/* A card slows as it heats, so each time is set against the plain call just before it. */
static Status take_turn(Trial *trial, double *plain, double *own)
{
    World *world = trial->bench->runtime->world;
    *plain = -host_seconds();
    Status status = world->rank == 0 ? plain_multiply(&trial->plain) : OK;
    *plain += host_seconds();
    TRY(world_agree(world, status));

    *own = -host_seconds();
    TRY(product_multiply(&trial->product));
    *own += host_seconds();
    return world_max_real(world, own, 1);
}

static Status check_method(Trial *trial, double *error)
{
    Runtime *runtime = trial->bench->runtime;
    double bound = product_error_bound(&trial->product);
    FreivaldsResult check;
    TRY(product_check(&trial->product, &check));
    TRY(judge_error(trial->judge, runtime->compute, &trial->blocks.of[MATRIX_C], error));
    TRY(world_max_real(runtime->world, error, 1));
    return *error <= bound ? OK
                           : failure("bench matmul: the %s product is wrong: the error is %g",
                                     PRODUCT_METHOD_NAMES[trial->product.method], *error);
}

static Status measure_method(Trial *trial, ProductMethod method, json_t *rows)
{
    Runtime *runtime = trial->bench->runtime;
    MatrixBlock *c = &trial->blocks.of[MATRIX_C];
    TRY(stream_zero(runtime->compute, c->data, matrix_block_bytes(c)));
    product_destroy(&trial->product);
    TRY(product_create(&trial->blocks, method, &trial->product));

    double times[TURNS];
    double ratios[TURNS];
    TRY(take_turn(trial, ratios, times)); /* to warm up */
    for (int turn = 0; turn < TURNS; turn++) {
        double *plain = &trial->plain_times[trial->plain_count++];
        TRY(take_turn(trial, plain, &times[turn]));
        ratios[turn] = *plain / times[turn];
    }
    double error = 0;
    TRY(check_method(trial, &error));

    char name[64];
    snprintf(name, sizeof name, "slabwise %s%s", PRODUCT_METHOD_NAMES[method],
             trial->product.fallback_reason ? ", gone native" : "");
    json_t *row =
        bench_add_product_row(rows, name, c, measurement_of(times, TURNS), trial->peak, error);
    table_set(row, "speedup", measurement_of(ratios, TURNS).median);
    if (method == METHOD_EMULATED) {
        json_object_set_new(row, "moduli", json_integer(product_moduli(&trial->product)));
    }
    return OK;
}

static Status add_baselines(Trial *trial)
{
    Measurement time = measurement_of(trial->plain_times, trial->plain_count);
    size_t first = json_array_size(trial->rows);
    TRY(plain_add_rivals(&trial->plain, trial->rows));
    TRY(plain_add_row(&trial->plain, time, trial->rows));
    for (size_t r = first; r < json_array_size(trial->rows); r++) {
        json_t *row = json_array_get(trial->rows, r);
        table_set(row, "speedup", time.median / table_get(row, "seconds"));
    }
    return OK;
}

static Status set_up(Trial *trial)
{
    Runtime *runtime = trial->bench->runtime;
    Tiling tiling = tiling_of(trial, runtime->world->size);
    TRY(judge_create(trial->n, trial->precision, SEED, &trial->judge));
    TRY(blocks_create(runtime, &tiling, trial->precision, &trial->blocks));
    TRY(blocks_fill_random(&trial->blocks, MATRIX_A, SEED));
    TRY(blocks_fill_random(&trial->blocks, MATRIX_B, SEED));
    return runtime->world->rank == 0 ? plain_create(trial->bench, trial->judge, trial->precision,
                                                    trial->n, SEED, &trial->plain)
                                     : OK;
}

static Status measure(Trial *trial, json_t *methods)
{
    Bench *bench = trial->bench;
    World *world = bench->runtime->world;
    TRY(capacity_check(bench->runtime, trial_needs, trial));
    TRY(world_agree(world, set_up(trial)));
    if (trial->precision == PRECISION_SINGLE) {
        product_warn_of_library(&world->log, &trial->plain.cpu_blas);
    }
    TRY(bench_peak(world, bench_worker(bench), trial->precision, &trial->peak));

    TRY(measure_method(trial, METHOD_NATIVE, methods));
    TRY(measure_method(trial, METHOD_EMULATED, methods));
    if (bench->gpu.device && trial->precision == PRECISION_SINGLE) {
        TRY(measure_method(trial, METHOD_TF32, methods));
    }
    TRY(world_agree(world, world->rank == 0 ? add_baselines(trial) : OK));
    json_array_extend(trial->rows, methods);
    return OK;
}

static Status run_precision(Bench *bench, int64_t n, Precision precision, json_t *rows)
{
    Trial trial = {.bench = bench, .n = n, .precision = precision, .rows = rows};
    size_t first = json_array_size(rows);
    json_t *methods = json_array();
    Status status = runtime_drain(bench->runtime, measure(&trial, methods));
    json_decref(methods);
    product_destroy(&trial.product);
    blocks_destroy(&trial.blocks);
    plain_destroy(&trial.plain);
    free(trial.judge);

    bool gpu = bench->gpu.device != NULL;
    char title[64];
    snprintf(title, sizeof title, "%" PRId64 " x %" PRId64 ", %s", n, n, precision_name(precision));
    const Column columns[] = {
        {"case", title, AS_TEXT},
        {"seconds", "time", AS_SECONDS},
        {"spread", "spread", AS_PERCENT},
        {"flops_per_second", gpu ? "TFLOP/s" : "GFLOP/s", gpu ? AS_TERA : AS_GIGA},
        {"share_of_peak", "peak", AS_PERCENT},
        {"speedup", "speed-up", AS_RATIO},
        {"error", "error", AS_POWER_OF_TEN},
        {"moduli", "moduli", AS_COUNT},
        {0}};
    if (!status && bench->prints) {
        table_print(columns, rows, first);
    }
    return status;
}

static Status choose_size(Bench *bench, int64_t *n)
{
    double room = INFINITY;
    TRY(bench->gpu.device ? device_memory_free(bench->gpu.device, &room) : OK);
    room /= (double)size_max(1, bench->runtime->placement.gpu_sharers);
    *n = bench_size(bench, room < GPU_SIZE_BYTES ? GPU_SIZE / 2 : GPU_SIZE, CPU_SIZE);
    TRY(world_reduce(bench->runtime->world, n, 1, REDUCE_MIN));
    return *n <= MATRIX_SIDE_LIMIT ? OK : bad_input("--n: a matrix has at most 2^30 rows");
}

Status bench_matmul(Bench *bench)
{
    json_t *rows;
    int64_t n;
    TRY(choose_size(bench, &n));
    TRY(bench_add_rows(bench, "matmul", &rows));
    TRY(run_precision(bench, n, PRECISION_SINGLE, rows));
    TRY(run_precision(bench, n, PRECISION_DOUBLE, rows));
    if (bench->prints) {
        printf(
            "\nslabwise  on %d rank(s), conversions included; the library runs on one\n"
            "speed-up  over the one call, which is timed in turn with each method\n"
            "peak      of a loop of multiply-adds on the same processors; tensor cores exceed it\n"
            "error     the largest |C - exact| / (|A| |B|) in a sample of up to %d entries\n",
            bench->runtime->world->size, LATTICE * LATTICE);
    }
    return OK;
}
