#include "kernels/common/cpu.h"
#include "kernels/fmm/few_math.h"
#include "kernels/fmm/table.h"

static void few_order_at(const FewSum *job, int64_t k)
{
    job->ordered[few_count_before(job, k, 0, 1)] = job->sources[k];
}

static void few_sum_at(const FewSum *job, int64_t i)
{
    few_store(job, i, few_pull_on(job, i, 0, 1));
}

CPU_EACH(FewPack, few_pack_at, it->count)
CPU_EACH(FewSum, few_order_at, it->count)
CPU_EACH(FewSum, few_sum_at, it->own.count)

static Status few_pack(Stream *stream, const FewPack *job)
{
    Access accesses[] = {READS(job->particles, BYTES_OF(Particle, job->count)),
                         WRITES(job->sources, BYTES_OF(PairSource, job->count))};
    return CPU_LAUNCH(stream, "pack few", run_few_pack_at, job, accesses);
}

static Status few_sum(Stream *stream, const FewSum *job)
{
    int64_t bytes = BYTES_OF(Force, job->own.count);
    Access accesses[] = {READS(job->sources, BYTES_OF(PairSource, job->count)),
                         WRITES(job->ordered, BYTES_OF(PairSource, job->count)),
                         WRITES(job->forces, bytes),
                         WRITES(job->remainders, job->remainders ? bytes : 0)};
    TRY(CPU_LAUNCH(stream, "order few", run_few_order_at, job, accesses));
    return CPU_LAUNCH(stream, "sum few", run_few_sum_at, job, accesses);
}

void cpu_add_few_kernels(FmmKernels *kernels)
{
    kernels->few_pack = few_pack;
    kernels->few_sum = few_sum;
}
