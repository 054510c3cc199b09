/* bench vector-add: one addition for every twelve bytes, so that memory and links decide. */
#include "cli/bench/bench.h"

#include "device/gpu_only.h"
#include "driver/capacity.h"

#include <inttypes.h>

enum { GPU_FLOATS = 1 << 26, CPU_FLOATS = 1 << 24, FEWEST = 1 << 8, GROWTH = 4, VECTORS = 3 };

typedef struct {
    Bench *bench;
    Memory memory;
    Range own; /* of the vectors' elements */
    float *host[VECTORS];
    float *device[VECTORS];
} Trial;

static VectorAdd addition(const Trial *trial, float *const vectors[VECTORS])
{
    return (VectorAdd){trial->own.count, vectors[0], vectors[1], vectors[2]};
}

static int64_t own_bytes(const Trial *trial)
{
    return BYTES_OF(float, trial->own.count);
}

static Status on_one_thread(void *context)
{
    const Trial *trial = context;
    VectorAdd add = addition(trial, trial->host);
    trial->bench->cpu_lessons.add_plainly(&add);
    return OK;
}

static Status on_all_threads(void *context)
{
    const Trial *trial = context;
    const Worker *cpu = &trial->bench->cpu;
    VectorAdd add = addition(trial, trial->host);
    trial->bench->cpu_lessons.add(&add, cpu->device->threads);
    return OK;
}

static Status on_gpu(const Trial *trial, bool copies)
{
    const Worker *gpu = &trial->bench->gpu;
    int64_t bytes = copies ? own_bytes(trial) : 0;
    VectorAdd add = addition(trial, trial->device);
    TRY(stream_copy(gpu->stream, trial->device[0], trial->host[0], bytes));
    TRY(stream_copy(gpu->stream, trial->device[1], trial->host[1], bytes));
    TRY(trial->bench->gpu_lessons.add(gpu->stream, &add));
    TRY(stream_copy(gpu->stream, trial->host[2], trial->device[2], bytes));
    return stream_synchronize(gpu->stream);
}

static Status with_copies(void *context)
{
    return on_gpu(context, true);
}

static Status kernel_alone(void *context)
{
    return on_gpu(context, false);
}

enum { ONE_THREAD, ALL_THREADS, WITH_COPIES, KERNEL_ALONE, WAYS };

/* The kernel alone finds its input where the way before it left that. */
static const struct {
    const char *key;
    Status (*work)(void *context);
} WAY[WAYS] = {{"one_thread_seconds", on_one_thread},
               {"all_threads_seconds", on_all_threads},
               {"gpu_with_copies_seconds", with_copies},
               {"gpu_kernel_seconds", kernel_alone}};

/* Small integers, whose sums are exact and never zero. */
static float term_of(int64_t index, int vector)
{
    return (float)(1 + index % (vector ? 4099 : 8191));
}

static Status check_sums(const Trial *trial, int way)
{
    if (way == KERNEL_ALONE) {
        Stream *stream = trial->bench->gpu.stream;
        TRY(stream_copy(stream, trial->host[2], trial->device[2], own_bytes(trial)));
        TRY(stream_synchronize(stream));
    }
    for (int64_t i = 0, index = trial->own.first; i < trial->own.count; i++, index++) {
        if (trial->host[2][i] != term_of(index, 0) + term_of(index, 1)) {
            return failure("bench vector-add: sum %" PRId64 " is wrong, in %s", index,
                           WAY[way].key);
        }
    }
    return OK;
}

static Status measure_size(Trial *trial, int64_t count, double bandwidth, json_t *row)
{
    World *world = trial->bench->runtime->world;
    Stream *stream = trial->bench->gpu.stream;
    trial->own = range_part((Range){0, count}, world->size, world->rank);
    for (int64_t i = 0; i < trial->own.count; i++) {
        trial->host[0][i] = term_of(trial->own.first + i, 0);
        trial->host[1][i] = term_of(trial->own.first + i, 1);
    }

    double spread = 0;
    for (int way = 0; way < (stream ? WAYS : WITH_COPIES); way++) {
        Measurement time;
        memset(trial->host[2], 0, (size_t)own_bytes(trial));
        TRY(way >= WITH_COPIES ? stream_zero(stream, trial->device[2], own_bytes(trial)) : OK);
        TRY(bench_time(world, WAY[way].work, trial, 0.1, 5, &time));
        TRY(world_agree(world, check_sums(trial, way)));
        table_set(row, WAY[way].key, time.median);
        spread = fmax(spread, time.spread);
    }
    double bytes = VECTORS * sizeof(float) * (double)count;
    table_set(row, "spread", spread);
    table_set(row, "cpu_bytes_per_second", bytes / table_get(row, WAY[ALL_THREADS].key));
    if (stream) {
        double rate = bytes / table_get(row, WAY[KERNEL_ALONE].key);
        table_set(row, "gpu_bytes_per_second", rate);
        table_set(row, "share_of_peak", rate / bandwidth);
    }
    return OK;
}

static void take_vectors(Memory *memory, int ranks, Trial *trial)
{
    int64_t count = size_divide_up(bench_size(trial->bench, GPU_FLOATS, CPU_FLOATS), ranks);
    for (int v = 0; v < VECTORS; v++) {
        MEMORY_TAKE_IN(memory, IN_PINNED, trial->host[v], count);
        MEMORY_TAKE(memory, trial->device[v], trial->bench->gpu.device ? count : 0);
    }
}

static Needs trial_needs(const void *context, int ranks)
{
    Trial trial = *(const Trial *)context;
    Needs needs = {.slabs.elements = bench_size(trial.bench, GPU_FLOATS, CPU_FLOATS),
                   .elements = "elements",
                   .memory = memory_counter(ranks)};
    take_vectors(&needs.memory, ranks, &trial);
    return needs;
}

static Status measure_all(Trial *trial, json_t *rows, double *bandwidth)
{
    Bench *bench = trial->bench;
    World *world = bench->runtime->world;
    int64_t most = bench_size(bench, GPU_FLOATS, CPU_FLOATS);
    TRY(capacity_check(bench->runtime, trial_needs, trial));
    take_vectors(&trial->memory, world->size, trial);
    TRY(world_agree(world, memory_check(&trial->memory)));
    TRY(bench->gpu.device ? gpu_memory_bandwidth(bench->gpu.device, bandwidth) : OK);
    int64_t all =
        (int64_t)(*bandwidth / (double)size_max(1, bench->runtime->placement.gpu_sharers));
    TRY(world_reduce(world, &all, 1, REDUCE_SUM));
    *bandwidth = (double)all;

    int64_t divisor = 1;
    while (most / divisor / GROWTH >= FEWEST) {
        divisor *= GROWTH;
    }
    for (; divisor > 0; divisor /= GROWTH) {
        json_t *row = json_pack("{sI}", "elements", (json_int_t)(most / divisor));
        json_array_append_new(rows, row);
        TRY(measure_size(trial, most / divisor, *bandwidth, row));
    }
    return OK;
}

/* The size from which on the way beats both of the CPU's. */
static void print_break_even(const json_t *rows, int way, const char *name)
{
    double from = 0;
    for (size_t r = 0; r < json_array_size(rows); r++) {
        const json_t *row = json_array_get(rows, r);
        double cpu =
            fmin(table_get(row, WAY[ONE_THREAD].key), table_get(row, WAY[ALL_THREADS].key));
        bool wins = table_get(row, WAY[way].key) < cpu;
        from = !wins ? 0 : from > 0 ? from : table_get(row, "elements");
    }
    if (from > 0) {
        printf("%s beats the CPU from %.0f elements on.\n", name, from);
    } else {
        printf("%s does not beat the CPU at the largest size.\n", name);
    }
}

static void print(const Bench *bench, const json_t *rows, double bandwidth)
{
    static const Column COLUMNS[] = {{"elements", "floats added", AS_COUNT},
                                     {"one_thread_seconds", "1 thread", AS_SECONDS},
                                     {"all_threads_seconds", "all threads", AS_SECONDS},
                                     {"gpu_kernel_seconds", "GPU kernel", AS_SECONDS},
                                     {"gpu_with_copies_seconds", "with copies", AS_SECONDS},
                                     {"spread", "spread", AS_PERCENT},
                                     {"cpu_bytes_per_second", "CPU GB/s", AS_GIGA},
                                     {"gpu_bytes_per_second", "GPU GB/s", AS_GIGA},
                                     {"share_of_peak", "peak", AS_PERCENT},
                                     {0}};
    table_print(COLUMNS, rows, 0);
    printf("\nThe vectors are spread over %d rank(s). On each:\n"
           "1 thread     a plain loop, one float at a time\n"
           "all threads  %d of them, with %s vectors\n"
           "spread       the widest among the row's times\n",
           bench->runtime->world->size, bench->cpu.device->threads,
           simd_title(bench->cpu.device->simd));
    if (bench->gpu.device) {
        printf("with copies  two vectors in and one out, through pinned memory\n"
               "peak         the kernel's share of the GPU memory's %.0f GB/s; a cache can exceed "
               "it\n\n",
               1e-9 * bandwidth);
        print_break_even(rows, KERNEL_ALONE, "The kernel alone");
        print_break_even(rows, WITH_COPIES, "The GPU with its copies");
    }
}

Status bench_vector_add(Bench *bench)
{
    json_t *rows;
    TRY(bench_add_rows(bench, "vector-add", &rows));
    Trial trial = {.bench = bench, .memory.runtime = bench->runtime};
    double bandwidth = 0;
    Status status = runtime_drain(bench->runtime, measure_all(&trial, rows, &bandwidth));
    memory_release(&trial.memory);
    if (!status && bench->prints) {
        print(bench, rows, bandwidth);
    }
    return status;
}
