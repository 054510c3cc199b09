/* A radix sort from the lowest digit up. Each thread counts and then moves one run of the keys. */
#include "kernels/common/cpu.h"
#include "kernels/particles/table.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, MOST_RUNS = SORT_OWN_BYTES / (4 * DIGITS) };

typedef struct {
    uint64_t *keys;
    int32_t *order;
} Pairs;

static void sort_by_digit(const SortKeys *job, int runs, int shift, Pairs from, Pairs to)
{
    int32_t(*places)[DIGITS] = job->scratch;
    Range all = {0, job->count};
#pragma omp parallel for num_threads(runs)
    for (int run = 0; run < runs; run++) {
        Range part = range_part(all, runs, run);
        memset(places[run], 0, sizeof places[run]);
        for (int64_t i = part.first; i < range_end(part); i++) {
            places[run][from.keys[i] >> shift & (DIGITS - 1)]++;
        }
    }
    for (int32_t digit = 0, before = 0; digit < DIGITS; digit++) {
        for (int run = 0; run < runs; run++) {
            int32_t count = places[run][digit];
            places[run][digit] = before;
            before += count;
        }
    }
#pragma omp parallel for num_threads(runs)
    for (int run = 0; run < runs; run++) {
        Range part = range_part(all, runs, run);
        for (int64_t i = part.first; i < range_end(part); i++) {
            int32_t place = places[run][from.keys[i] >> shift & (DIGITS - 1)]++;
            to.keys[place] = from.keys[i];
            to.order[place] = from.order[i];
        }
    }
}

static void run_sort(const void *arguments, int threads)
{
    const SortKeys *job = arguments;
    int runs = (int)size_min(host_threads_for(job->count, threads), MOST_RUNS);
    Pairs pairs[] = {{job->keys, job->order}, {job->sorted_keys, job->sorted_order}};
    int pass = 0;
    for (; pass * DIGIT_BITS < job->bits; pass++) {
        sort_by_digit(job, runs, pass * DIGIT_BITS, pairs[pass % 2], pairs[1 - pass % 2]);
    }
    if (pass % 2 == 0) {
        memcpy(job->sorted_keys, job->keys, (size_t)job->count * sizeof *job->keys);
        memcpy(job->sorted_order, job->order, (size_t)job->count * sizeof *job->order);
    }
}

static Status sort_keys(Stream *stream, const SortKeys *job)
{
    Access accesses[] = {WRITES(job->keys, BYTES_OF(uint64_t, job->count)),
                         WRITES(job->order, BYTES_OF(int32_t, job->count)),
                         WRITES(job->sorted_keys, BYTES_OF(uint64_t, job->count)),
                         WRITES(job->sorted_order, BYTES_OF(int32_t, job->count)),
                         WRITES(job->scratch, SORT_OWN_BYTES + job->count * SORT_BYTES_EACH)};
    return CPU_LAUNCH(stream, "sort", run_sort, job, accesses);
}

static void run_scan(const void *arguments, int threads)
{
    const Scan *job = arguments;
    (void)threads;
    uint32_t before = 0;
    for (int64_t i = 0; i < job->count; i++) {
        uint32_t value = job->values[i];
        job->values[i] = before;
        before += value;
    }
}

static Status scan(Stream *stream, const Scan *job)
{
    Access accesses[] = {WRITES(job->values, BYTES_OF(uint32_t, job->count)),
                         WRITES(job->scratch, scan_scratch_bytes(job->count))};
    return CPU_LAUNCH(stream, "scan", run_scan, job, accesses);
}

void cpu_add_sort_kernels(ParticleKernels *kernels)
{
    kernels->sort_keys = sort_keys;
    kernels->scan = scan;
}
