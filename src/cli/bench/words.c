#include "cli/bench/words.h"

#include <inttypes.h>

enum { PERIOD = 4099 };

void words_fill(uint32_t *words, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        words[i] = (uint32_t)(i % PERIOD);
    }
}

Status words_check(const char *name, const uint32_t *words, int64_t count, int rounds)
{
    uint32_t expected[PERIOD];
    for (uint32_t word = 0; word < PERIOD; word++) {
        expected[word] = stir_word(word, rounds);
    }
    for (int64_t i = 0; i < count; i++) {
        if (words[i] != expected[i % PERIOD]) {
            return failure("bench: word %" PRId64 " is wrong, in '%s'", i, name);
        }
    }
    return OK;
}

typedef struct {
    const Bench *bench;
    Stir stir;
} Job;

static Status run_stir(void *context)
{
    const Job *job = context;
    job->bench->cpu_lessons.stir(&job->stir, job->bench->cpu.device->threads);
    return OK;
}

Status words_stir_on_cpu(const Bench *bench, Stir stir, json_t *rows)
{
    char name[64];
    int threads = bench->cpu.device->threads;
    snprintf(name, sizeof name, "CPU, %d thread%s, no copies", threads, threads > 1 ? "s" : "");
    Measurement time;
    TRY(bench_time(NULL, run_stir, &(Job){bench, stir}, 0.3, 3, &time));
    TRY(words_check(name, stir.target, stir.count, stir.rounds));
    table_add_row(rows, name, time);
    return OK;
}
