#include "cli/textbook.h"

#include "cli/bench.h"

#include <stdlib.h>

enum { JUDGED_BODIES = 63, CPU_INTERACTIONS = 1 << 27, GPU_TARGETS = 1 << 20 };

/* Its sums are plain, so its error grows with the number of bodies; this only proves it sane. */
static const double ALLOWED_ERROR = 1e-2;

static double error_of(const Bodies *all, double softening, int64_t body, const double found[3])
{
    long double exact[3] = {0};
    for (int64_t other = 0; other < all->range.count; other++) {
        double apart[3];
        double squared = softening * softening;
        for (int axis = 0; axis < 3; axis++) {
            apart[axis] = all->position[3 * other + axis] - all->position[3 * body + axis];
            squared += apart[axis] * apart[axis];
        }
        double weight = all->mass[other] / (squared * sqrt(squared));
        for (int axis = 0; axis < 3; axis++) {
            exact[axis] += weight * apart[axis];
        }
    }
    double wrong = 0;
    double size = 0;
    for (int axis = 0; axis < 3; axis++) {
        wrong = hypot(wrong, (double)(found[axis] - exact[axis]));
        size = hypot(size, (double)exact[axis]);
    }
    return isfinite(wrong) ? wrong / size : INFINITY;
}

double textbook_error(const Bodies *all, double softening, Range range, const double *acceleration)
{
    double errors[JUDGED_BODIES];
    int64_t count = size_min(JUDGED_BODIES, range.count);
    for (int64_t k = 0; k < count; k++) {
        int64_t i = k * range.count / count;
        errors[k] = error_of(all, softening, range.first + i, &acceleration[3 * i]);
    }
    statistics_sort(errors, count);
    return statistics_quantile(errors, count, 0.5);
}

typedef struct {
    Runtime *runtime;
    bool single;
    Textbook problem; /* no targets but on rank 0 */
    void *bodies;     /* on the device */
    void *reals;      /* on the host */
} Job;

static Status run_kernel(void *context)
{
    Job *job = context;
    Runtime *runtime = job->runtime;
    Precision precision = job->single ? PRECISION_SINGLE : PRECISION_DOUBLE;
    TRY(runtime->kernels.textbook[precision](runtime->compute, &job->problem));
    return runtime_synchronize(runtime);
}

static Status time_and_judge(Job *job, Bodies *all, TextbookResult *result)
{
    Runtime *runtime = job->runtime;
    Textbook *problem = &job->problem;
    int64_t width = job->single ? sizeof(float) : sizeof(double);
    TRY(host_allocate(4 * problem->count, (size_t)width, &job->reals));
    TRY(device_allocate(runtime->device, 4 * problem->count * width, &job->bodies));
    TRY(device_allocate(runtime->device, 3 * problem->targets * width, &problem->acceleration));
    problem->bodies = job->bodies;
    for (int64_t i = 0; i < 4 * problem->count; i++) {
        double value = i % 4 == 3 ? all->mass[i / 4] : all->position[3 * (i / 4) + i % 4];
        if (job->single) {
            ((float *)job->reals)[i] = (float)value;
        } else {
            ((double *)job->reals)[i] = value;
        }
    }
    TRY(stream_copy(runtime->compute, job->bodies, job->reals, 4 * problem->count * width));

    Measurement time;
    TRY(bench_time(runtime, run_kernel, job, 0.5, 3, &time));
    TRY(stream_copy(runtime->compute, job->reals, problem->acceleration,
                    3 * problem->targets * width));
    TRY(runtime_synchronize(runtime));
    for (int64_t i = 0; i < 3 * problem->targets; i++) {
        all->acceleration[i] = job->single ? ((float *)job->reals)[i] : ((double *)job->reals)[i];
    }
    result->rate = (double)problem->targets * (double)problem->count / time.median;
    result->error =
        textbook_error(all, problem->softening, (Range){0, problem->targets}, all->acceleration);
    TRY(world_broadcast(runtime->world, result, sizeof *result, 0));
    if (!(result->error < ALLOWED_ERROR)) {
        return failure("the baseline's forces are wrong: the median error is %g", result->error);
    }
    return OK;
}

Status textbook_measure(Runtime *runtime, Bodies *all, Gravity gravity, TextbookResult *result)
{
    int64_t count = all->range.count;
    int64_t targets =
        runtime->device->kind == DEVICE_GPU ? GPU_TARGETS : size_divide_up(CPU_INTERACTIONS, count);
    Job job = {
        .runtime = runtime,
        .single = gravity.precision == PRECISION_SINGLE,
        .problem = {.count = count,
                    .targets = runtime->world->rank == 0 ? size_min(count, targets) : 0,
                    .softening = gravity.softening},
    };
    Status status = runtime_drain(runtime, time_and_judge(&job, all, result));
    device_release(runtime->device, job.problem.acceleration);
    device_release(runtime->device, job.bodies);
    free(job.reals);
    return status;
}
