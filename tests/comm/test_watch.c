/* With --device cpu and a short --timeout, on two ranks. Both devices work for longer than the
 * timeout, which is no wait for another rank. Then only rank 1's does, and rank 0 gives up. */
#include "base/host.h"
#include "comm/watchdog.h"
#include "ranks.h"

static void work(const void *seconds, int threads)
{
    (void)threads;
    host_sleep(*(const double *)seconds);
}

static Status work_then_reduce(Runtime *runtime, double seconds, int64_t *value)
{
    Stream *compute = runtime->compute;
    TRY_COMPUTE(compute, "work", stream_submit(compute, work, &seconds, sizeof seconds));
    TRY(stream_zero(compute, value, sizeof *value));
    TRY(comm_reduce(runtime->comm, compute, value, 1, REDUCE_SUM));
    return runtime_synchronize(runtime);
}

static Status test(Runtime *runtime)
{
    int64_t *value;
    double limit = watchdog_limit(runtime->world);
    TRY(device_allocate(runtime->device, sizeof *value, &value));
    TRY(status_at(work_then_reduce(runtime, 1.5 * limit, value), "together"));
    double alone = runtime->world->rank == 1 ? 100 * limit : 0;
    return status_at(work_then_reduce(runtime, alone, value), "alone");
}

int main(int argc, char **argv)
{
    return test_on_ranks(argc, argv, test);
}
