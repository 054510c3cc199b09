/* The FMM's operators alone, against plain sums in double. */
#include "kernels/common/random.h"
#include "unit.h"

#include <math.h>

typedef float Lanes;

static float lanes_inverse_root(float x)
{
    return 1 / sqrtf(x);
}

#include "kernels/fmm/interactions.h"

enum { POINTS = 12, TRIALS = 40 };

static uint64_t draws;

/* From -1 to 1. */
static double draw(void)
{
    return (double)(scramble(7, draws++) >> 11) * 0x1p-52 - 1;
}

static double length(const double x[3])
{
    return sqrt(x[0] * x[0] + x[1] * x[1] + x[2] * x[2]);
}

static void draw_near(const double centre[3], double distance, double at[3])
{
    double way[3] = {draw(), draw(), draw()};
    for (int axis = 0; axis < 3; axis++) {
        at[axis] = centre[axis] + distance * way[axis] / length(way);
    }
}

/* Lopsided, so that the moments of odd degree do not vanish. */
static void draw_points(PointMass points[POINTS])
{
    for (int i = 0; i < POINTS; i++) {
        points[i] = (PointMass){{draw(), 0.5 * draw(), pow(draw(), 2)}, 1.1 + draw()};
    }
}

/* About the centre of mass, with no moments yet. */
static Multipole node_around(const PointMass *points, int count)
{
    Multipole node = {0};
    double mass = 0;
    for (int i = 0; i < count; i++) {
        mass += points[i].mass;
    }
    for (int i = 0; i < 3 * count; i++) {
        node.header.centre[i % 3] += points[i / 3].mass / mass * points[i / 3].at[i % 3];
    }
    for (const PointMass *point = points; point < points + count; point++) {
        const double *centre = node.header.centre;
        double apart[3] = {point->at[0] - centre[0], point->at[1] - centre[1],
                           point->at[2] - centre[2]};
        node.header.radius = fmaxf(node.header.radius, (float)length(apart));
    }
    node.header.mass = (float)mass;
    return node;
}

static Multipole leaf_of(const PointMass *points, int count)
{
    Multipole node = node_around(points, count);
    for (int i = 0; i < count; i++) {
        p2m(&node, points[i].at, (float)points[i].mass);
    }
    return node;
}

static M2lSource source_for(const Multipole *node, const double target[3], double softening)
{
    M2lSource source = {.softening = (float)(softening * softening),
                        .mass = node->header.mass,
                        .radius = node->header.radius};
    for (int axis = 0; axis < 3; axis++) {
        source.apart[axis] = (float)(target[axis] - node->header.centre[axis]);
    }
    memcpy(source.moments, node->moments, sizeof source.moments);
    return source;
}

/* The potential's size, then the acceleration. */
static void sum_plainly(const PointMass *points, int count, const double at[3], double softening,
                        double field[FIELD_TERMS])
{
    memset(field, 0, sizeof(double[FIELD_TERMS]));
    for (const PointMass *point = points; point < points + count; point++) {
        double toward[3] = {point->at[0] - at[0], point->at[1] - at[1], point->at[2] - at[2]};
        double distance = hypot(length(toward), softening);
        field[0] += point->mass / distance;
        for (int axis = 0; axis < 3; axis++) {
            field[1 + axis] += point->mass * toward[axis] / pow(distance, 3);
        }
    }
}

/* The larger of the potential's and the acceleration's relative errors. */
static double error_of(const float field[FIELD_TERMS], const double exact[FIELD_TERMS])
{
    double miss[3] = {field[1] - exact[1], field[2] - exact[2], field[3] - exact[3]};
    return fmax(fabs(field[0] / exact[0] - 1), length(miss) / length(exact + 1));
}

TEST(p2m_gives_the_moments_of_their_definition)
{
    PointMass points[POINTS];
    draw_points(points);
    Multipole node = leaf_of(points, POINTS);
    FOR_TERMS (n, a, b, c, 2, DEGREE - 1) {
        int powers[3] = {a, b, c};
        double moment = 0;
        for (int i = 0; i < POINTS; i++) {
            double term = points[i].mass / node.header.mass;
            for (int axis = 0; axis < 3; axis++) {
                double offset =
                    (points[i].at[axis] - node.header.centre[axis]) / node.header.radius;
                term *= pow(offset, powers[axis]) / tgamma(powers[axis] + 1);
            }
            moment += term;
        }
        assert_true(fabs(node.moments[term_at(a, b, c) - FIRST_MOMENT] - moment) < 1e-7);
    }
}

TEST(m2m_of_the_children_gives_p2m_of_all_their_points)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        PointMass points[POINTS];
        draw_points(points);
        Multipole whole = leaf_of(points, POINTS);
        Multipole parent = node_around(points, POINTS);
        for (int first = 0; first < POINTS; first += 4) {
            Multipole child = leaf_of(points + first, 4);
            m2m(&parent, &child);
        }
        for (int k = 0; k < MOMENTS; k++) {
            assert_true(fabsf(parent.moments[k] - whole.moments[k]) < 2e-7F);
        }
    }
}

/* The mean error of M2L, then L2L and L2P, between nodes of one size at this opening angle. With a
 * target of no size, that of M2P. */
static double mean_error(double angle, double softening, double target_size)
{
    double sum = 0;
    draws = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        PointMass points[POINTS];
        draw_points(points);
        Multipole node = leaf_of(points, POINTS);
        NodeHeader parent = {.radius = (float)target_size * node.header.radius};
        NodeHeader child = {.radius = parent.radius / 2};
        double at[3];
        draw_near(node.header.centre, (parent.radius + node.header.radius) / angle, parent.centre);
        draw_near(parent.centre, child.radius, child.centre);
        draw_near(child.centre, child.radius, at);

        M2lSource source = source_for(&node, parent.centre, softening);
        float field[FIELD_TERMS] = {0};
        if (target_size == 0) {
            m2l(&source, 0, 1, field);
        } else {
            float of_parent[LOCAL_TERMS] = {0};
            float of_child[LOCAL_TERMS] = {0};
            m2l(&source, parent.radius, DEGREE, of_parent);
            l2l(&parent, of_parent, child.centre, child.radius, DEGREE, of_child);
            l2l(&child, of_child, at, 0, 1, field);
        }
        double exact[FIELD_TERMS];
        sum_plainly(points, POINTS, at, softening, exact);
        sum += error_of(field, exact) / TRIALS;
    }
    return sum;
}

/* A wrong term of a lower degree would leave an error that falls by 8 or less. */
static void assert_fourth_order(double softening, double target_size)
{
    double wide = mean_error(0.3, softening, target_size);
    double narrow = mean_error(0.15, softening, target_size);
    assert_true(wide < pow(0.3, DEGREE));
    assert_true(wide / narrow > 12 && wide / narrow < 20);
}

TEST(m2p_errs_as_the_fourth_power_of_the_opening_angle)
{
    assert_fourth_order(0, 0);
    assert_fourth_order(0.5, 0);
}

TEST(m2l_then_l2l_then_l2p_errs_as_the_fourth_power_of_the_opening_angle)
{
    assert_fourth_order(0, 1);
    assert_fourth_order(0.5, 1);
}

TEST(l2l_loses_nothing_of_a_local_expansion)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        float of_parent[LOCAL_TERMS];
        for (int k = 0; k < LOCAL_TERMS; k++) {
            of_parent[k] = (float)draw();
        }
        NodeHeader parent = {{1, 2, 3}, .radius = 3};
        NodeHeader child = {.radius = 1};
        double at[3];
        draw_near(parent.centre, 2, child.centre);
        draw_near(child.centre, 1, at);

        float of_child[LOCAL_TERMS] = {0};
        float at_once[FIELD_TERMS] = {0};
        float in_two[FIELD_TERMS] = {0};
        l2l(&parent, of_parent, at, 0, 1, at_once);
        l2l(&parent, of_parent, child.centre, child.radius, DEGREE, of_child);
        l2l(&child, of_child, at, 0, 1, in_two);
        for (int k = 0; k < FIELD_TERMS; k++) {
            assert_true(fabsf(in_two[k] - at_once[k]) < 5e-6F);
        }
    }
}

TEST(p2p_is_plummers_law)
{
    float field[FIELD_TERMS] = {0};
    p2p((float[]){1, -2, 4}, 21 + 4, 50, field);
    assert_true(error_of(field, (double[]){10, 0.4, -0.8, 1.6}) < 3e-7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(p2m_gives_the_moments_of_their_definition),
        cmocka_unit_test(m2m_of_the_children_gives_p2m_of_all_their_points),
        cmocka_unit_test(m2p_errs_as_the_fourth_power_of_the_opening_angle),
        cmocka_unit_test(m2l_then_l2l_then_l2p_errs_as_the_fourth_power_of_the_opening_angle),
        cmocka_unit_test(l2l_loses_nothing_of_a_local_expansion),
        cmocka_unit_test(p2p_is_plummers_law),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
