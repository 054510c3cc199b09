/* bench streams: copies that overlap kernels, and the cost of a launch. */
#include "cli/bench/words.h"

#include "device/gpu_only.h"

#include <inttypes.h>

/* Both are prime, so that no number of streams divides them. */
enum { GPU_WORDS = 33554467, CPU_WORDS = 1048583 };

/* With this many rounds, an H100's kernel takes about as long as a copy. */
enum { ROUNDS = 1024 };

enum { STREAM_LIMIT = 32, LAUNCHES = 1000, LAUNCH_WORDS = 1000 };

enum { COPY_IN = 1, COMPUTE = 2, COPY_OUT = 4, ALL_PHASES = 7 };

typedef struct {
    Bench *bench;
    int64_t count;
    Memory memory;
    uint32_t *source;
    uint32_t *target;
    uint32_t *device[2];
    Stream *streams[STREAM_LIMIT];
    int stream_count;
    int phases;
    StreamGraph *graph;
} Trial;

/* Each stream takes one piece of the words through all the phases. */
static Status run_pipeline(void *context)
{
    const Trial *trial = context;
    GpuLessons lessons = trial->bench->gpu_lessons;
    for (int s = 0; s < trial->stream_count; s++) {
        Stream *stream = trial->streams[s];
        Range piece = range_part((Range){0, trial->count}, trial->stream_count, s);
        uint32_t *arrived = trial->device[0] + piece.first;
        Stir stir = {piece.count, ROUNDS, arrived, trial->device[1] + piece.first};
        int64_t bytes = BYTES_OF(uint32_t, piece.count);
        TRY(trial->phases & COPY_IN
                ? stream_copy(stream, arrived, trial->source + piece.first, bytes)
                : OK);
        TRY(trial->phases & COMPUTE ? lessons.stir(stream, &stir) : OK);
        TRY(trial->phases & COPY_OUT
                ? stream_copy(stream, trial->target + piece.first, stir.target, bytes)
                : OK);
    }
    for (int s = 0; s < trial->stream_count; s++) {
        TRY(stream_synchronize(trial->streams[s]));
    }
    return OK;
}

/* So that a result cannot be left from the row before. */
static Status wipe(Trial *trial)
{
    Stream *stream = trial->bench->gpu.stream;
    memset(trial->target, 0, (size_t)BYTES_OF(uint32_t, trial->count));
    TRY(stream_zero(stream, trial->device[0], BYTES_OF(uint32_t, trial->count)));
    TRY(stream_zero(stream, trial->device[1], BYTES_OF(uint32_t, trial->count)));
    return stream_synchronize(stream);
}

static Status time_phases(Trial *trial, json_t *rows, double *longest)
{
    static const char *const NAMES[] = {"GPU, copy in alone", "GPU, kernel alone",
                                        "GPU, copy out alone"};
    TRY(wipe(trial));
    trial->stream_count = 1;
    for (int phase = 0; phase < COUNT_OF(NAMES); phase++) {
        Measurement time;
        trial->phases = 1 << phase;
        TRY(bench_time(NULL, run_pipeline, trial, 0.1, 5, &time));
        table_add_row(rows, NAMES[phase], time);
        *longest = fmax(*longest, time.median);
    }
    return words_check("each phase alone", trial->target, trial->count, ROUNDS);
}

static Status time_overlap(Trial *trial, json_t *rows)
{
    static const int COUNTS[] = {1, 2, 3, 4, 7, 8, 16, STREAM_LIMIT};
    double longest = 0;
    double serial = 0;
    TRY(time_phases(trial, rows, &longest));
    trial->phases = ALL_PHASES;
    for (int c = 0; c < COUNT_OF(COUNTS); c++) {
        char name[64];
        snprintf(name, sizeof name, "GPU, all three on %d stream%s", COUNTS[c], c ? "s" : "");
        Measurement time;
        trial->stream_count = COUNTS[c];
        TRY(wipe(trial));
        TRY(bench_time(NULL, run_pipeline, trial, 0.2, 5, &time));
        TRY(words_check(name, trial->target, trial->count, ROUNDS));

        serial = c == 0 ? time.median : serial;
        json_t *row = table_add_row(rows, name, time);
        json_object_set_new(row, "streams", json_integer(COUNTS[c]));
        table_set(row, "speedup", serial / time.median);
        table_set(row, "share_of_peak", longest / time.median);
    }
    return OK;
}

static Status queue_launches(void *context)
{
    const Trial *trial = context;
    const Worker *gpu = &trial->bench->gpu;
    for (int launch = 0; launch < LAUNCHES; launch++) {
        Stir stir = {size_min(LAUNCH_WORDS, trial->count), 1, trial->device[launch > 0],
                     trial->device[1]};
        TRY(trial->bench->gpu_lessons.stir(gpu->stream, &stir));
    }
    return OK;
}

static Status run_launches(void *context)
{
    const Trial *trial = context;
    Stream *stream = trial->bench->gpu.stream;
    TRY(trial->graph ? graph_launch(trial->graph, stream) : queue_launches(context));
    return stream_synchronize(stream);
}

static Status time_launches(Trial *trial, const char *name, json_t *rows, double *one_by_one)
{
    Stream *stream = trial->bench->gpu.stream;
    int64_t count = size_min(LAUNCH_WORDS, trial->count);
    Measurement time;
    TRY(wipe(trial));
    TRY(stream_copy(stream, trial->device[0], trial->source, BYTES_OF(uint32_t, count)));
    TRY(bench_time(NULL, run_launches, trial, 0.2, 5, &time));
    TRY(stream_copy(stream, trial->target, trial->device[1], BYTES_OF(uint32_t, count)));
    TRY(stream_synchronize(stream));
    TRY(words_check(name, trial->target, count, LAUNCHES));

    *one_by_one = trial->graph ? *one_by_one : time.median;
    json_t *row = table_add_row(rows, name, time);
    table_set(row, "seconds_per_launch", time.median / LAUNCHES);
    table_set(row, "speedup", *one_by_one / time.median);
    return OK;
}

static const Column COLUMNS[] = {{"case", "streams", AS_TEXT},
                                 {"seconds", "time", AS_SECONDS},
                                 {"spread", "spread", AS_PERCENT},
                                 {"seconds_per_launch", "each", AS_SECONDS},
                                 {"speedup", "speed-up", AS_RATIO},
                                 {"share_of_peak", "peak", AS_PERCENT},
                                 {0}};

static Status measure_gpu(Trial *trial, json_t *rows)
{
    const Worker *gpu = &trial->bench->gpu;
    for (int s = 0; s < STREAM_LIMIT; s++) {
        TRY(stream_create(gpu->device, "piece", PRIORITY_NORMAL, &trial->streams[s]));
    }
    TRY(time_overlap(trial, rows));

    double one_by_one = 0;
    TRY(time_launches(trial, "1,000 tiny kernels, one by one", rows, &one_by_one));
    TRY(graph_create(gpu->stream, queue_launches, trial, &trial->graph));
    return time_launches(trial, "the same as one CUDA graph", rows, &one_by_one);
}

static void take_arrays(Memory *memory, Trial *trial)
{
    MEMORY_TAKE_IN(memory, IN_PINNED, trial->source, trial->count);
    MEMORY_TAKE_IN(memory, IN_PINNED, trial->target, trial->count);
    for (int d = 0; trial->bench->gpu.device && d < COUNT_OF(trial->device); d++) {
        MEMORY_TAKE(memory, trial->device[d], trial->count);
    }
}

static Status measure(Trial *trial, json_t *rows)
{
    Bench *bench = trial->bench;
    Memory counter = memory_counter(1);
    take_arrays(&counter, trial);
    TRY(bench_check_room(bench, trial->count, "words", &counter));
    take_arrays(&trial->memory, trial);
    TRY(memory_check(&trial->memory));
    words_fill(trial->source, trial->count);
    TRY(words_stir_on_cpu(bench, (Stir){trial->count, ROUNDS, trial->source, trial->target}, rows));
    TRY(bench->gpu.device ? measure_gpu(trial, rows) : OK);
    if (!bench->prints) {
        return OK;
    }
    table_print(COLUMNS, rows, 0);
    printf("\nEach of %" PRId64 " words goes through %d rounds of arithmetic.\n", trial->count,
           ROUNDS);
    if (bench->gpu.device) {
        puts("speed-up  over one stream, or over launches one by one\n"
             "peak      the longest phase alone, over the time: perfect overlap gives 100%");
    }
    return OK;
}

Status bench_streams(Bench *bench)
{
    json_t *rows;
    TRY(bench_add_rows(bench, "streams", &rows));
    Trial trial = {.bench = bench,
                   .count = bench_size(bench, GPU_WORDS, CPU_WORDS),
                   .memory.runtime = bench->runtime};
    Status status = runtime_drain(bench->runtime, measure(&trial, rows));
    for (int s = 0; s < STREAM_LIMIT; s++) {
        stream_destroy(trial.streams[s]);
    }
    graph_destroy(trial.graph);
    memory_release(&trial.memory);
    return status;
}
