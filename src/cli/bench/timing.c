#include "cli/bench/timing.h"

#include "base/host.h"
#include "cli/bench/baselines/table.h"

Measurement measurement_of(double *times, int count)
{
    statistics_sort(times, count);
    double median = statistics_quantile(times, count, 0.5);
    double width = statistics_quantile(times, count, 0.9) - statistics_quantile(times, count, 0.1);
    return (Measurement){median, median > 0 ? width / median : 0, count};
}

Status bench_time(World *world, Status (*work)(void *context), void *context, double seconds,
                  int least, Measurement *measurement)
{
    double once = -host_seconds();
    TRY(work(context));
    once += host_seconds();
    TRY(world ? world_max_real(world, &once, 1) : OK);
    int repeats = (int)fmax(least, fmin(seconds / once, SAMPLE_LIMIT));

    double times[SAMPLE_LIMIT];
    double before = host_seconds();
    for (int r = 0; r < repeats; r++) {
        TRY(work(context));
        double now = host_seconds();
        times[r] = now - before;
        before = now;
    }
    TRY(world ? world_max_real(world, times, repeats) : OK);
    *measurement = measurement_of(times, repeats);
    return OK;
}

typedef struct {
    World *world;
    const Worker *worker;
    Precision precision;
    Peak arguments;
    double flops;
} PeakJob;

static Status run_peak(void *context)
{
    PeakJob *job = context;
    const Worker *worker = job->worker;
    TRY(baseline_kernels(worker->device)
            .peak[job->precision](worker->stream, &job->arguments, &job->flops));
    TRY(stream_synchronize(worker->stream));
    return job->world ? world_barrier(job->world) : OK;
}

Status bench_peak(World *world, const Worker *worker, Precision precision, double *flops_per_second)
{
    Device *device = worker->device;
    PeakJob job = {world, worker, precision, {device->kind == DEVICE_GPU ? 500 : 20000, NULL}, 0};
    Measurement time = {0};
    Status status = device_allocate(device, sizeof(double), &job.arguments.sink);
    status = world ? world_agree(world, status) : status;
    status = status ? status : bench_time(world, run_peak, &job, 0.1, 3, &time);
    status = status_first(status, stream_synchronize(worker->stream));
    device_release(device, job.arguments.sink);
    TRY(status);

    int64_t flops = (int64_t)job.flops;
    TRY(world ? world_reduce(world, &flops, 1, REDUCE_SUM) : OK);
    *flops_per_second = (double)flops / time.median;
    return OK;
}

typedef struct {
    World *world;
    Stream *stream;
    char *memory;
    int64_t bytes; /* of each half */
} CopyJob;

/* Several in a row hide the launch. */
enum { COPIES = 4 };

static Status run_copy(void *context)
{
    const CopyJob *job = context;
    for (int copy = 0; copy < COPIES; copy++) {
        TRY(stream_copy(job->stream, job->memory + job->bytes, job->memory, job->bytes));
    }
    TRY(stream_synchronize(job->stream));
    return job->world ? world_barrier(job->world) : OK;
}

Status bench_copy(World *world, const Worker *worker, int64_t bytes, double *bytes_per_second)
{
    Device *device = worker->device;
    CopyJob job = {world, worker->stream, NULL, bytes};
    Measurement time = {0};
    Status status = device_allocate(device, 2 * job.bytes, &job.memory);
    status = status ? status : stream_zero(job.stream, job.memory, 2 * job.bytes);
    status = world ? world_agree(world, status) : status;
    status = status ? status : bench_time(world, run_copy, &job, 0.1, 3, &time);
    status = status_first(status, stream_synchronize(job.stream));
    device_release(device, job.memory);
    *bytes_per_second = 2.0 * COPIES * (double)job.bytes * (world ? world->size : 1) / time.median;
    return status;
}
