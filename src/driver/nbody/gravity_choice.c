#include "driver/nbody/gravity_choice.h"

static const double FINEST_ACCURACY = 1e-5;
static const double COARSEST_ACCURACY = 0.03;

Status tree_resolve(Log *log, NbodySettings *settings, int64_t bodies)
{
    if (settings->gravity == GRAVITY_AUTO) {
        bool needs_direct = settings->precision == CHOICE_DOUBLE;
        settings->gravity =
            needs_direct || bodies <= MOST_DIRECT_BODIES ? GRAVITY_DIRECT : GRAVITY_TREE;
    }
    if (settings->gravity != GRAVITY_TREE) {
        return OK;
    }
    return nbody_resolve_accuracy(log, settings,
                                  (Accuracies){FINEST_ACCURACY, TREE_ACCURACY, COARSEST_ACCURACY});
}
