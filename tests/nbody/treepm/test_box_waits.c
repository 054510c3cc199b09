/* Run it with --device check. */
#include "nbody/models.h"
#include "nbody/system.h"
#include "waits.h"

/* Long enough for bodies to leave each rank, and arrive. */
static Status step(void *system)
{
    return system_step(system, (Stride){.dt = 0.3}, false);
}

static Status drop_each(Runtime *runtime, System *system)
{
    Model model = {MODEL_PLUMMER, 3000, 1};
    Gravity gravity = {
        .constant = 1e-9, .softening = 0.01, .box = 0.5, .mesh = 32, .accuracy = 0.01};
    TRY(system_create(runtime, model.count, gravity, system));
    model_make(model, 1, &system->host);
    TRY(system_start(system));

    /* Exchanges share one stream. So waiting for the last stage out covers the others, the first
     * stage home holds back the rest, and the ghosts arrive before the masses do. */
    is_implied[6] = is_implied[8] = is_implied[10] = true;
    is_implied[15] = is_implied[17] = is_implied[19] = true;
    is_implied[21] = true;
    return waits_drop_each(runtime, step, system);
}

static Status test(Runtime *runtime)
{
    System system = {0};
    Status status = runtime_drain(runtime, drop_each(runtime, &system));
    system_destroy(&system);
    return status;
}

int main(int argc, char **argv)
{
    return test_on_ranks(argc, argv, test);
}
