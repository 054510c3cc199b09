#include "cli/bench/plain_product.h"

#include "base/host.h"
#include "cli/bench/baselines/table.h"
#include "dense/product.h"
#include "kernels/dense/matrix_math.h"
#include "kernels/dense/table.h"

/* A CPU that would take longer multiplies only so many rows as fit in this time. */
static const double CPU_SECONDS = 25;

enum { WARM_UP_ROWS = 512 };

static MatrixBlock *main_blocks(PlainProduct *plain)
{
    return plain->bench->gpu.device ? plain->device : plain->host;
}

static Status copy_block(Stream *stream, const MatrixBlock *target, const MatrixBlock *source)
{
    return stream_copy(stream, target->data, source->data, matrix_block_bytes(source));
}

static void take_matrices(Memory *memory, Precision precision, int64_t n, PlainProduct *plain)
{
    MatrixBlock whole = {precision, n, n, {{0, n}, {0, n}}, matrix_stride(n), NULL};
    for (MatrixRole which = MATRIX_A; which < MATRICES; which++) {
        plain->host[which] = plain->device[which] = whole;
        memory_take_in(memory, IN_PINNED, matrix_block_size(&whole), 1, &plain->host[which].data);
        if (plain->bench->gpu.device) {
            memory_take(memory, matrix_block_size(&whole), 1, &plain->device[which].data);
        }
    }
}

void plain_count_memory(Memory *counter, const Bench *bench, Precision precision, int64_t n)
{
    take_matrices(counter, precision, n, &(PlainProduct){.bench = bench});
}

Status plain_create(const Bench *bench, const Judge *judge, Precision precision, int64_t n,
                    int64_t seed, PlainProduct *plain)
{
    const Worker *gpu = &bench->gpu;
    const Worker *worker = bench_worker(bench);
    *plain = (PlainProduct){.bench = bench, .judge = judge, .memory.runtime = bench->runtime};
    TRY(dense_kernels(bench->cpu.device).blas_open(bench->cpu.device, &plain->cpu_blas));
    TRY(gpu->device ? dense_kernels(gpu->device).blas_open(gpu->device, &plain->gpu_blas) : OK);
    take_matrices(&plain->memory, precision, n, plain);
    TRY(memory_check(&plain->memory));
    for (MatrixRole which = MATRIX_A; which < MATRICES; which++) {
        MatrixBlock *block = &main_blocks(plain)[which];
        MatrixRandom random = {entry_key(seed, which), 0, 0, matrix_block_view(block, block->own)};
        TRY(stream_zero(worker->stream, block->data, matrix_block_bytes(block)));
        TRY(which != MATRIX_C
                ? dense_kernels(worker->device).matrix_random[precision](worker->stream, &random)
                : OK);
        TRY(gpu->device ? copy_block(gpu->stream, &plain->host[which], block) : OK);
    }
    return stream_synchronize(worker->stream);
}

void plain_destroy(PlainProduct *plain)
{
    if (!plain->bench) {
        return;
    }
    const Worker *worker = bench_worker(plain->bench);
    dense_kernels(plain->bench->cpu.device).blas_close(&plain->cpu_blas);
    dense_kernels(worker->device).blas_close(&plain->gpu_blas);
    baseline_kernels(worker->device).plain_gemm.close(plain->gemm_state);
    memory_release(&plain->memory);
}

static Status queue_call(PlainProduct *plain, const Worker *worker,
                         const MatrixBlock blocks[MATRICES], int64_t rows)
{
    Window window = {{0, rows}, blocks->own.columns};
    MatrixMultiply call = {.precision = blocks->precision,
                           .a = matrix_block_view(&blocks[MATRIX_A], window),
                           .b = matrix_block_view(&blocks[MATRIX_B], blocks->own),
                           .c = matrix_block_view(&blocks[MATRIX_C], window)};
    return baseline_kernels(worker->device)
        .plain_gemm.multiply(worker->stream, &call, &plain->gemm_state);
}

Status plain_multiply(PlainProduct *plain)
{
    const Worker *worker = bench_worker(plain->bench);
    TRY(queue_call(plain, worker, main_blocks(plain), plain->host->rows));
    return stream_synchronize(worker->stream);
}

json_t *bench_add_product_row(json_t *rows, const char *name, const MatrixBlock *c,
                              Measurement time, double peak, double error)
{
    double rate = 2 * pow((double)c->rows, 3) / time.median;
    json_t *row = table_add_row(rows, name, time);
    json_object_set_new(row, "precision", json_string(precision_name(c->precision)));
    json_object_set_new(row, "n", json_integer(c->rows));
    table_set(row, "flops_per_second", rate);
    table_set(row, "share_of_peak", rate / peak);
    table_set(row, "error", error);
    return row;
}

/* `worker` did the work, and `reader` can reach its result. */
static Status add_judged(const PlainProduct *plain, const Worker *worker, const Worker *reader,
                         MatrixBlock c, const char *remark, Measurement time, json_t *rows)
{
    double error;
    double peak;
    char name[128];
    bool gpu = worker->device->kind == DEVICE_GPU;
    snprintf(name, sizeof name, "%s, %s%s", gpu ? "GPU" : "CPU",
             gpu ? plain->gpu_blas.name : plain->cpu_blas.name, remark);
    TRY(judge_error(plain->judge, reader->stream, &c, &error));
    if (error > (double)(c.rows + 1) * precision_roundoff(c.precision)) {
        return failure("bench matmul: the product is wrong: the error is %g, in '%s'", error, name);
    }
    TRY(bench_peak(NULL, worker, c.precision, &peak));
    bench_add_product_row(rows, name, &c, time, peak, error);
    return OK;
}

Status plain_add_row(PlainProduct *plain, Measurement time, json_t *rows)
{
    const Worker *worker = bench_worker(plain->bench);
    return add_judged(plain, worker, worker, main_blocks(plain)[MATRIX_C], ", one call", time,
                      rows);
}

static Status time_cpu(PlainProduct *plain, int64_t rows, double *seconds)
{
    const Worker *cpu = &plain->bench->cpu;
    *seconds = -host_seconds();
    TRY(queue_call(plain, cpu, plain->host, rows));
    TRY(stream_synchronize(cpu->stream));
    *seconds += host_seconds();
    return OK;
}

static Status add_cpu(PlainProduct *plain, json_t *rows)
{
    enum { MOST_REPEATS = 5 };
    const Worker *cpu = &plain->bench->cpu;
    MatrixBlock c = plain->host[MATRIX_C];
    int64_t few = size_min(c.rows, WARM_UP_ROWS);
    double seconds;
    TRY(time_cpu(plain, few, &seconds));
    TRY(time_cpu(plain, few, &seconds));
    double affordable = CPU_SECONDS * (double)few / seconds;
    c.own.rows.count = size_max(few, (int64_t)fmin(affordable, (double)c.rows));

    double times[MOST_REPEATS];
    int repeats = (int)fmax(1, fmin(MOST_REPEATS, affordable / (double)c.rows / 3));
    for (int r = 0; r < repeats; r++) {
        TRY(time_cpu(plain, c.own.rows.count, &times[r]));
        times[r] *= (double)c.rows / (double)c.own.rows.count;
    }
    char remark[64];
    snprintf(remark, sizeof remark,
             c.own.rows.count < c.rows ? ", %d thread(s), scaled from %d rows" : ", %d thread(s)",
             cpu->device->threads, (int)c.own.rows.count);
    return add_judged(plain, cpu, cpu, c, remark, measurement_of(times, repeats), rows);
}

static Status multiply_with_copies(void *context)
{
    PlainProduct *plain = context;
    const Worker *gpu = &plain->bench->gpu;
    TRY(copy_block(gpu->stream, &plain->device[MATRIX_A], &plain->host[MATRIX_A]));
    TRY(copy_block(gpu->stream, &plain->device[MATRIX_B], &plain->host[MATRIX_B]));
    TRY(queue_call(plain, gpu, plain->device, plain->host->rows));
    TRY(copy_block(gpu->stream, &plain->host[MATRIX_C], &plain->device[MATRIX_C]));
    return stream_synchronize(gpu->stream);
}

Status plain_add_rivals(PlainProduct *plain, json_t *rows)
{
    const Bench *bench = plain->bench;
    if (!bench->gpu.device) {
        return OK;
    }
    TRY(add_cpu(plain, rows));

    MatrixBlock c = plain->host[MATRIX_C];
    Measurement time;
    memset(c.data, 0, (size_t)matrix_block_bytes(&c));
    TRY(bench_time(NULL, multiply_with_copies, plain, 0.5, 3, &time));
    return add_judged(plain, &bench->gpu, &bench->cpu, c, ", with copies", time, rows);
}
