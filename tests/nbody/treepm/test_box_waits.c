/* Run it with --device check. */
#include "nbody/waits_of_system.h"

static Status test(Runtime *runtime)
{
    /* Exchanges share one stream. So waiting for the last stage out covers the others, the first
     * stage home holds back the rest, and the ghosts arrive before the masses do. */
    is_implied[6] = is_implied[8] = is_implied[10] = true;
    is_implied[15] = is_implied[17] = is_implied[19] = true;
    is_implied[21] = true;

    Gravity gravity = {&TREEPM_SOLVER, .constant = 1e-9, .softening = 0.01,
                       .box = 0.5,     .mesh = 32,       .accuracy = 0.01};
    return waits_drop_in_system(runtime, gravity);
}

int main(int argc, char **argv)
{
    return test_on_ranks(argc, argv, test);
}
