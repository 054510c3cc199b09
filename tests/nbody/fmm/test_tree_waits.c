/* Run it with --device check. */
#include "nbody/waits_of_system.h"

static Status test(Runtime *runtime)
{
    /* The roots' two all-gathers share a stream, and nothing runs between them. The locally
     * essential tree is packed on the stream that sends it. */
    is_implied[15] = is_implied[16] = is_implied[19] = true;
    return waits_drop_in_system(
        runtime, (Gravity){&FMM_SOLVER, .constant = 1e-9, .softening = 0.01, .accuracy = 0.01},
        3000);
}

int main(int argc, char **argv)
{
    return test_on_ranks(argc, argv, test);
}
