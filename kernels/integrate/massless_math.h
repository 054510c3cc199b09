/* The formulas of kernels/integrate/massless.h. */
#pragma once

#include "kernels/common/atomic.h"
#include "kernels/integrate/massless.h"
#include "kernels/integrate/radau_math.h"

/* The tolerance goes as the seventh power of the step. */
#define SHADOW_TOLERANCE 0x1p-7

typedef struct {
    double position[3];
    double lost[3];
    double velocity[3];
    double softening;
    double time; /* along the paths */
    double tolerance;
    double acceleration[RADAU_NODES][3]; /* as the scheme's rows weigh it */
} Traveller;

/* A time along the paths. */
typedef struct {
    const PathPolynomial *polynomials;
    double share;
} PathPoint;

FORMULA PathPoint path_point(const MasslessJob *job, double time)
{
    int64_t low = 0;
    for (int64_t high = job->paths.segments; high - low > 1;) {
        int64_t middle = (low + high) / 2;
        if (job->paths.segment[middle].start <= time) {
            low = middle;
        } else {
            high = middle;
        }
    }
    PathSegment segment = job->paths.segment[low];
    PathPoint point = {job->paths.polynomial + low * job->massive_count,
                       (time - segment.start) * segment.inverse_length};
    return point;
}

/* At `shift` from the traveller's position. `around` may be NULL. */
INLINED_FORMULA void massless_force(const MasslessJob *job, const Traveller *body, PathPoint point,
                                    const double shift[3], double acceleration[3],
                                    Surroundings *around)
{
    double offset[3];
    double x[3];
    for (int axis = 0; axis < 3; axis++) {
        offset[axis] = body->lost[axis] + shift[axis];
        x[axis] = body->position[axis] + offset[axis];
    }
    FieldValue external = external_at(&job->field, x);
    double sum[3] = {external.acceleration[0], external.acceleration[1], external.acceleration[2]};
    for (int64_t s = 0; s < job->massive_count; s++) {
        double apart[3];
        UNROLLED
        for (int axis = 0; axis < 3; axis++) {
            const double *terms = point.polynomials[s].of_axis[axis];
            double moved = terms[PATH_TERMS - 1];
            UNROLLED
            for (int power = PATH_TERMS - 2; power > 0; power--) {
                moved = multiply_add(moved, point.share, terms[power]);
            }
            moved = multiply_add(moved, point.share, point.polynomials[s].lost[axis]);
            apart[axis] = (terms[0] - body->position[axis]) + (moved - offset[axis]);
        }
        const BodyState *source = &job->massive[s];
        double inverse = inverse_root(dot3(apart, apart) +
                                      softening_pair_squared(body->softening, source->softening));
        double pull = source->mass * inverse * inverse * inverse;
        for (int axis = 0; axis < 3; axis++) {
            sum[axis] = multiply_add(pull, apart[axis], sum[axis]);
        }
        if (around) {
            surroundings_add_body(around, source->mass, inverse);
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        acceleration[axis] = sum[axis];
    }
    if (around) {
        surroundings_add_field(around, &external);
    }
}

/* With one column of the scheme's rows, whose entries are `stride` apart. */
FORMULA void massless_combine(const Traveller *body, const double *weights, int stride,
                              double sum[3])
{
    sum[0] = sum[1] = sum[2] = 0;
    UNROLLED
    for (int j = RADAU_NODES - 1; j >= 0; j--) {
        for (int axis = 0; axis < 3; axis++) {
            sum[axis] =
                multiply_add(weights[(int64_t)j * stride], body->acceleration[j][axis], sum[axis]);
        }
    }
}

/* Gauss-Seidel sweeps over the nodes. Returns whether they converged. `unit` is the rounding error
 * of an acceleration. */
FORMULA bool massless_iterate(const MasslessJob *job, Traveller *body, double step, double unit)
{
    const RadauScheme *scheme = &job->scheme;
    PathPoint points[RADAU_NODES];
    for (int k = 1; k < RADAU_NODES; k++) {
        points[k] = path_point(job, body->time + step * scheme->node[k]);
    }
    double previous = 0;
    for (int iteration = 0; iteration < RADAU_ITERATIONS; iteration++) {
        double change = 0;
        for (int k = 1; k < RADAU_NODES; k++) {
            double shift[3];
            double fresh[3];
            massless_combine(body, &scheme->to_node[0][k], RADAU_NODES, shift);
            for (int axis = 0; axis < 3; axis++) {
                shift[axis] = step * (scheme->node[k] * body->velocity[axis] + step * shift[axis]);
            }
            massless_force(job, body, points[k], shift, fresh, NULL);
            change = 0;
            for (int axis = 0; axis < 3; axis++) {
                double difference = fresh[axis] - body->acceleration[0][axis];
                change += fabs(difference - body->acceleration[k][axis]);
                body->acceleration[k][axis] = difference;
            }
        }
        change = change == 0 ? 0 : change / unit;
        if (radau_has_converged(change, previous, iteration)) {
            return true;
        }
        previous = change;
    }
    return false;
}

/* The first guess for a step of `ratio` times the last: that step's polynomial, carried on. A ratio
 * of 0 gives a constant acceleration. */
FORMULA void massless_predict(const RadauScheme *scheme, Traveller *body, const double start[3],
                              double ratio)
{
    double powers[RADAU_NODES][3];
    for (int power = 0; power < RADAU_NODES; power++) {
        massless_combine(body, &scheme->to_power[0][power], RADAU_NODES, powers[power]);
    }
    for (int axis = 0; axis < 3; axis++) {
        body->acceleration[0][axis] = start[axis];
        for (int k = 1; k < RADAU_NODES; k++) {
            double value = 0;
            for (int power = RADAU_NODES - 1; power >= 0; power--) {
                value = multiply_add(value, 1 + ratio * scheme->node[k], powers[power][axis]);
            }
            body->acceleration[k][axis] = ratio > 0 ? value - start[axis] : 0;
        }
    }
}

/* The force and the surroundings where a step starts or ends. */
typedef struct {
    double acceleration[3];
    Surroundings around;
} MasslessEnd;

FORMULA MasslessEnd massless_end(const MasslessJob *job, const Traveller *body, double step,
                                 const double shift[3])
{
    MasslessEnd end = {{0, 0, 0}, {0, 0, 0}};
    massless_force(job, body, path_point(job, body->time + step), shift, end.acceleration,
                   &end.around);
    return end;
}

FORMULA double massless_roughness(const RadauScheme *scheme, const Traveller *body,
                                  const MasslessEnd *end)
{
    double highest[3];
    double miss[3];
    massless_combine(body, &scheme->to_power[0][RADAU_NODES - 1], RADAU_NODES, highest);
    massless_combine(body, scheme->to_acceleration, 1, miss);
    for (int axis = 0; axis < 3; axis++) {
        miss[axis] -= end->acceleration[axis];
    }
    return radau_roughness(highest, miss);
}

/* Takes one step, of at most `longest`, and returns its length; or 0 if none is accurate. `start`
 * becomes its end. Unlike the massive bodies', its separations carry the rounding of the time. They
 * must also stay well over that of its position, which each whole step ends with. */
FORMULA double massless_step(const MasslessJob *job, Traveller *body, MasslessEnd *start,
                             double longest, double last_step, double *next_step)
{
    const RadauScheme *scheme = &job->scheme;
    double speed = norm3(body->velocity);
    double noise =
        radau_noise(start->around, 0x1p-16 * largest3(body->position) + speed * body->time);
    for (; *next_step >= RADAU_SHORTEST * job->span && noise < 0x1p-24; last_step = 0) {
        double step = fmin(*next_step, longest);
        double scale = radau_scale(start->around, speed, step);
        massless_predict(scheme, body, start->acceleration, last_step > 0 ? step / last_step : 0);
        bool has_converged = massless_iterate(job, body, step, scale * noise);
        double shift[3];
        massless_combine(body, scheme->to_position, 1, shift);
        for (int axis = 0; axis < 3; axis++) {
            shift[axis] = step * (body->velocity[axis] + step * shift[axis]);
        }
        MasslessEnd end = massless_end(job, body, step, shift);
        double roughness = massless_roughness(scheme, body, &end);
        double growth =
            radau_growth(radau_excess(roughness, scale, body->tolerance, noise), has_converged);
        *next_step = step * growth;
        if (growth >= RADAU_REJECTION) {
            double kick[3];
            massless_combine(body, scheme->to_velocity, 1, kick);
            for (int axis = 0; axis < 3; axis++) {
                add_compensated(&body->position[axis], &body->lost[axis], shift[axis]);
                body->velocity[axis] += step * kick[axis];
            }
            *start = end;
            return step;
        }
    }
    return 0;
}

FORMULA int64_t massless_sampled(const MasslessJob *job, int64_t shadow)
{
    return job->first_sampled + shadow * job->stride;
}

FORMULA void massless_advance_at(const MasslessJob *job, int64_t element)
{
    int64_t shadow = element - job->bodies.count;
    int64_t i = shadow < 0 ? element : massless_sampled(job, shadow);
    MasslessProgress progress = job->progress[element];
    double duration = job->paths.duration;
    if (job->mass[i] > 0 || progress.elapsed == duration) {
        return;
    }
    double *position = shadow < 0 ? job->position + 3 * i : job->shadows[shadow].position;
    double *velocity = shadow < 0 ? job->velocity + 3 * i : job->shadows[shadow].velocity;
    double *lost = job->lost + 3 * element;
    Traveller body = {{position[0], position[1], position[2]},
                      {lost[0], lost[1], lost[2]},
                      {velocity[0], velocity[1], velocity[2]},
                      softening_of(&job->softenings, job->bodies.first + i),
                      progress.elapsed,
                      job->tolerance * (shadow < 0 ? 1 : SHADOW_TOLERANCE),
                      {{0}}};

    const double here[3] = {0, 0, 0};
    MasslessEnd start = massless_end(job, &body, 0, here);
    if (progress.next_step == 0) {
        progress.next_step = radau_first_step(body.tolerance, start.around.rate);
    }
    TimeLeft left = {duration - progress.elapsed, 0};
    double longest = shadow < 0 ? duration : duration / 2;
    int steps = 0;
    for (double step = 0; steps < MASSLESS_LAUNCH_STEPS && left.high > 0; steps++) {
        step =
            massless_step(job, &body, &start, fmin(left.high, longest), step, &progress.next_step);
        if (step == 0) {
            raise_atomically(&job->report->fault, job->all_bodies - job->bodies.first - i);
            break;
        }
        time_spend(&left, step);
        body.time = duration - left.high;
    }

    for (int axis = 0; axis < 3; axis++) {
        position[axis] = body.position[axis];
        lost[axis] = body.lost[axis];
        velocity[axis] = body.velocity[axis];
    }
    progress.elapsed = body.time;
    job->progress[element] = progress;
    if (shadow < 0) {
        add_atomically(&job->report->steps, steps);
    }
    if (body.time < duration) {
        raise_atomically(&job->report->is_unfinished, 1);
    }
}

FORMULA void massless_cast_at(const MasslessJob *job, int64_t s)
{
    const double *x = job->position + 3 * massless_sampled(job, s);
    const double *v = job->velocity + 3 * massless_sampled(job, s);
    Shadow shadow = {{x[0], x[1], x[2]}, {v[0], v[1], v[2]}, norm3(v)};
    job->shadows[s] = shadow;
}

/* Differences within the rounding of the position do not count. */
FORMULA void massless_compare_at(const MasslessJob *job, int64_t s)
{
    int64_t i = massless_sampled(job, s);
    const Shadow *shadow = &job->shadows[s];
    const double *x = job->position + 3 * i;
    double miss[3] = {x[0] - shadow->position[0], x[1] - shadow->position[1],
                      x[2] - shadow->position[2]};
    double way = job->span * (shadow->first_speed + norm3(shadow->velocity)) / 2;
    if (job->mass[i] == 0 && norm3(miss) > 0) {
        raise_atomically(&job->report->error,
                         bits_of_double(norm3(miss) / (way + 0x1p-16 * largest3(x))));
    }
}

/* Writes a massive body back into the arrays, if it is this rank's. */
FORMULA void massive_place_at(const MasslessJob *job, int64_t s)
{
    const BodyState *body = &job->massive[s];
    int64_t i = body->index - job->bodies.first;
    for (int axis = 0; i >= 0 && i < job->bodies.count && axis < 3; axis++) {
        job->position[3 * i + axis] = body->position[axis];
        job->velocity[3 * i + axis] = body->velocity[axis];
    }
}
