/* How a thread waits for a CPU stream, whose core it may share. */
#include "base/host.h"
#include "device/device.h"
#include "unit.h"

#include <stdatomic.h>

static _Thread_local int yields;
static atomic_bool kernel_began;
static atomic_bool kernel_may_end;

int __wrap_sched_yield(void);

int __wrap_sched_yield(void)
{
    yields++;
    return 0;
}

static void kernel(const void *arguments, int threads)
{
    (void)arguments;
    (void)threads;
    for (kernel_began = true; !kernel_may_end;) {
        host_sleep(1e-4);
    }
}

static int yields_of_a_poll(Event *event)
{
    bool done;
    yields = 0;
    assert_ok(event_poll(event, 1e-3, &done));
    assert_false(done);
    return yields;
}

TEST(a_waiter_yields_to_any_thread_but_one_inside_a_kernel)
{
    Device *busy;
    Device *idle;
    Stream *computing;
    Stream *waiting;
    Event *computed;
    Event *waited;
    assert_ok(device_create(DEVICE_CPU, -1, 1, &busy));
    assert_ok(device_create(DEVICE_CPU, -1, 1, &idle));
    assert_ok(stream_create(busy, "computing", PRIORITY_NORMAL, &computing));
    assert_ok(stream_create(idle, "waiting", PRIORITY_NORMAL, &waiting));
    assert_ok(event_create(busy, &computed));
    assert_ok(event_create(idle, &waited));

    assert_ok(stream_submit(computing, kernel, "", 0));
    assert_ok(event_record(computed, computing));
    assert_ok(stream_wait(waiting, computed));
    assert_ok(event_record(waited, waiting));
    while (!kernel_began) {
        host_sleep(1e-4);
    }
    int beside_a_kernel = 0;
    int beside_a_wait = 0;
    for (int poll = 0; poll < 50; poll++) {
        beside_a_kernel += yields_of_a_poll(computed);
        beside_a_wait += yields_of_a_poll(waited);
    }
    assert_int_equal(beside_a_kernel, 0);
    assert_true(beside_a_wait > 0);
    assert_false(device_occupies_host(idle));

    kernel_may_end = true;
    assert_ok(stream_synchronize(waiting));
    assert_false(device_occupies_host(busy));
    event_destroy(waited);
    event_destroy(computed);
    stream_destroy(waiting);
    stream_destroy(computing);
    device_destroy(idle);
    device_destroy(busy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_waiter_yields_to_any_thread_but_one_inside_a_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
