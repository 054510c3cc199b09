#include "runtime/memory.h"
#include "unit.h"

typedef struct {
    double *few;
    int32_t *many;
} Thing;

static void take_arrays(Memory *memory, double count, Thing *thing)
{
    MEMORY_TAKE_IN(memory, IN_HOST, thing->few, 3);
    MEMORY_TAKE_IN(memory, IN_HUGE_PAGES, thing->many, count);
}

TEST(a_counter_adds_up_what_the_same_function_allocates)
{
    Memory counter = memory_counter(1);
    Memory memory = {0};
    Thing thing = {0};
    take_arrays(&counter, 1000, &thing);
    assert_null(thing.many);
    take_arrays(&memory, 1000, &thing);
    assert_ok(memory_check(&memory));
    assert_true(thing.many && thing.many[999] == 0);
    assert_true(counter.held.host == 4024 && memory.held.host == 4024);
    memory_release(&memory);
    assert_true(memory.held.host == 0);
}

TEST(only_the_largest_stage_counts_and_stages_nest)
{
    Memory counter = memory_counter(1);
    Memory outer = counter;
    Memory inner = counter;
    Memory other = counter;
    void *array = NULL;
    memory_take_in(&inner, IN_PINNED, 30, 1, &array);
    memory_take_in(&outer, IN_HOST, 200, 1, &array);
    memory_take_in(&other, IN_HOST, 210, 1, &array);
    memory_take(&other, 5, 1, &array);
    memory_count_stage(&outer, &inner);
    memory_count_stage(&counter, &outer);
    memory_count_stage(&counter, &other);
    memory_take_in(&counter, IN_HOST, 1000, 1, &array);
    assert_true(memory_peak(&counter).host == 1230 && memory_peak(&counter).device == 5);
}

TEST(an_arena_lends_aligned_arrays_while_they_fit)
{
    _Alignas(256) char room[1024];
    Memory counter = memory_counter(1);
    Arena arena = {room + 16, 1000, 10};
    Buffer own = {0};
    assert_ptr_equal(memory_borrow(&counter, &arena, 100, 3, &own), room + 256);
    assert_null(memory_borrow(&counter, &arena, 249, 1, &own));
    assert_true(counter.held.device == 249);
    assert_ptr_equal(memory_borrow(&counter, &arena, 248, 1, &own), room + 768);
    assert_true(counter.held.device == 249);
}

TEST(an_extended_array_keeps_its_contents)
{
    Memory memory = {0};
    Thing thing = {0};
    take_arrays(&memory, 2, &thing);
    assert_ok(memory_check(&memory));
    thing.many[1] = 7;
    assert_ok(memory_extend(&memory, 1 << 20, &thing.many));
    assert_true(thing.many[1] == 7 && memory.held.host == 24 + (1 << 20));
    memory_release(&memory);
}

TEST(a_size_past_any_integer_fails_and_later_arrays_are_not_taken)
{
    Memory memory = {0};
    Thing first = {0};
    Thing second = {0};
    take_arrays(&memory, 0x1p62, &first);
    take_arrays(&memory, 1, &second);
    assert_fails_with(memory_check(&memory), "out of host memory");
    assert_null(second.few);
    memory_release(&memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_counter_adds_up_what_the_same_function_allocates),
        cmocka_unit_test(only_the_largest_stage_counts_and_stages_nest),
        cmocka_unit_test(an_arena_lends_aligned_arrays_while_they_fit),
        cmocka_unit_test(an_extended_array_keeps_its_contents),
        cmocka_unit_test(a_size_past_any_integer_fails_and_later_arrays_are_not_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
