#include "driver/nbody/workload.h"

#include "base/host.h"
#include "driver/nbody/box.h"
#include "driver/nbody/box_fit.h"
#include "driver/nbody/forecast.h"
#include "driver/nbody/input.h"
#include "driver/nbody/methods.h"
#include "driver/nbody/model_header.h"
#include "driver/nbody/point_masses.h"
#include "driver/nbody/report.h"
#include "driver/nbody/sample.h"
#include "driver/nbody/saving.h"
#include "driver/stop_control.h"
#include "nbody/integrate/holders.h"
#include "nbody/integrate/time_step.h"
#include "nbody/models/models.h"

#include <inttypes.h>
#include <stdlib.h>

static Model model_of(const Nbody *nbody)
{
    const NbodySettings *settings = nbody->settings;
    return (Model){settings->model,
                   settings->n,
                   settings->seed,
                   settings->units,
                   nbody->spec.gravity.softenings,
                   nbody->machine.threads};
}

static bool takes_steps(const Nbody *nbody)
{
    return nbody->settings->steps > 0 || nbody_end_time(nbody->settings) > nbody->header.time;
}

static Status count_massless(Nbody *nbody)
{
    if (nbody_from_model(nbody)) {
        nbody->spec.massless = nbody->header.count - model_massive_count(model_of(nbody));
    } else if (methods_need_masses(nbody->settings, &nbody->header)) {
        BodySurvey survey;
        TRY(body_survey_file(nbody->world, &nbody->file, 0, &survey));
        nbody->spec.massless = survey.massless;
        nbody->lightest = survey.lightest;
    }
    return OK;
}

static Status begin(World *world, Machine machine, NbodySettings *settings, void **self)
{
    TRY(host_allocate(1, sizeof(Nbody), self));
    Nbody *nbody = *self;
    nbody->world = world;
    nbody->machine = machine;
    nbody->budget = NAN;
    nbody->settings = settings;
    nbody->output = (Output){
        .settings = settings,
        .header = &nbody->header,
        .system = &nbody->system,
        .written = {.last_snapshot = -INFINITY, .measures = {.step = -1, .expected = NAN}}};
    return nbody_settings_check(&world->log, settings);
}

static void tell_of_ignored_box(Nbody *nbody)
{
    const double *ignored = nbody->ignored;
    if (ignored[0] > 0 || ignored[1] > 0) {
        (isinf(nbody->settings->box.value) ? log_note : log_warning)(
            &nbody->world->log,
            "%s: ignoring its box (%g) and any expansion from its redshift (%g) on; the system is "
            "isolated",
            nbody->settings->input, ignored[0], ignored[1]);
    }
}

/* The header is the input's, or the checkpoint's. */
static Status resolve(Nbody *nbody)
{
    Log *log = &nbody->world->log;
    BodyHeader stated = nbody->header;
    bool is_left = nbody->settings->integrator == INTEGRATOR_AUTO;
    TRY(count_massless(nbody));
    TRY(nbody_settings_resolve(log, nbody->settings, &nbody->header, &nbody->spec));
    TRY(takes_steps(nbody) ? point_masses_check(nbody, is_left) : OK);
    nbody->is_only_evaluated =
        nbody->settings->steps == 0 && nbody->header.box == stated.box &&
        nbody->header.cosmology.omega_matter == stated.cosmology.omega_matter;
    if (gravity_is_periodic(nbody->spec.gravity)) {
        nbody->ignored[0] = nbody->ignored[1] = 0;
    }
    tell_of_ignored_box(nbody);
    if (nbody_from_model(nbody) && nbody->settings->model == MODEL_LCDM) {
        TRY(lcdm_open(&nbody->header, box_spectrum(nbody->settings), nbody->settings->seed,
                      &nbody->lcdm));
    }
    if (nbody->header.is_comoving && nbody->settings->steps < 0) {
        TRY(cosmology_check(nbody->header.cosmology, nbody_end_time(nbody->settings)));
    }
    if (isnan(nbody->settings->dt)) {
        return OK;
    }
    return schedule_make(log, nbody->settings, nbody->header.time, &nbody->output.schedule);
}

static Status create(World *world, Machine machine, void *settings, void **self)
{
    TRY(begin(world, machine, settings, self));
    Nbody *nbody = *self;
    if (nbody_from_model(nbody)) {
        nbody->header = model_header(model_of(nbody));
        return resolve(nbody);
    }
    TRY(input_open(world, settings, &nbody->file));
    nbody->header = nbody->file.header;
    nbody->ignored[0] = nbody->file.stored.box;
    nbody->ignored[1] = nbody->file.stored.redshift;
    bool is_auto = nbody->settings->precision == CHOICE_AUTO;
    bool is_left = nbody->settings->integrator == INTEGRATOR_AUTO;
    TRY(resolve(nbody));
    nbody->tries_radau = is_left && nbody->settings->integrator == INTEGRATOR_RADAU;
    nbody->tries_single = is_auto && nbody->settings->gravity == GRAVITY_DIRECT &&
                          nbody->spec.gravity.precision == PRECISION_SINGLE;
    return OK;
}

static Status load(World *world, Machine machine, void *settings, Checkpoint *checkpoint,
                   void **self)
{
    TRY(begin(world, machine, settings, self));
    TRY(nbody_load(*self, checkpoint));
    return resolve(*self);
}

static void destroy(void *self)
{
    Nbody *nbody = self;
    if (nbody) {
        diagnostics_close(&nbody->output.diagnostics);
        system_destroy(&nbody->system);
        lcdm_close(&nbody->lcdm);
        occupancy_destroy(&nbody->occupancy);
        if (!nbody->is_resumed) {
            body_file_close(&nbody->file);
        }
        free(nbody);
    }
}

static Needs needs(const void *self, int ranks)
{
    const Nbody *nbody = self;
    const NbodySettings *settings = nbody->settings;
    Needs needs = system_needs(nbody->machine.device, nbody->spec, ranks);
    const GravitySolver *solver = nbody->spec.gravity.solver;
    Bodies own = {.range = slabs_elements(needs.slabs, 0),
                  .needs_copy = solver->layout == &ARRAY_LAYOUT};
    if (own.needs_copy || nbody_snapshot_style(settings).with_forces) {
        bodies_take_forces(&needs.memory, &own);
    }
    if (nbody->lcdm.side) {
        lcdm_count_memory(&needs.memory, &nbody->lcdm, needs.slabs);
    }
    WriteJob snapshot =
        output_snapshot_job(nbody->header.count, nbody_snapshot_style(settings), &own);
    WriteJob checkpoint = nbody_plan_checkpoint(nbody, &own);
    writer_count_memory(&needs.memory, (WriteJob[]){snapshot, checkpoint}, 2, WRITER_SLOTS);
    if (nbody->tries_single || !isinf(settings->snapshot_every)) {
        analyses_count_memory(&needs.memory, nbody->spec.gravity, needs.slabs, AT_SNAPSHOTS);
    }
    needs.output_bytes =
        schedule_snapshot_count(settings, nbody->header.time) * snapshot.file_bytes;
    needs.checkpoint_bytes = checkpoint.file_bytes;
    return needs;
}

/* This comes after the resume check, so that a changed --dt is refused as that, and not because
 * it moves the end. */
static Status catch_up(Nbody *nbody)
{
    bool has_schedule = !isnan(nbody->settings->dt);
    return world_agree(nbody->world,
                       has_schedule ? output_catch_up(&nbody->output, nbody->step) : OK);
}

/* A run that has taken steps passed this check when it began. */
static Status check_fit(Nbody *nbody, const BodySurvey *survey)
{
    World *world = nbody->world;
    return world_agree(world, nbody->step > 0 ? OK
                                              : box_fit_check(&world->log, nbody->spec.gravity,
                                                              survey, nbody->is_only_evaluated));
}

static void add_to_occupancy(void *occupancy, const Bodies *piece)
{
    occupancy_add(occupancy, piece);
}

static Status survey_box(void *self)
{
    Nbody *nbody = self;
    if (nbody_from_model(nbody) || !gravity_is_periodic(nbody->spec.gravity)) {
        return OK;
    }
    TRY(world_agree(nbody->world, occupancy_create(nbody->spec.gravity, &nbody->occupancy)));
    TRY(body_survey_pieces(nbody->world, &nbody->file, add_to_occupancy, &nbody->occupancy));
    nbody->spec.gravity.occupancy = &nbody->occupancy;
    return occupancy_finish(nbody->world, &nbody->occupancy);
}

static Status verify(void *self)
{
    Nbody *nbody = self;
    Gravity gravity = nbody->spec.gravity;
    BodySurvey survey = {
        .mass = nbody->lcdm.side ? expansion_mass(gravity.expansion, gravity.constant, gravity.box)
                                 : 1};
    TRY(catch_up(nbody));
    TRY(nbody_from_model(nbody) ? OK : body_survey_file(nbody->world, &nbody->file, 0, &survey));
    nbody_introduce(nbody);
    if (gravity_is_periodic(gravity)) {
        int64_t share = size_divide_up(nbody->header.count, nbody->machine.ranks);
        TRY(world_agree(nbody->world, sorted_check_count(share)));
    }
    return check_fit(nbody, &survey);
}

static Status describe(void *self, json_t *facts)
{
    return forecast_describe(&(SampleSource){self, model_of(self)}, facts);
}

static Status count(void *self, int ranks, StepCost *cost)
{
    const Nbody *nbody = self;
    SampleSource source = {nbody, model_of(nbody)};
    BodySampler sampler = sample_of(&source);
    SystemSpec spec = nbody->spec;
    spec.gravity.sampler = &sampler;
    return system_step_cost(nbody->machine.device, spec, ranks, cost);
}

/* Only a box's count needs no other process to take part. */
static Status weigh(void *self, int ranks, StepCost *cost)
{
    const Nbody *nbody = self;
    return nbody->world->size == 1 || gravity_is_periodic(nbody->spec.gravity)
               ? count(self, ranks, cost)
               : failure("the work of an open system is counted on one process");
}

static Files files(const void *self)
{
    const Nbody *nbody = self;
    return (Files){{nbody->file.path, nbody->settings->initial_spectrum, ""}, ""};
}

static Status make_bodies(Nbody *nbody)
{
    System *system = &nbody->system;
    if (nbody->lcdm.side) {
        return lcdm_make(&nbody->lcdm, system);
    }
    if (nbody_from_model(nbody)) {
        model_make(model_of(nbody), nbody->spec.gravity.constant, &system->particles.host);
        if (nbody->settings->model == MODEL_CUBE && gravity_is_periodic(nbody->spec.gravity)) {
            model_stretch(nbody->spec.gravity.box, &system->particles.host);
        }
        return model_place(nbody->world, model_of(nbody), nbody->spec.gravity.constant,
                           &system->particles.host);
    }
    double start = host_seconds();
    TRY(body_file_read(nbody->world, &nbody->file, &system->particles.host));
    return timeline_add_host(system->runtime->device->timeline, SPAN_IO, "read", "host", start,
                             host_seconds());
}

static Status check_and_start(Nbody *nbody)
{
    BodySurvey survey;
    TRY(body_survey(nbody->world, &nbody->system.particles.host, 0, &survey));
    TRY(check_fit(nbody, &survey));
    return system_start(&nbody->system);
}

static Status upload(Nbody *nbody, Runtime *runtime)
{
    System *system = &nbody->system;
    TRY(world_agree(nbody->world, system_create(runtime, nbody->spec, system)));
    system->epoch.scale_factor = nbody->is_resumed ? nbody->file.header.time : nbody->header.time;
    system->epoch.budget = nbody->budget;
    TRY(make_bodies(nbody));
    Status status = check_and_start(nbody);
    TRY(nbody_from_model(nbody) ? status : status_at(status, "%s", nbody->file.path));
    return nbody->is_resumed ? nbody_resume_integrator(nbody) : OK;
}

/* Single precision counts from the middle of the bodies, and a holder may come to lie anywhere
 * among them. Only a dominant body's force is summed in double. */
static Status judge_close_orbits(Nbody *nbody, bool *serves)
{
    const double most_softenings = 2000; /* then a ten-thousandth of one is resolved */
    const ParticleStore *store = &nbody->system.particles;
    BodySurvey survey;
    TRY(body_survey(nbody->world, &store->host, 0, &survey));
    double span = fmax(survey.extent[0], fmax(survey.extent[1], survey.extent[2]));
    if (span <= most_softenings * nbody->spec.gravity.softening) {
        return OK;
    }
    bool has_orbits;
    TRY(masses_have_minor_centre(nbody->world, &store->host, &store->masses, &has_orbits));
    TRY(has_orbits ? OK : holders_hold_any(&nbody->system, &has_orbits));
    *serves = !has_orbits;
    if (has_orbits) {
        log_note(&nbody->world->log,
                 "Chose --precision double: single cannot resolve close orbits among bodies that "
                 "lie %.2g softening lengths apart",
                 span / nbody->spec.gravity.softening);
    }
    return OK;
}

/* Single precision cannot resolve a small clump that is far from the middle, nor the pericentres
 * that a moon has yet to reach. */
static Status judge_single(Nbody *nbody, bool *serves)
{
    Log *log = &nbody->world->log;
    ForceErrors errors;
    TRY(force_check(&nbody->system, FORCE_SAMPLE, &errors));
    *serves = !force_check_fails(errors, force_check_bound(nbody->spec.gravity));
    if (!*serves) {
        log_note(
            log,
            "Chose --precision double: in single, the force errors have a median of %.1e and a "
            "99th percentile of %.1e",
            errors.median, errors.p99);
        return OK;
    }
    return takes_steps(nbody) ? judge_close_orbits(nbody, serves) : OK;
}

static Status resolve_precision(Nbody *nbody, Runtime *runtime)
{
    bool serves;
    TRY(judge_single(nbody, &serves));
    if (serves) {
        return OK;
    }
    nbody->settings->precision = CHOICE_DOUBLE;
    nbody->spec.gravity.precision = PRECISION_DOUBLE;
    system_destroy(&nbody->system);
    return upload(nbody, runtime);
}

/* Gauss-Radau steps would follow each of its orbits with all the bodies. */
static Status resolve_hard_binary(Nbody *nbody, Runtime *runtime)
{
    FastestPair fastest;
    TRY(few_bodies_fastest(&nbody->system, &fastest));
    if (!fastest.is_hard_binary) {
        return OK;
    }
    log_note(&nbody->world->log,
             "Chose --integrator hermite, for a hard binary with a period of %.2g",
             2 * M_PI / fastest.mean_motion);
    nbody->settings->integrator = INTEGRATOR_HERMITE;
    nbody->spec.integrator = &HERMITE_INTEGRATOR;
    system_destroy(&nbody->system);
    return upload(nbody, runtime);
}

static Status start(void *self, Runtime *runtime)
{
    Nbody *nbody = self;
    NbodySettings *settings = nbody->settings;
    Log *log = &nbody->world->log;
    TRY(catch_up(nbody));
    TRY(upload(nbody, runtime));
    TRY(nbody->tries_single ? resolve_precision(nbody, runtime) : OK);
    TRY(nbody->tries_radau ? resolve_hard_binary(nbody, runtime) : OK);
    nbody_introduce(nbody);
    if (!isnan(settings->dt)) {
        return OK;
    }

    NbodySettings with_step = *settings;
    with_step.dt = 1; /* any will do where no step is taken */
    if (takes_steps(nbody)) {
        TRY(time_step_choose(&nbody->system, &with_step.dt));
        settings->dt = with_step.dt;
        log_note(log, "Chose --dt %g from the initial state", settings->dt);
    }
    return world_agree(nbody->world,
                       schedule_make(log, &with_step, nbody->header.time, &nbody->output.schedule));
}

static Status poll_stop_control(void *stop_control, bool *interrupts)
{
    TRY(stop_control_within_lap(stop_control));
    *interrupts = stop_control_has_interrupted(stop_control);
    return OK;
}

static void keep_stop_control(void *self, StopControl *stop_control)
{
    Nbody *nbody = self;
    nbody->system.interrupt = (Interrupt){poll_stop_control, stop_control};
}

static Status step(void *self, int64_t most)
{
    (void)most;
    Nbody *nbody = self;
    int64_t next = nbody->step + 1;
    Step stride = {nbody->output.schedule.dt, schedule_time(&nbody->output.schedule, next)};
    TRY(status_at(system_step(&nbody->system, stride, output_needs_potential(&nbody->output, next)),
                  "step %" PRId64, next));
    nbody->step += !nbody->system.is_interrupted;
    return OK;
}

static Position position(const void *self)
{
    const Nbody *nbody = self;
    const Output *output = &nbody->output;
    /* A checkpoint has no place for physics that runs do not follow, so a resumed run would take
     * steps without it. */
    BodyHeader rest = nbody->header;
    rest.unfollowed[UNFOLLOWED_EXTERNAL_FIELD] &= nbody->spec.gravity.external.count == 0;
    Position position = {nbody->step, output->schedule.end.step, output->written.snapshots,
                         .saves_end = body_header_is_followed(&rest)};
    snprintf(
        position.remark, sizeof position.remark, "%s, dE/E = %.1e",
        schedule_describe(&output->schedule, schedule_time(&output->schedule, nbody->step), 4).text,
        diagnostics_energy_error(&output->diagnostics.measures));
    nbody_describe_levels(nbody, position.detail, sizeof position.detail);
    position.slows_down = nbody->spec.integrator->has_levels && nbody->header.is_comoving;
    return position;
}

static Status write_output(void *self, const OutputTarget *target)
{
    Nbody *nbody = self;
    return output_write(&nbody->output, target, nbody->step);
}

const Workload NBODY_WORKLOAD = {
    .command = "nbody",
    .create = create,
    .load = load,
    .destroy = destroy,
    .needs = needs,
    .survey = survey_box,
    .verify = verify,
    .describe = describe,
    .count = count,
    .weigh = weigh,
    .start = start,
    .listen = keep_stop_control,
    .step = step,
    .position = position,
    .write = write_output,
    .save = nbody_save,
    .report = nbody_report,
    .files = files,
};
