/* The order of a grid's points, its Poisson rows and its halos, against plain loops over points. */
#include "kernels/common/random.h"
#include "sparse/ghost_columns.h"
#include "sparse/grid/grid_neighbours.h"
#include "sparse/grid/poisson.h"
#include "unit.h"

static int64_t below(int64_t end, uint64_t seed, uint64_t draw)
{
    return (int64_t)(scramble(seed, draw) % (uint64_t)end);
}

static GridOrder random_grid(uint64_t seed)
{
    const int64_t bricks[] = {1, 24, GRID_BRICK_POINTS, INT64_MAX};
    GridOrder grid = {.brick_points = bricks[seed % COUNT_OF(bricks)]};
    for (int axis = 0; axis < 3; axis++) {
        grid.sides[axis] = 1 + below(below(4, seed, 3 + axis) ? 20 : 2, seed, axis);
    }
    return grid;
}

/* As one rank's slab. Call csr_free afterwards. */
static CsrMatrix make_slab(const GridOrder *grid, Range rows)
{
    CsrMatrix csr = {.is_poisson = true, .grid = *grid, .rows = rows, .own_columns = rows};
    csr.column_layout.elements = grid_whole(grid).rows.count;
    csr.entries.first = poisson_nonzeros_before(grid, rows.first);
    csr.entries.count = poisson_nonzeros_before(grid, range_end(rows)) - csr.entries.first;
    assert_ok(csr_allocate(&csr));
    assert_ok(csr_allocate_input_rows(&csr));
    poisson_make_rows(rows, &csr);
    poisson_list_input_rows(rows, &csr);
    assert_int_equal(csr.starts[rows.count], csr.entries.count);
    return csr;
}

static int64_t steps_between(const GridOrder *grid, int64_t a, int64_t b)
{
    int64_t steps = 0;
    for (int axis = 0; axis < 3; a /= grid->sides[axis], b /= grid->sides[axis], axis++) {
        steps += llabs(a % grid->sides[axis] - b % grid->sides[axis]);
    }
    return steps;
}

static void check_stencil(const GridOrder *grid, const CsrMatrix *csr)
{
    int64_t points = csr->rows.count;
    int64_t expected = points;
    for (int axis = 0; axis < 3; axis++) {
        expected += 2 * (points - points / grid->sides[axis]);
    }
    assert_int_equal(csr->entries.count, expected);
    for (int64_t i = 0; i < points; i++) {
        for (int64_t e = csr->starts[i]; e < csr->starts[i + 1]; e++) {
            int64_t j = csr->columns[e];
            assert_true(e == csr->starts[i] || csr->columns[e - 1] < j);
            assert_int_equal(steps_between(grid, csr->input_rows[i], csr->input_rows[j]), i != j);
            assert_true(csr->values[e] == (i == j ? 6 : -1));
        }
    }
}

TEST(the_rows_are_the_laplacian_of_every_point_once)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        GridOrder grid = random_grid(seed);
        CsrMatrix csr = make_slab(&grid, grid_whole(&grid).rows);
        bool *is_met;
        assert_ok(ALLOCATE(is_met, csr.rows.count));
        for (int64_t i = 0; i < csr.rows.count; i++) {
            assert_true(range_holds(csr.rows, csr.input_rows[i]) && !is_met[csr.input_rows[i]]);
            assert_true(grid_is_reordered(&grid) || csr.input_rows[i] == i);
            is_met[csr.input_rows[i]] = true;
        }
        check_stencil(&grid, &csr);
        free(is_met);
        csr_free(&csr);
    }
}

static int64_t count_boundary_rows(const CsrMatrix *csr)
{
    int64_t count = 0;
    for (int64_t i = 0; i < csr->rows.count; i++) {
        bool has_ghost = false;
        for (int64_t e = csr->starts[i]; e < csr->starts[i + 1]; e++) {
            has_ghost |= !range_holds(csr->rows, csr->columns[e]);
        }
        count += has_ghost;
    }
    return count;
}

/* Returns the number of ghosts. */
static int64_t check_halo(const GridOrder *grid, Range rows)
{
    CsrMatrix csr = make_slab(grid, rows);
    Range before = {0, rows.first};
    Range after = {range_end(rows), grid_whole(grid).rows.count - range_end(rows)};
    GhostColumns ghosts;
    assert_ok(ghost_columns_find(&csr, &ghosts));
    for (int64_t e = 0; e < csr.entries.count; e++) {
        int64_t column = csr.columns[e];
        assert_true(range_holds(rows, column) ||
                    ghosts.columns[ghost_columns_number(&ghosts, column)] == column);
    }

    GridNeighbours neighbours;
    grid_neighbours_of_run(grid, rows, &neighbours);
    int64_t lower = grid_neighbours_count(&neighbours, before);
    assert_int_equal(lower + grid_neighbours_count(&neighbours, after), ghosts.count);
    assert_int_equal(grid_neighbours_first(&neighbours, after),
                     lower < ghosts.count ? ghosts.columns[lower] : -1);
    grid_neighbours_of_rest(grid, rows, &neighbours);
    assert_int_equal(grid_neighbours_count(&neighbours, rows), count_boundary_rows(&csr));
    ghost_columns_free(&ghosts);
    csr_free(&csr);
    return ghosts.count;
}

TEST(a_halo_is_counted_exactly_without_its_rows)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        GridOrder grid = random_grid(seed);
        int64_t points = grid_whole(&grid).rows.count;
        int64_t first = below(points, seed, 10);
        check_halo(&grid, (Range){first, below(points - first + 1, seed, 11)});
    }
}

/* The last of each case is the surface of the most compact box of 32,768 points in that grid. */
TEST(any_run_of_a_grid_of_2_to_the_40_points_is_compact)
{
    const int64_t cases[][4] = {{8192, 8192, 16384, 6 * 32 * 32},
                                {10007, 9973, 11003, 6 * 32 * 32},
                                {1000003, 2, 549001, 4 * 2 * 128},
                                {7, (int64_t)1 << 34, 9, 2 * 63}};
    for (int c = 0; c < COUNT_OF(cases); c++) {
        GridOrder grid = {{cases[c][0], cases[c][1], cases[c][2]}, GRID_BRICK_POINTS};
        for (uint64_t seed = 0; seed < 4; seed++) {
            Range rows = {below(grid_whole(&grid).rows.count - 32768, seed, 0), 32768};
            assert_in_range(check_halo(&grid, rows), 1, 3 * cases[c][3]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_rows_are_the_laplacian_of_every_point_once),
        cmocka_unit_test(a_halo_is_counted_exactly_without_its_rows),
        cmocka_unit_test(any_run_of_a_grid_of_2_to_the_40_points_is_compact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
