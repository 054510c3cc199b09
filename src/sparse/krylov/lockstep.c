#include "sparse/krylov/lockstep.h"

static int64_t iteration_of(const ConvergenceControl *control)
{
    return control->solver->state->iteration;
}

/* `before` is the iteration that precedes the history. */
static void merge_history(Lockstep *all, const ConvergenceControl *control, int64_t before)
{
    int64_t first = iteration_of(control) - control->history_count - before;
    for (int64_t h = size_max(0, -first); h < control->history_count; h++) {
        double *worst = &all->history[first + h];
        bool is_new = first + h >= all->history_count;
        *worst = is_new || !(control->history[h] <= *worst) ? control->history[h] : *worst;
        all->history_count += is_new;
    }
    all->iteration = size_max(all->iteration, iteration_of(control));
}

void lockstep_start(Lockstep *all)
{
    all->history_count = 0;
    for (int64_t c = 0; c < all->columns; c++) {
        merge_history(all, &all->controls[c], -1);
    }
}

static bool is_behind(const ConvergenceControl *control, int64_t goal)
{
    return !control->ending && iteration_of(control) < goal;
}

/* One batch of iterations for the bundle that begins with this column. */
static Status advance_bundle(Lockstep *all, int64_t first, Range iterations)
{
    KrylovBundle bundle = {0};
    ConvergenceControl *members[BUNDLE_LIMIT];
    int64_t before[BUNDLE_LIMIT];
    int64_t goal = range_end(iterations);
    int64_t most = iterations.count;
    for (int64_t c = first; c < all->columns && bundle.width < BUNDLE_LIMIT; c++) {
        ConvergenceControl *control = &all->controls[c];
        if (is_behind(control, goal) && control->method == all->controls[first].method) {
            most = size_min(most, size_min(goal, convergence_next_check(control)) -
                                      iteration_of(control));
            members[bundle.width] = control;
            before[bundle.width] = iteration_of(control);
            bundle.each[bundle.width++] = control->solver;
        }
    }
    TRY(krylov_iterate(bundle, most));
    for (int v = 0; v < bundle.width; v++) {
        TRY(convergence_check(members[v], before[v]));
        merge_history(all, members[v], iterations.first);
    }
    return OK;
}

Status lockstep_advance(Lockstep *all, int64_t most)
{
    Range iterations = {all->iteration, size_min(most, HISTORY_LIMIT)};
    all->history_count = 0;
    for (int64_t c = 0; c < all->columns; c++) {
        while (is_behind(&all->controls[c], range_end(iterations))) {
            TRY(advance_bundle(all, c, iterations));
        }
    }
    return OK;
}

int64_t lockstep_count(const Lockstep *all, Ending ending)
{
    int64_t count = 0;
    for (int64_t c = 0; c < all->columns; c++) {
        count += all->controls[c].ending == ending;
    }
    return count;
}

const ConvergenceControl *lockstep_laggard(const Lockstep *all)
{
    const ConvergenceControl *laggard = all->controls;
    for (int64_t c = 1; c < all->columns && laggard->ending; c++) {
        const ConvergenceControl *other = &all->controls[c];
        bool replaces =
            !other->ending ||
            (laggard->ending == CONVERGED &&
             (other->ending != CONVERGED || iteration_of(other) > iteration_of(laggard)));
        laggard = replaces ? other : laggard;
    }
    return laggard;
}
