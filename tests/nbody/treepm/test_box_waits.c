/* Run it with --device check. */
#include "nbody/waits_of_system.h"

static Status test(Runtime *runtime)
{
    /* The ghosts' counts and points are prepared on the stream that sends them, and the counts are
     * used there. */
    is_implied[3] = is_implied[4] = is_implied[5] = true;

    /* With fewer bodies the cuts would move, and new plans wait for all earlier work. */
    Gravity gravity = {&TREEPM_SOLVER, .constant = 1e-9, .softening = 0.01,
                       .box = 0.5,     .mesh = 48,       .accuracy = 0.01};
    return waits_drop_in_system(runtime, gravity, 30000);
}

int main(int argc, char **argv)
{
    return test_on_ranks(argc, argv, test);
}
