/* Leaves out each stream wait of a step in turn. The check device must notice every time.
 * Run it with --device check; it prints how many waits there are. */
#include "device/backend.h"
#include "nbody/models.h"
#include "nbody/system.h"
#include "ranks.h"

static Status (*real_wait)(Stream *stream, Event *event);
static int waits_seen;
static int wait_to_drop = -1;

/* The CPU's streams still wait, so that the step itself stays sound; only the record misses it. */
static Status wait_or_drop(Stream *stream, Event *event)
{
    return waits_seen++ == wait_to_drop ? CPU_BACKEND.wait(stream, event)
                                        : real_wait(stream, event);
}

static Status drop_each(Runtime *runtime, System *system)
{
    Model model = {MODEL_PLUMMER, 1000, 1};
    TRY(system_create(runtime, model.count, (Gravity){PRECISION_SINGLE, 1, 0.1}, system));
    model_make(model, 1, &system->host);
    TRY(system_start(system));

    real_wait = runtime->device->backend->wait;
    runtime->device->backend->wait = wait_or_drop;
    TRY(system_step(system, 0.01, false));
    int waits = waits_seen;

    for (wait_to_drop = 0; wait_to_drop < waits; wait_to_drop++) {
        waits_seen = 0;
        Status status = system_step(system, 0.01, false);
        bool noticed = status && strstr(status->message, "no event orders");
        status_free(status);
        if (!noticed) {
            return failure("dropping wait %d of %d went unnoticed", wait_to_drop + 1, waits);
        }
        TRY(stream_synchronize(runtime->compute));
    }
    if (runtime->world->rank == 0) {
        printf("%d\n", waits);
    }
    return OK;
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
