/* Many roots estimate their accelerations by a walk of the top tree. */
#include "kernels/fmm/build_math.h"
#include "kernels/particles/partition_math.h"
#include "unit.h"

enum { LEVELS = 4, SIDE = 1 << LEVELS, ROOTS = SIDE * SIDE * SIDE };

static Multipole nodes[2 * ROOTS];
static BoundingBox bboxes[2 * ROOTS];

/* Unit cubes along a Hilbert curve, with the density of a Plummer sphere that is off their middle.
 * The curve starts three cells late, so that the top tree's nodes are no cubes. */
static void make_roots(void)
{
    for (uint32_t i = 0; i < ROOTS; i++) {
        uint32_t at[3] = {i % SIDE, i / SIDE % SIDE, i / SIDE / SIDE};
        double x[3] = {at[0] - 6.3, at[1] - 7.1, at[2] - 9.4};
        int32_t cell = (int32_t)((hilbert_place(at, LEVELS) + 3) % ROOTS);
        float mass = (float)pow(1 + (x[0] * x[0] + x[1] * x[1] + x[2] * x[2]) / 16, -2.5);
        nodes[cell].header = (NodeHeader){{x[0], x[1], x[2]}, mass, 0.87F, 0, 0, cell, 1, false};
        bboxes[cell] = bbox_empty();
        bbox_add(&bboxes[cell], x, x);
    }
}

static void a_walk_is_within_a_tenth_of_the_sum_over_all_roots(void **state)
{
    (void)state;
    make_roots();
    TopTreeLevel level = {
        {.domain_cells = ROOTS, .kinds = 1, .nodes = nodes, .bboxes = bboxes}, 0, ROOTS};
    for (; level.children > CHILDREN; level = top_tree_level_above(&level)) {
        for (int32_t i = 0; i < top_tree_level_parents(&level); i++) {
            top_tree_level_at(&level, i);
        }
    }
    FmmTolerances all = {level.fmm, .start = {0, ROOTS}};
    FmmTolerances walk = {level.fmm, .start = {level.first_child, level.children}};
    for (int32_t root = 0; root < ROOTS; root += 7) {
        RootPulls summed = tolerance_pulls(&all, root, 0, 1);
        RootPulls halves[] = {tolerance_pulls(&walk, root, 0, 2),
                              tolerance_pulls(&walk, root, 1, 2)};
        assert_true(fabs(halves[0].gross + halves[1].gross - summed.gross) < 0.1 * summed.gross);
        double size = fmax(norm3(summed.net), 0.2 * summed.gross);
        for (int axis = 0; axis < 3; axis++) {
            double walked = halves[0].net[axis] + halves[1].net[axis];
            assert_true(fabs(walked - summed.net[axis]) < 0.1 * size);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_walk_is_within_a_tenth_of_the_sum_over_all_roots)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
