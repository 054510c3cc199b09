#include "cli/bench/textbook.h"

#include "cli/bench/baselines/table.h"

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

static int64_t acceleration_bytes(const TextbookJob *job)
{
    return 3 * job->problem.targets * precision_bytes(job->precision);
}

static void take_arrays(Memory *memory, int64_t count, TextbookJob *job)
{
    int64_t most = job->worker->device->kind == DEVICE_GPU
                       ? GPU_TARGETS
                       : size_divide_up(CPU_INTERACTIONS, count);
    size_t real_bytes = (size_t)precision_bytes(job->precision);
    job->problem.count = count;
    job->problem.targets = size_min(count, most);
    memory_take_in(memory, IN_HOST, 4 * (double)count, real_bytes, &job->reals);
    memory_take(memory, 4 * (double)count, real_bytes, &job->bodies);
    memory_take(memory, (double)acceleration_bytes(job), 1, &job->problem.acceleration);
}

void textbook_count_memory(Memory *counter, const Worker *worker, Precision precision,
                           int64_t count)
{
    Memory job = memory_counter(counter->ranks);
    take_arrays(&job, count, &(TextbookJob){.worker = worker, .precision = precision});
    if (worker->device->kind != DEVICE_GPU) {
        job.held = (Footprint){.host = job.held.host + job.held.device};
    }
    memory_count_stage(counter, &job);
}

Status textbook_create(const Worker *worker, Precision precision, double softening, Bodies *all,
                       TextbookJob *job)
{
    int64_t count = all->range.count;
    *job = (TextbookJob){.worker = worker,
                         .precision = precision,
                         .all = all,
                         .kernel = baseline_kernels(worker->device).textbook[precision],
                         .problem.softening = softening,
                         .memory.device = worker->device};
    take_arrays(&job->memory, count, job);
    TRY(memory_check(&job->memory));
    job->problem.bodies = job->bodies;
    for (int64_t i = 0; i < 4 * count; i++) {
        double value = i % 4 == 3 ? all->mass[i / 4] : all->position[3 * (i / 4) + i % 4];
        if (precision == PRECISION_SINGLE) {
            ((float *)job->reals)[i] = (float)value;
        } else {
            ((double *)job->reals)[i] = value;
        }
    }
    TRY(stream_copy(worker->stream, job->bodies, job->reals,
                    4 * count * precision_bytes(precision)));
    return stream_synchronize(worker->stream);
}

void textbook_destroy(TextbookJob *job)
{
    if (job->worker) {
        status_free(stream_synchronize(job->worker->stream)); /* it can only repeat a failure */
        memory_release(&job->memory);
    }
}

Status textbook_queue(const TextbookJob *job)
{
    return job->kernel(job->worker->stream, &job->problem);
}

Status textbook_judge(TextbookJob *job, double *error)
{
    Stream *stream = job->worker->stream;
    const Textbook *problem = &job->problem;
    TRY(stream_copy(stream, job->reals, problem->acceleration, acceleration_bytes(job)));
    TRY(stream_zero(stream, problem->acceleration, acceleration_bytes(job)));
    TRY(stream_synchronize(stream));

    double *found = job->all->acceleration;
    for (int64_t i = 0; i < 3 * problem->targets; i++) {
        found[i] = job->precision == PRECISION_SINGLE ? ((float *)job->reals)[i]
                                                      : ((double *)job->reals)[i];
    }
    *error = textbook_error(job->all, problem->softening, (Range){0, problem->targets}, found);
    return *error < ALLOWED_ERROR
               ? OK
               : failure("the textbook kernel's forces are wrong: the median error is %g", *error);
}

double textbook_rate(const TextbookJob *job, double seconds)
{
    return (double)job->problem.targets * (double)job->problem.count / seconds;
}
