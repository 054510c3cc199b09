/* bench memory: one round trip of an array through the GPU, from each kind of host memory. */
#include "cli/bench/words.h"

#include "base/quantity.h"
#include "device/gpu_only.h"

enum { DEFAULT_WORDS = 1 << 24, MOST_WORDS = 1 << 28, PAGE_WORDS = 1024 };

typedef enum { PAGEABLE, PINNED, MANAGED, PREFETCHED, KINDS } Kind;

static const char *const NAMES[KINDS] = {"pageable", "pinned", "managed", "managed, prefetched"};

typedef struct {
    Bench *bench;
    int64_t count;
    int64_t bytes;
    Memory memory;
    uint32_t *host[KINDS];
    uint32_t *device;

    Kind kind;
    int trips;
    volatile uint32_t last_read;
} Trial;

static Status move(const Trial *trial, bool to_host)
{
    Stream *stream = trial->bench->gpu.stream;
    uint32_t *host = trial->host[trial->kind];
    if (trial->kind >= MANAGED) {
        return trial->kind == PREFETCHED ? gpu_prefetch(stream, host, trial->bytes, to_host) : OK;
    }
    return stream_copy(stream, to_host ? host : trial->device, to_host ? trial->device : host,
                       trial->bytes);
}

/* Managed memory comes back only when the host touches it, so every trip ends with that. */
static Status round_trip(void *context)
{
    Trial *trial = context;
    const Worker *gpu = &trial->bench->gpu;
    uint32_t *host = trial->host[trial->kind];
    uint32_t *words = trial->kind >= MANAGED ? host : trial->device;
    TRY(move(trial, false));
    TRY(trial->bench->gpu_lessons.stir(gpu->stream, &(Stir){trial->count, 1, words, words}));
    TRY(move(trial, true));
    TRY(stream_synchronize(gpu->stream));
    for (int64_t i = 0; i < trial->count; i += PAGE_WORDS) {
        trial->last_read = host[i];
    }
    trial->trips++;
    return OK;
}

static Status copy_both_ways(void *context)
{
    const Trial *trial = context;
    TRY(move(trial, false));
    TRY(move(trial, true));
    return stream_synchronize(trial->bench->gpu.stream);
}

static Status measure_gpu(Trial *trial, json_t *rows, Measurement *link)
{
    TRY(gpu_allocate_managed(trial->bytes, &trial->host[MANAGED]));
    trial->host[PREFETCHED] = trial->host[MANAGED];
    trial->kind = PINNED;
    TRY(bench_time(NULL, copy_both_ways, trial, 0.2, 5, link));

    double pageable = 0;
    for (trial->kind = PAGEABLE; trial->kind < KINDS; trial->kind++) {
        Measurement time;
        trial->trips = 0;
        words_fill(trial->host[trial->kind], trial->count);
        TRY(bench_time(NULL, round_trip, trial, 0.3, 5, &time));
        TRY(words_check(NAMES[trial->kind], trial->host[trial->kind], trial->count, trial->trips));

        pageable = trial->kind == PAGEABLE ? time.median : pageable;
        json_t *row = table_add_row(rows, NAMES[trial->kind], time);
        table_set(row, "speedup", pageable / time.median);
        table_set(row, "share_of_peak", link->median / time.median);
    }
    return OK;
}

static void print(const Trial *trial, const json_t *rows, Measurement link)
{
    static const Column COLUMNS[] = {{"case", "memory", AS_TEXT},
                                     {"seconds", "time", AS_SECONDS},
                                     {"spread", "spread", AS_PERCENT},
                                     {"bytes_per_second", "GB/s", AS_GIGA},
                                     {"speedup", "speed-up", AS_RATIO},
                                     {"share_of_peak", "peak", AS_PERCENT},
                                     {0}};
    table_print(COLUMNS, rows, 0);
    printf("\nEach word of %s is changed once. GB/s counts both directions.\n",
           format_bytes((double)trial->bytes).text);
    if (trial->bench->gpu.device) {
        printf(
            "time      to the GPU, through a kernel, and back until the host has read each page\n"
            "speed-up  over pageable memory, which is what malloc gives\n"
            "peak      of the link's %.1f GB/s, from pinned copies alone\n",
            2e-9 * (double)trial->bytes / link.median);
    }
}

static void take_arrays(Memory *memory, Trial *trial)
{
    MEMORY_TAKE_IN(memory, IN_HOST, trial->host[PAGEABLE], trial->count);
    MEMORY_TAKE_IN(memory, IN_PINNED, trial->host[PINNED], trial->count);
    MEMORY_TAKE(memory, trial->device, trial->bench->gpu.device ? trial->count : 0);
}

/* Managed memory moves between the host and the GPU, so it needs room on both. */
static Status check_room(Trial *trial)
{
    Memory counter = memory_counter(1);
    take_arrays(&counter, trial);
    if (trial->bench->gpu.device) {
        MEMORY_TAKE_IN(&counter, IN_HOST, trial->host[MANAGED], trial->count);
        MEMORY_TAKE(&counter, trial->host[MANAGED], trial->count);
    }
    return bench_check_room(trial->bench, trial->count, "words", &counter);
}

static Status measure(Trial *trial, json_t *rows)
{
    Bench *bench = trial->bench;
    TRY(check_room(trial));
    take_arrays(&trial->memory, trial);
    TRY(memory_check(&trial->memory));
    words_fill(trial->host[PAGEABLE], trial->count);
    TRY(words_stir_on_cpu(
        bench, (Stir){trial->count, 1, trial->host[PAGEABLE], trial->host[PINNED]}, rows));

    Measurement link = {0};
    TRY(bench->gpu.device ? measure_gpu(trial, rows, &link) : OK);
    for (size_t r = 0; r < json_array_size(rows); r++) {
        json_t *row = json_array_get(rows, r);
        table_set(row, "bytes_per_second", 2 * (double)trial->bytes / table_get(row, "seconds"));
    }
    if (bench->prints) {
        print(trial, rows, link);
    }
    return OK;
}

Status bench_memory(Bench *bench)
{
    int64_t count = bench_size(bench, DEFAULT_WORDS, DEFAULT_WORDS);
    if (count > MOST_WORDS) {
        return bad_input("bench memory takes at most 1 GiB of managed memory, which is --n 256M");
    }
    json_t *rows;
    TRY(bench_add_rows(bench, "memory", &rows));
    Trial trial = {.bench = bench,
                   .count = count,
                   .bytes = BYTES_OF(uint32_t, count),
                   .memory.runtime = bench->runtime};
    Status status = runtime_drain(bench->runtime, measure(&trial, rows));
    gpu_release_managed(trial.host[MANAGED]);
    memory_release(&trial.memory);
    return status;
}
