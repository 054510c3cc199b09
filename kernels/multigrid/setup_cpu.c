#include "kernels/common/cpu.h"
#include "kernels/multigrid/table.h"

/* The tally is unsigned, as only the sum over all ranks need be in range. */
#define DEFINE_KERNEL(name, Arguments, weight)                                                     \
    typedef struct {                                                                               \
        Arguments arguments;                                                                       \
        int64_t count;                                                                             \
        int64_t *tally;                                                                            \
    } name##_job;                                                                                  \
                                                                                                   \
    static void run_##name(const void *arguments, int threads)                                     \
    {                                                                                              \
        const name##_job job = *(const name##_job *)arguments;                                     \
        int team = host_threads_for(job.count * (weight), threads);                                \
        uint64_t tally = (uint64_t)*job.tally;                                                     \
        _Pragma("omp parallel for num_threads(team) firstprivate(job) reduction(+ : tally)") for ( \
            int64_t i = 0; i < job.count; i++)                                                     \
        {                                                                                          \
            tally += (uint64_t)name##_at(&job.arguments, i);                                       \
        }                                                                                          \
        *job.tally = (int64_t)tally;                                                               \
    }                                                                                              \
                                                                                                   \
    static Status queue_##name(Stream *stream, const Arguments *arguments, int64_t count,          \
                               int64_t *tally)                                                     \
    {                                                                                              \
        name##_job job = {*arguments, count, tally};                                               \
        return cpu_launch(stream, #name, run_##name, &job, sizeof job, NULL, 0);                   \
    }

EACH_SETUP_KERNEL(DEFINE_KERNEL)

static void run_prefix_sum(const void *arguments, int threads)
{
    (void)threads;
    const PrefixSum *job = arguments;
    int64_t sum = 0;
    for (int64_t i = 0; i < job->count; i++) {
        int64_t value = job->values[i];
        job->values[i] = sum;
        sum += value;
    }
}

static Status prefix_sum(Stream *stream, const PrefixSum *job)
{
    Access accesses[] = {WRITES(job->values, BYTES_OF(int64_t, job->count))};
    return CPU_LAUNCH(stream, "prefix sum", run_prefix_sum, job, accesses);
}

void cpu_add_setup_kernels(MultigridKernels *kernels)
{
#define ADD_KERNEL(name, Arguments, weight) kernels->name = queue_##name;
    EACH_SETUP_KERNEL(ADD_KERNEL)
    kernels->prefix_sum = prefix_sum;
}
