/* Gauss-Radau steps of the massive bodies, compiled once for each instruction set.
 *
 * A vector holds the nodes of one coordinate. Nothing is fused or estimated, so all instruction
 * sets give the same bits. The square roots and divisions bound the speed. */
#include "kernels/common/vector.h"
#include "kernels/integrate/radau_math.h"
#include "kernels/integrate/table.h"
#include "kernels/particles/softening.h"

typedef Vector Nodes __attribute__((aligned(sizeof(double))));

#define NODES_AT(values, k) (*(Nodes *)&(values)[k])
#define CONST_NODES_AT(values, k) (*(const Nodes *)&(values)[k])

/* The values of one coordinate, as the scheme's rows weigh them. */
static inline double weighed(const double values[RADAU_NODES], int j)
{
    return j == 0 ? values[0] : values[j] - values[0];
}

/* The small terms come first. */
static inline Vector combine(const double rows[RADAU_NODES][RADAU_NODES],
                             const double values[RADAU_NODES], int k)
{
    Vector sum = {0};
    for (int j = RADAU_NODES - 1; j >= 0; j--) {
        sum += CONST_NODES_AT(rows[j], k) * weighed(values, j);
    }
    return sum;
}

static inline double combine_one(const double weights[RADAU_NODES],
                                 const double values[RADAU_NODES])
{
    double sum = 0;
    for (int j = RADAU_NODES - 1; j >= 0; j--) {
        sum += weights[j] * weighed(values, j);
    }
    return sum;
}

/* Returns the place of the body with the fastest orbit. */
static int64_t survey(const RadauJob *job)
{
    for (int64_t i = 0; i < job->count; i++) {
        const BodyState *body = &job->bodies[i];
        RadauWork *work = &job->work[i];
        work->around = (Surroundings){0};
        for (int64_t j = 0; j < i; j++) {
            const BodyState *other = &job->bodies[j];
            double apart[3];
            for (int axis = 0; axis < 3; axis++) {
                apart[axis] = (other->position[axis] - body->position[axis]) +
                              (job->work[j].lost[0][axis] - work->lost[0][axis]);
            }
            double inverse = inverse_root(
                dot3(apart, apart) + softening_pair_squared(body->softening, other->softening));
            surroundings_add_body(&work->around, other->mass, inverse);
            surroundings_add_body(&job->work[j].around, body->mass, inverse);
        }
    }
    int64_t fastest = 0;
    for (int64_t i = 0; i < job->count; i++) {
        FieldValue external = external_at(&job->field, job->bodies[i].position);
        surroundings_add_field(&job->work[i].around, &external);
        fastest = job->work[i].around.rate > job->work[fastest].around.rate ? i : fastest;
    }
    return fastest;
}

/* Carries the last step's polynomial on to this one's nodes. */
static void predict(const RadauJob *job, double step)
{
    for (int k = 0; k < RADAU_NODES; k += LANES) {
        Vector time = 1 + CONST_NODES_AT(job->scheme.node, k) * (step / job->last_step);
        for (int64_t i = 0; i < job->count; i++) {
            for (int axis = 0; axis < 3; axis++) {
                Vector value = {0};
                for (int power = RADAU_NODES - 1; job->last_step > 0 && power >= 0; power--) {
                    value = value * time + job->work[i].power[axis][power];
                }
                NODES_AT(job->work[i].acceleration[axis], k) = value;
            }
        }
    }
}

static void shift_to_nodes(const RadauJob *job, int64_t i, double step)
{
    RadauWork *work = &job->work[i];
    for (int axis = 0; axis < 3; axis++) {
        for (int k = 0; k < RADAU_NODES; k += LANES) {
            Vector speed = CONST_NODES_AT(job->scheme.node, k) * job->bodies[i].velocity[axis] +
                           step * combine(job->scheme.to_node, work->acceleration[axis], k);
            NODES_AT(work->shift[axis], k) = step * speed + work->lost[0][axis];
        }
    }
}

/* Sets the body's `fresh` to the force of those before it, and adds its own to theirs. Separations
 * are formed from the positions and the shifts apart, so a close pair keeps its digits however far
 * it is from the origin. */
static void add_pairs(const RadauJob *job, int64_t i, int k)
{
    const BodyState *body = &job->bodies[i];
    RadauWork *work = &job->work[i];
    Vector sum[3] = {{0}};
    for (int64_t j = 0; j < i; j++) {
        const BodyState *other = &job->bodies[j];
        RadauWork *theirs = &job->work[j];
        Vector apart[3];
        Vector squared = vector_of(softening_pair_squared(body->softening, other->softening));
        for (int axis = 0; axis < 3; axis++) {
            apart[axis] = (other->position[axis] - body->position[axis]) +
                          (NODES_AT(theirs->shift[axis], k) - NODES_AT(work->shift[axis], k));
            squared += apart[axis] * apart[axis];
        }
        Vector cubed = 1 / (squared * vector_root(squared));
        for (int axis = 0; axis < 3; axis++) {
            Vector pull = cubed * apart[axis];
            sum[axis] += other->mass * pull;
            NODES_AT(theirs->fresh[axis], k) -= body->mass * pull;
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        NODES_AT(work->fresh[axis], k) = sum[axis];
    }
}

static void add_field(const RadauJob *job, int64_t i)
{
    RadauWork *work = &job->work[i];
    for (int k = 0; k < RADAU_NODES; k++) {
        double x[3];
        for (int axis = 0; axis < 3; axis++) {
            x[axis] = job->bodies[i].position[axis] + work->shift[axis][k];
        }
        FieldValue external = external_at(&job->field, x);
        for (int axis = 0; axis < 3; axis++) {
            work->external[axis][k] = external.acceleration[axis];
            work->fresh[axis][k] += external.acceleration[axis];
        }
    }
}

/* Takes the fresh accelerations. Returns their change at the last node, where it is largest. */
static double take_fresh(RadauWork *work)
{
    double change = 0;
    for (int axis = 0; axis < 3; axis++) {
        change +=
            fabs(work->fresh[axis][RADAU_NODES - 1] - work->acceleration[axis][RADAU_NODES - 1]);
    }
    memcpy(work->acceleration, work->fresh, sizeof work->fresh);
    return change;
}

/* Returns whether it converged. Changes are counted in units of each body's noise. */
static bool iterate(const RadauJob *job, double step)
{
    for (int64_t i = 0; i < job->count; i++) {
        RadauWork *work = &job->work[i];
        double speed = norm3(job->bodies[i].velocity);
        work->scale = radau_scale(work->around, speed, step);
        work->noise = radau_noise(work->around, speed * step);
    }
    double previous = 0;
    for (int iteration = 0; iteration < RADAU_ITERATIONS; iteration++) {
        for (int64_t i = 0; i < job->count; i++) {
            shift_to_nodes(job, i, step);
            for (int k = 0; k < RADAU_NODES; k += LANES) {
                add_pairs(job, i, k);
            }
        }
        double worst = 0;
        for (int64_t i = 0; i < job->count; i++) {
            RadauWork *work = &job->work[i];
            if (job->field.count > 0) {
                add_field(job, i);
            }
            double change = take_fresh(work);
            change = change == 0 ? 0 : change / (work->scale * work->noise);
            worst = change > worst || isnan(change) ? change : worst;
        }
        if (radau_has_converged(worst, previous, iteration)) {
            return true;
        }
        previous = worst;
    }
    return false;
}

/* Only the external field can jump: a body's force rises as it comes near. */
static void find_field_miss(const RadauJob *job, int64_t i, double step, double miss[3])
{
    const BodyState *body = &job->bodies[i];
    const RadauWork *work = &job->work[i];
    double x[3];
    for (int axis = 0; axis < 3; axis++) {
        double gain = step * combine_one(job->scheme.to_position, work->acceleration[axis]);
        x[axis] = body->position[axis] + step * (body->velocity[axis] + gain);
    }
    FieldValue external = external_at(&job->field, x);
    for (int axis = 0; axis < 3; axis++) {
        miss[axis] = external.acceleration[axis] -
                     combine_one(job->scheme.to_acceleration, work->external[axis]);
    }
}

/* Finds the polynomials, and returns the largest excess. */
static double fit_polynomials(const RadauJob *job, double step)
{
    double worst = 0;
    for (int64_t i = 0; i < job->count; i++) {
        RadauWork *work = &job->work[i];
        double highest[3];
        for (int axis = 0; axis < 3; axis++) {
            for (int k = 0; k < RADAU_NODES; k += LANES) {
                NODES_AT(work->power[axis], k) =
                    combine(job->scheme.to_power, work->acceleration[axis], k);
            }
            highest[axis] = work->power[axis][RADAU_NODES - 1];
        }
        double miss[3] = {0, 0, 0};
        if (job->field.count > 0) {
            find_field_miss(job, i, step, miss);
        }
        double excess =
            radau_excess(radau_roughness(highest, miss), work->scale, job->tolerance, work->noise);
        worst = excess > worst || isnan(excess) ? excess : worst;
    }
    return worst;
}

static void record_segment(RadauJob *job, double step)
{
    Paths *paths = &job->paths;
    paths->segment[paths->segments] = (PathSegment){paths->duration, 1 / step};
    for (int64_t i = 0; i < job->count; i++) {
        PathPolynomial *polynomial = &paths->polynomial[paths->segments * job->count + i];
        for (int axis = 0; axis < 3; axis++) {
            double *terms = polynomial->of_axis[axis];
            polynomial->lost[axis] = job->work[i].lost[0][axis];
            terms[0] = job->bodies[i].position[axis];
            terms[1] = step * job->bodies[i].velocity[axis];
            for (int power = 0; power < RADAU_NODES; power++) {
                terms[power + 2] =
                    step * step / ((power + 1) * (power + 2)) * job->work[i].power[axis][power];
            }
        }
    }
}

static void move_to_end(const RadauJob *job, int64_t i, double step)
{
    BodyState *body = &job->bodies[i];
    RadauWork *work = &job->work[i];
    for (int axis = 0; axis < 3; axis++) {
        const double *values = work->acceleration[axis];
        double gain = step * combine_one(job->scheme.to_position, values) + work->lost[1][axis];
        add_compensated(&body->position[axis], &work->lost[0][axis],
                        step * (body->velocity[axis] + gain));
        add_compensated(&body->velocity[axis], &work->lost[1][axis],
                        step * combine_one(job->scheme.to_velocity, values));
    }
}

/* Returns the length of a step that is accurate, or 0 if there is none. */
static double find_step(RadauJob *job)
{
    while (job->next_step >= RADAU_SHORTEST * job->span) {
        double step = fmin(job->next_step, job->left.high);
        predict(job, step);
        bool has_converged = iterate(job, step);
        double growth = radau_growth(fit_polynomials(job, step), has_converged);
        job->next_step = step * growth;
        job->last_step = growth < RADAU_REJECTION ? 0 : step;
        if (job->last_step > 0) {
            return step;
        }
    }
    return 0;
}

static void advance(RadauJob *job)
{
    Paths *paths = &job->paths;
    paths->duration = 0;
    for (paths->segments = 0; paths->segments < job->most_steps && job->left.high > 0;
         paths->segments++) {
        int64_t fastest = survey(job);
        if (job->next_step == 0) {
            double rate = job->count > 0 ? job->work[fastest].around.rate : 0;
            job->next_step = radau_first_step(job->tolerance, rate);
        }
        double step = find_step(job);
        if (step == 0) {
            job->fault = fastest + 1;
            return;
        }
        if (paths->segment) {
            record_segment(job, step);
        }
        for (int64_t i = 0; i < job->count; i++) {
            move_to_end(job, i, step);
        }
        paths->duration += step;
        time_spend(&job->left, step);
    }
}

void FOR_VECTOR(cpu_add_radau)(IntegrateKernels *kernels)
{
    kernels->radau_advance = advance;
}
