#include "device/device.h"
#include "unit.h"

enum { BYTES = 64 };

static Device *device;
static Stream *first;
static Stream *second;
static Event *event;
static char *buffer;

static int set_up(__attribute__((unused)) void **state)
{
    assert_ok(device_create(DEVICE_CHECK, -1, 1, &device));
    assert_ok(stream_create(device, "first", PRIORITY_NORMAL, &first));
    assert_ok(stream_create(device, "second", PRIORITY_NORMAL, &second));
    assert_ok(event_create(device, &event));
    assert_ok(device_allocate(device, BYTES, &buffer));
    return 0;
}

static int tear_down(__attribute__((unused)) void **state)
{
    stream_destroy(first);
    stream_destroy(second);
    event_destroy(event);
    device_release(device, buffer);
    device_destroy(device);
    return 0;
}

static void touch(Stream *stream, Access access)
{
    assert_ok(stream_declare(stream, "touch", &access, 1));
}

TEST(a_read_without_a_wait_is_a_race_even_if_the_write_is_long_over)
{
    bool done;
    touch(first, WRITES(buffer, BYTES));
    assert_ok(event_record(event, first));
    assert_ok(event_poll(event, 10, &done));
    assert_true(done);
    touch(second, READS(buffer + BYTES - 1, 1));
    assert_fails_with(stream_synchronize(second), "no event orders");
}

TEST(a_wait_orders_only_what_came_before_the_event)
{
    touch(first, READS(buffer, 8));
    assert_ok(event_record(event, first));
    touch(first, READS(buffer + 8, 8));
    assert_ok(stream_wait(second, event));
    touch(second, WRITES(buffer, 8));
    assert_ok(stream_synchronize(second));
    touch(second, WRITES(buffer + 8, 8));
    assert_fails_with(stream_synchronize(second), "no event orders");
}

TEST(shared_reads_and_separate_writes_need_no_order)
{
    touch(first, READS(buffer, 8));
    touch(second, READS(buffer, 8));
    touch(first, WRITES(buffer + 8, 8));
    touch(second, WRITES(buffer + 16, 8));
    assert_ok(stream_synchronize(first));
}

TEST(the_host_orders_streams_by_synchronizing)
{
    touch(first, WRITES(buffer, BYTES));
    assert_ok(stream_synchronize(first));
    touch(second, WRITES(buffer, BYTES));
    assert_ok(stream_synchronize(second));
}

TEST(an_access_past_the_end_is_found)
{
    touch(first, READS(buffer + 8, BYTES));
    assert_fails_with(stream_synchronize(first), "8 bytes outside");
}

#define WITH_DEVICE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_DEVICE(a_read_without_a_wait_is_a_race_even_if_the_write_is_long_over),
        WITH_DEVICE(a_wait_orders_only_what_came_before_the_event),
        WITH_DEVICE(shared_reads_and_separate_writes_need_no_order),
        WITH_DEVICE(the_host_orders_streams_by_synchronizing),
        WITH_DEVICE(an_access_past_the_end_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
