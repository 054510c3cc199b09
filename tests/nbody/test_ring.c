#include "nbody/gravity/direct/ring.h"
#include "unit.h"

enum { MOST_TILES = 40, MOST_RANKS = 13 };

static void count_meetings(Range a, Range b, int meetings[MOST_TILES][MOST_TILES])
{
    for (int64_t i = a.first; i < range_end(a); i++) {
        for (int64_t j = b.first; j < range_end(b); j++) {
            meetings[i][j]++;
        }
    }
}

static void check_ring(Slabs slabs)
{
    int meetings[MOST_TILES][MOST_TILES] = {{0}};
    for (int rank = 0; rank < slabs.ranks; rank++) {
        count_meetings(slabs_tiles(slabs, rank), slabs_tiles(slabs, rank), meetings);
        for (int number = 0; number < ring_visits(slabs.ranks); number++) {
            Visit visit = ring_visit(slabs, rank, number);
            count_meetings(visit.local, visit.remote, meetings);
            count_meetings(visit.remote, visit.local, meetings);
            assert_true(visit.remote.count <= ring_most_remote_tiles(slabs));

            Visit sender = ring_visit(slabs, visit.from, number);
            assert_int_equal(sender.to, rank);
            assert_memory_equal(&sender.away, &visit.remote, sizeof(Range));
        }
    }
    for (int64_t pair = 0; pair < slabs.elements * slabs.elements; pair++) {
        assert_int_equal(meetings[pair / slabs.elements][pair % slabs.elements], 1);
    }
}

TEST(every_pair_of_tiles_meets_once_and_every_remote_tile_is_sent)
{
    for (int ranks = 1; ranks <= MOST_RANKS; ranks++) {
        for (int tiles = 1; tiles <= MOST_TILES; tiles++) {
            check_ring((Slabs){tiles, 1, ranks, NULL});
        }
    }
}

TEST(equal_slabs_get_equal_work_at_every_visit)
{
    for (int ranks = 2; ranks <= MOST_RANKS; ranks++) {
        Slabs slabs = {4 * (int64_t)ranks, 1, ranks, NULL};
        for (int number = 0; number < ring_visits(ranks); number++) {
            Visit first = ring_visit(slabs, 0, number);
            for (int rank = 1; rank < ranks; rank++) {
                Visit visit = ring_visit(slabs, rank, number);
                assert_int_equal(visit.local.count * visit.remote.count,
                                 first.local.count * first.remote.count);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pair_of_tiles_meets_once_and_every_remote_tile_is_sent),
        cmocka_unit_test(equal_slabs_get_equal_work_at_every_visit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
