/* A thread takes one group at a time. It lists the sources that a walk finds, and applies each list
 * to one vector of the group's points after another. */
#include "kernels/common/cpu.h"
#include "kernels/common/vector.h"
#include "kernels/treepm/short_range_math.h"
#include "kernels/treepm/table.h"

enum { VECTORS = GROUP / LANES, LIST = 256 };

typedef struct {
    Vector at[3];
    Vector softening; /* half its square, if that is by type */
    Vector acceleration[3];
    Vector potential;
    Vector touching;
} Targets;

typedef struct {
    const ShortRange *job;
    int vectors;
    Targets targets[VECTORS];
    Bounds bounds;
    Point list[LIST];
    int listed;
    int64_t sources;
} Walk;

static inline Vector polynomial(const float *terms, int count, Vector s)
{
    Vector sum = vector_of(terms[count - 1]);
#pragma GCC unroll 8
    for (int k = count - 2; k >= 0; k--) {
        sum = vector_multiply_add(sum, s, vector_of(terms[k]));
    }
    return sum;
}

static inline __attribute__((always_inline)) Targets apply(const Walk *walk, Targets targets,
                                                           bool with_potential, bool by_type)
{
    const PairLaw *law = &walk->job->law;
    Vector softening = vector_of(law->softening_squared);
    Vector reach = vector_of(law->reach_squared);
    Vector zero = vector_of(0);
    for (const Point *source = walk->list; source < walk->list + walk->listed; source++) {
        if (by_type) {
            softening = targets.softening + tagged_softening(&law->tags, source->mass);
        }
        Vector x = source->at[0] - targets.at[0];
        Vector y = source->at[1] - targets.at[1];
        Vector z = source->at[2] - targets.at[2];
        Vector s = vector_multiply_add(
            z, z, vector_multiply_add(y, y, vector_multiply_add(x, x, softening)));
        Vector mass = vector_choose(s < reach, vector_of(source->mass), zero);
        Vector inverse = vector_inverse_root(s);
        Vector pull = mass * vector_multiply_add(inverse * inverse, inverse,
                                                 -polynomial(law->force, SPLIT_TERMS, s));
        targets.acceleration[0] = vector_multiply_add(pull, x, targets.acceleration[0]);
        targets.acceleration[1] = vector_multiply_add(pull, y, targets.acceleration[1]);
        targets.acceleration[2] = vector_multiply_add(pull, z, targets.acceleration[2]);
        if (with_potential) {
            VectorMask touches = s == (by_type ? zero : softening);
            Vector depth = inverse - polynomial(law->potential, SPLIT_TERMS + 1, s);
            targets.potential += vector_choose(touches, zero, mass * depth);
            targets.touching += vector_choose(touches, mass, zero);
        }
    }
    return targets;
}

static void flush(Walk *walk)
{
    for (Targets *targets = walk->targets; targets < walk->targets + walk->vectors; targets++) {
        bool with_potential = walk->job->with_potential;
        *targets = walk->job->law.tags.kinds > 1 ? apply(walk, *targets, with_potential, true)
                   : with_potential              ? apply(walk, *targets, true, false)
                                                 : apply(walk, *targets, false, false);
    }
    walk->sources += walk->listed;
    walk->listed = 0;
}

static inline void offer(Walk *walk, Point source, bool is_taken)
{
    walk->list[walk->listed] = source;
    walk->listed += is_taken;
    if (walk->listed == LIST) {
        flush(walk);
    }
}

static void visit(Walk *walk, const Neighbour *cell)
{
    if (cell->count <= CROWDED) {
        for (int32_t offset = 0; offset < cell->count; offset++) {
            Point source = neighbour_node(cell, 0, offset).point;
            offer(walk, source, bounds_distance_squared(&walk->bounds, source.at) < 1);
        }
        return;
    }
    Family stack[CHILDREN * TREE_LEVELS] = {family_of_root(cell->count)};
    for (int top = 1; top > 0;) {
        Family family = stack[--top];
        for (int child = 0; child < CHILDREN; child++) {
            Node node = {0};
            NodeAction action = family_visit(&walk->job->law, &walk->bounds, cell, family, child,
                                             &node, &stack[top]);
            top += action == NODE_OPENED;
            offer(walk, node.point, action == NODE_ACCEPTED);
        }
    }
}

static void take_targets(Walk *walk, const Group *group, int depth)
{
    const ShortRange *job = walk->job;
    float low[3] = {INFINITY, INFINITY, INFINITY};
    float high[3] = {-INFINITY, -INFINITY, -INFINITY};
    walk->vectors = (int)size_divide_up(group->count, LANES);
    memset(walk->targets, 0, sizeof walk->targets);
    for (int member = 0; member < walk->vectors * LANES; member++) {
        int32_t index = group_member(group, member);
        Point point = job->cells.own.points[index];
        if (job->law.tags.kinds > 1) {
            walk->targets[member / LANES].softening[member % LANES] =
                tagged_softening(&job->law.tags, point.mass);
        }
        point.at[2] += (float)(group_depth(&job->cells, group, index) - depth);
        for (int axis = 0; axis < 3; axis++) {
            walk->targets[member / LANES].at[axis][member % LANES] = point.at[axis];
            low[axis] = point.at[axis] < low[axis] ? point.at[axis] : low[axis];
            high[axis] = point.at[axis] > high[axis] ? point.at[axis] : high[axis];
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        walk->bounds.middle[axis] = (high[axis] + low[axis]) / 2;
        walk->bounds.half[axis] = (high[axis] - low[axis]) / 2;
    }
}

static bool is_chosen(const ShortRange *job, const Group *group, Depths depths)
{
    bool is_boundary = false;
    for (int probe = 0; job->choice != GROUPS_ALL && probe < GHOST_PROBES; probe++) {
        is_boundary |= probe_finds_ghost(&job->cells, group, depths, probe);
    }
    return is_boundary == (job->choice == GROUPS_BOUNDARY);
}

static void compute_group(Walk *walk, const Group *group)
{
    const ShortRange *job = walk->job;
    Depths depths = {group_depth(&job->cells, group, group->first),
                     group_depth(&job->cells, group, group->first + group->count - 1)};
    if (!is_chosen(job, group, depths)) {
        return;
    }
    take_targets(walk, group, depths.first);
    walk->sources = 0;
    for (int number = 0; number < neighbour_count(depths); number++) {
        Neighbour cell = neighbour_at(&job->cells, group, depths, &walk->bounds, number);
        visit(walk, &cell);
    }
    flush(walk);

    for (int member = 0; member < group->count; member++) {
        const Targets *targets = &walk->targets[member / LANES];
        int lane = member % LANES;
        float acceleration[3] = {targets->acceleration[0][lane], targets->acceleration[1][lane],
                                 targets->acceleration[2][lane]};
        short_range_store(job, group->first + member, acceleration, targets->potential[lane],
                          targets->touching[lane], (int32_t)(walk->sources * GROUP / group->count));
    }
    add_atomically(job->work, walk->sources * GROUP);
}

static void run_short_range(const void *arguments, int threads)
{
    const ShortRange *job = arguments;
    Range slots = job->slots;
#pragma omp parallel num_threads(host_threads_for(slots.count *GROUP *GROUP, threads))
    {
        Walk walk = {.job = job};
#pragma omp for schedule(dynamic, 8)
        for (int64_t slot = slots.first; slot < range_end(slots); slot++) {
            Group group = group_in_slot(&job->cells, slot);
            if (group.count > 0) {
                compute_group(&walk, &group);
            }
        }
    }
}

static Status short_range(Stream *stream, const ShortRange *job)
{
    int64_t points = job->cells.own.trees.count;
    Access accesses[] = {WRITES(job->forces, BYTES_OF(Force, points)),
                         WRITES(job->pulls, BYTES_OF(float, job->pulls ? points : 0)),
                         WRITES(job->costs, BYTES_OF(int32_t, points)),
                         WRITES(job->work, sizeof(int64_t))};
    TRY(cpu_declare_cells(stream, &job->cells, job->choice != GROUPS_INTERIOR));
    return CPU_LAUNCH(stream, "short range", run_short_range, job, accesses);
}

void FOR_VECTOR(cpu_add_short_range)(TreepmKernels *kernels)
{
    kernels->short_range = short_range;
}
