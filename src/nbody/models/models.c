#include "nbody/models/models.h"

#include "base/host.h"
#include "base/quantity.h"
#include "nbody/models/recipe.h"
#include "runtime/exact.h"

#include <math.h>

const char *const MODEL_NAMES[] = {"plummer", "hernquist", "cube",   "merger", "lcdm",
                                   "belt",    "binaries",  "stream", NULL};

/* lcdm.c makes its bodies. */
static const Recipe LCDM_RECIPE = {.units = UNITS_GADGET};

static const Recipe *const RECIPES[] = {
    [MODEL_PLUMMER] = &PLUMMER_RECIPE,   [MODEL_HERNQUIST] = &HERNQUIST_RECIPE,
    [MODEL_CUBE] = &CUBE_RECIPE,         [MODEL_MERGER] = &MERGER_RECIPE,
    [MODEL_LCDM] = &LCDM_RECIPE,         [MODEL_BELT] = &BELT_RECIPE,
    [MODEL_BINARIES] = &BINARIES_RECIPE, [MODEL_STREAM] = &STREAM_RECIPE,
};

/* A recipe's units, in the run's. */
typedef struct {
    double length;
    double mass;
} Scales;

static Scales scales_of(Model model)
{
    const Recipe *recipe = RECIPES[model.kind];
    Scales scales = {recipe->length, recipe->mass};
    if (recipe->units != UNITS_NBODY && model.units > UNITS_NBODY) {
        scales.length *= UNITS[recipe->units].length_cm / UNITS[model.units].length_cm;
        scales.mass *= UNITS[recipe->units].mass_g / UNITS[model.units].mass_g;
    }
    return scales;
}

static double unit_speed(Scales scales, double gravity)
{
    return sqrt(gravity * scales.mass / scales.length);
}

int model_units(ModelKind kind)
{
    return (int)RECIPES[kind]->units;
}

double model_softening(int64_t count)
{
    return round_to_digits(0.5 * pow((double)count, -0.25), 2);
}

double model_default_softening(Model model)
{
    const Recipe *recipe = RECIPES[model.kind];
    if (!recipe->is_softened) {
        return 0;
    }
    double in_own_units = round_to_digits(model_softening(model.count) * recipe->length, 2);
    return in_own_units * (scales_of(model).length / recipe->length);
}

int64_t model_light_count(Model model)
{
    const Recipe *recipe = RECIPES[model.kind];
    return recipe->light_count ? recipe->light_count(model.count) : 0;
}

int64_t model_massive_count(Model model)
{
    return model.count - (RECIPES[model.kind]->light_are_massless ? model_light_count(model) : 0);
}

void model_make(Model model, double gravity, Bodies *bodies)
{
    const Recipe *recipe = RECIPES[model.kind];
    Scales scales = scales_of(model);
    double speed = unit_speed(scales, gravity);
    Blueprint blueprint = {
        .model = model,
        .softening = softening_of(&model.softenings, 0) / scales.length,
        .light_softening = softening_of(&model.softenings, model.count - 1) / scales.length,
    };
    if (recipe->prepare) {
        recipe->prepare(&blueprint);
    }
#pragma omp parallel for num_threads(host_threads_for(bodies->range.count, model.threads))
    for (int64_t i = 0; i < bodies->range.count; i++) {
        Body body = recipe->make(&blueprint, bodies->range.first + i);
        for (int axis = 0; axis < 3; axis++) {
            bodies->position[3 * i + axis] = body.position[axis] * scales.length;
            bodies->velocity[3 * i + axis] = body.velocity[axis] * speed;
        }
        bodies->mass[i] = body.mass * scales.mass;
    }
    host_dismiss_threads();
    bodies_number(bodies);
}

void model_stretch(double factor, Bodies *bodies)
{
    for (int64_t i = 0; i < 3 * bodies->range.count; i++) {
        bodies->position[i] *= factor;
    }
}

/* A position, and then a velocity. */
typedef struct {
    double total_mass;
    ExactSum sums[6];
} Centre;

static void add_to_centre(const Bodies *bodies, Range part, void *context)
{
    Centre *all = context;
    ExactSum sums[6] = {0};
    for (int64_t i = part.first; i < range_end(part); i++) {
        double share = bodies->mass[i] / all->total_mass;
        for (int axis = 0; axis < 3; axis++) {
            exact_sum_add(&sums[axis], share * bodies->position[3 * i + axis]);
            exact_sum_add(&sums[3 + axis], share * bodies->velocity[3 * i + axis]);
        }
    }
#pragma omp critical
    for (int k = 0; k < COUNT_OF(sums); k++) {
        exact_sum_merge(&all->sums[k], &sums[k]);
    }
}

static void subtract_offset(const Bodies *bodies, Range part, void *context)
{
    const double *offset = context;
    for (int64_t i = 3 * part.first; i < 3 * range_end(part); i++) {
        bodies->position[i] -= offset[i % 3];
        bodies->velocity[i] -= offset[3 + i % 3];
    }
}

Status model_place(World *world, Model model, double gravity, Bodies *bodies)
{
    const Recipe *recipe = RECIPES[model.kind];
    if (recipe->is_placed) {
        return OK;
    }
    Scales scales = scales_of(model);
    double offset[6];
    Centre centre = {.total_mass = scales.mass};
    bodies_share_out(bodies, add_to_centre, &centre);
    TRY(exact_totals(world, centre.sums, COUNT_OF(offset), offset));

    Scales own = {recipe->length, recipe->mass};
    double speedup = unit_speed(scales, gravity) / unit_speed(own, UNITS[recipe->units].gravity);
    for (int axis = 0; axis < 3; axis++) {
        offset[axis] -= recipe->centre.position[axis] * (scales.length / own.length);
        offset[3 + axis] -= recipe->centre.velocity[axis] * speedup;
    }
    bodies_share_out(bodies, subtract_offset, offset);
    return OK;
}
