#include "driver/idle_ranks.h"

#include <math.h>

static const double LEAST_BUSY_SHARE = 0.8;

/* A step that takes this much longer is as good. */
static const double HARMLESS_DELAY = 1.02;

typedef struct {
    const Workload *workload;
    void *self;
    Status (*weigh)(void *self, int ranks, StepCost *cost); /* NULL if it cannot be asked */
} Problem;

/* Where the steps cannot be counted, each element is taken to cost the same. */
static StepCost work_of_slabs(const Needs *needs)
{
    StepCost cost = {.mean_work = (double)needs->slabs.elements / needs->slabs.ranks};
    for (int slab = 0; slab < needs->slabs.ranks; slab++) {
        cost.work = fmax(cost.work, (double)slabs_elements(needs->slabs, slab).count);
    }
    return cost;
}

static StepCost work_on(Problem problem, int ranks, const Needs *needs)
{
    StepCost cost;
    Status status = problem.weigh ? problem.weigh(problem.self, ranks, &cost) : OK;
    cost = status || !problem.weigh ? work_of_slabs(needs) : cost;
    status_free(status);
    return cost;
}

static RankUse use_of(Problem problem, int ranks, const StepCost *known)
{
    Needs needs = problem.workload->needs(problem.self, ranks);
    StepCost cost = known ? *known : work_on(problem, ranks, &needs);
    RankUse use = {ranks, 0, cost.work > 0 ? fmin(1, cost.mean_work / cost.work) : 1, cost.work};
    for (int slab = 0; slab < needs.slabs.ranks; slab++) {
        use.empty_ranks += slabs_elements(needs.slabs, slab).count == 0 ? needs.grid_columns : 0;
    }
    return use;
}

static bool is_wasteful(RankUse use)
{
    return use.ranks > 1 && use.busy_share < LEAST_BUSY_SHARE;
}

/* By bisection. It starts from the ranks that the work would keep busy all the time, which often
 * are the answer. */
static RankUse fewest_as_quick(Problem problem, RankUse planned)
{
    RankUse enough = planned;
    int64_t busy =
        size_min(lround(planned.ranks * planned.busy_share), planned.ranks - planned.empty_ranks);
    int too_few = (int)size_max(1, busy) - 1;
    for (int ranks = too_few + 1; ranks > too_few && ranks < enough.ranks;
         ranks = too_few + (enough.ranks - too_few) / 2) {
        RankUse use = use_of(problem, ranks, NULL);
        if (use.work <= HARMLESS_DELAY * planned.work) {
            enough = use;
        } else {
            too_few = ranks;
        }
    }
    return enough;
}

/* Work does not always fall as ranks are added: a grid of ranks needs a count that has factors. So
 * this tries the next few counts below that have none over 5. */
static RankUse smoother_if_better(Problem problem, RankUse use)
{
    enum { TRIES = 3 };
    for (int ranks = use.ranks - 1, tried = 0; ranks > 0 && tried < TRIES; ranks--) {
        if (size_is_smooth(ranks)) {
            RankUse other = use_of(problem, ranks, NULL);
            bool is_better = other.empty_ranks < use.empty_ranks
                                 ? other.work <= HARMLESS_DELAY * use.work
                                 : HARMLESS_DELAY * other.work < use.work;
            use = is_better ? other : use;
            tried = is_better ? 0 : tried + 1;
        }
    }
    return use;
}

/* Ranks without elements may have other work, so they go only if that costs no time. */
static RankUse without_waste(Problem problem, RankUse use)
{
    if (is_wasteful(use) || use.empty_ranks > 0) {
        use = fewest_as_quick(problem, smoother_if_better(problem, use));
    }
    for (int before = 0; use.ranks != before;) {
        before = use.ranks;
        if (is_wasteful(use)) {
            double share = fmin(0.875, use.busy_share / LEAST_BUSY_SHARE);
            use = use_of(problem, (int)fmax(1, share * use.ranks), NULL);
            use = is_wasteful(use) ? use : fewest_as_quick(problem, use);
        } else if (use.empty_ranks > 0) {
            RankUse filled = use_of(problem, use.ranks - use.empty_ranks, NULL);
            bool is_as_quick = filled.work <= HARMLESS_DELAY * use.work;
            use = fewest_as_quick(problem, is_as_quick ? filled : smoother_if_better(problem, use));
        }
    }
    return use;
}

RankAdvice idle_ranks_advise(const World *world, const Workload *workload, void *self, int ranks,
                             const StepCost *cost)
{
    Problem problem = {workload, self, workload->weigh};
    if (!problem.weigh && world->size == 1) {
        problem.weigh = workload->count;
    }
    RankAdvice advice = {.planned = {ranks, .busy_share = 1}};
    if (ranks > 1) {
        advice.planned = use_of(problem, ranks, cost);
    }
    RankUse better = without_waste(problem, advice.planned);
    advice.better = better.ranks < ranks ? better : (RankUse){0};
    return advice;
}

void idle_ranks_warn(Log *log, RankAdvice advice, const char *elements)
{
    RankUse planned = advice.planned;
    RankUse better = advice.better;
    if (better.ranks == 0) {
        return;
    }
    char waste[96] = "";
    if (planned.busy_share < 0.995) {
        snprintf(waste, sizeof waste, "they would idle for %.0f%% of a step%s",
                 100 * (1 - planned.busy_share), planned.empty_ranks > 0 ? ", and " : "");
    }
    char empty[64] = "";
    if (planned.empty_ranks > 0) {
        snprintf(empty, sizeof empty, "%d would have no %s", planned.empty_ranks, elements);
    }
    char delay[64] = "no longer";
    if (better.work > HARMLESS_DELAY * planned.work) {
        snprintf(delay, sizeof delay, "%.0f%% longer", 100 * (better.work / planned.work - 1));
    } else if (HARMLESS_DELAY * better.work < planned.work) {
        snprintf(delay, sizeof delay, "%.0f%% less time", 100 * (1 - better.work / planned.work));
    }
    log_warning(log,
                "%d ranks are a poor fit: %s%s. With %d, %.0f%% of the time is used, and a "
                "step's kernels take %s",
                planned.ranks, waste, empty, better.ranks, 100 * better.busy_share, delay);
}
