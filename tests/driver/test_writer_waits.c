/* Leaves out each of the writer's two stream waits. The check device must notice both times.
 * Run it with --device check. */
#include "device/backend.h"
#include "driver/writer.h"
#include "ranks.h"

#include <string.h>

enum { BYTES = 4096, WAITS = 2 };

static Status (*real_wait)(Stream *stream, Event *event);
static int waits_until_drop;

static Status wait_or_drop(Stream *stream, Event *event)
{
    return waits_until_drop-- == 0 ? CPU_BACKEND.wait(stream, event) : real_wait(stream, event);
}

static Status expect_zeros(World *world, const void *arguments)
{
    static const char ZEROS[BYTES];
    bool zeros = memcmp(*(char *const *)arguments, ZEROS, BYTES) == 0;
    return world_agree(world, zeros ? OK : failure("the cargo was taken too early"));
}

/* The compute stream changes an array before it is taken, and after. */
static Status write_between_changes(Runtime *runtime, Writer *writer, char *array)
{
    char *arrays = array;
    WriteJob job = {"test", 1, expect_zeros, &arrays, sizeof arrays, {{&arrays, BYTES}}, 1};
    TRY(stream_zero(runtime->compute, array, BYTES));
    TRY(writer_submit(writer, &job));
    TRY(stream_zero(runtime->compute, array, BYTES));
    TRY(writer_finish(writer));
    return runtime_synchronize(runtime);
}

static Status drop_each(Runtime *runtime, Writer *writer, char *array)
{
    real_wait = runtime->device->backend->wait;
    runtime->device->backend->wait = wait_or_drop;
    for (int drop = WAITS; drop >= 0; drop--) {
        waits_until_drop = drop;
        Status status = write_between_changes(runtime, writer, array);
        if (drop == WAITS) { /* none was dropped */
            TRY(status);
            continue;
        }
        bool noticed = status && strstr(status->message, "no event orders");
        status_free(status);
        if (!noticed) {
            return failure("dropping wait %d of %d went unnoticed", drop + 1, WAITS);
        }
        waits_until_drop = WAITS;
        status_free(write_between_changes(runtime, writer, array)); /* orders the streams again */
    }
    return OK;
}

static Status test(Runtime *runtime)
{
    const Lock no_lock = {0};
    Writer *writer = NULL;
    char *array = NULL;
    Status status = writer_create(runtime, &no_lock, &writer);
    status = status ? status : device_allocate(runtime->device, BYTES, &array);
    status = runtime_drain(runtime, status ? status : drop_each(runtime, writer, array));
    writer_destroy(writer);
    device_release(runtime->device, array);
    return status;
}

int main(int argc, char **argv)
{
    return test_on_ranks(argc, argv, test);
}
