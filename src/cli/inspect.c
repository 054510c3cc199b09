#include "base/quantity.h"
#include "cli/command.h"
#include "cli/inspect_matrix.h"
#include "io/bodies/body_survey.h"
#include "io/checkpoint/checkpoint.h"
#include "io/json.h"
#include "io/matrices/matrix_file.h"
#include "nbody/units.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    bool json;
    int types;
    TableOptions table;
} Settings;

static const Option OPTIONS[] = {
    {"json", OPTION_FLAG, offsetof(Settings, json), .help = "Print the description as JSON."},
    {"types", OPTION_TYPES, offsetof(Settings, types), .placeholder = "TYPE,...",
     .help = "Describe only the bodies of these types."},
    {0},
};

static Options options_of(void *settings)
{
    return (Options){
        .groups = {{"Output", OPTIONS, settings},
                   table_options_of_either(settings ? &((Settings *)settings)->table : NULL)}};
}

typedef struct {
    double mass;
    int64_t step; /* of a checkpoint; else -1 */
} Findings;

static const Field CHECKPOINT_FIELDS[] = {
    {"Step", VALUE_INTEGER, 1, offsetof(Findings, step)},
    {0},
};

static double gravity_of(const BodyHeader *header)
{
    return isnan(header->gravity) ? UNITS[header->units].gravity : header->gravity;
}

static Status print_json(const BodyFile *file, Findings found)
{
    const BodyHeader *header = &file->header;
    json_t *types = json_array();
    for (int type = 0; type < BODY_TYPES; type++) {
        json_array_append_new(types, json_integer(header->of_type[type]));
    }
    json_t *description = json_pack(
        "{ss sI so so sf ss so sf sf}", "format", file->format_name, "bodies",
        (json_int_t)header->count, "mass", json_measure(found.mass), "types", types, "time",
        header->time, "units", UNITS_NAMES[header->units], "softening",
        json_measure(header->softening), "box", header->box, "redshift", header->redshift);
    json_object_set_new(description, "G", json_real(gravity_of(header)));
    if (header->softens_by_type) {
        json_t *lengths = json_array();
        for (int type = 0; type < BODY_TYPES; type++) {
            json_array_append_new(lengths, json_real(header->softening_of_type[type]));
        }
        json_object_set_new(description, "softening_of_type", lengths);
    }
    const Cosmology *cosmology = &header->cosmology;
    if (!isnan(cosmology->omega_matter)) {
        json_object_set_new(description, "omega_m", json_real(cosmology->omega_matter));
        json_object_set_new(description, "omega_lambda", json_real(cosmology->omega_lambda));
        json_object_set_new(description, "hubble", json_measure(cosmology->hubble));
    }
    if (found.step >= 0) {
        json_object_set_new(description, "step", json_integer(found.step));
    }
    Status status = json_write(description, stdout);
    json_decref(description);
    return status;
}

static void print_text(const BodyFile *file, Findings found)
{
    const BodyHeader *header = &file->header;
    printf("file       ");
    log_put_text(stdout, file->path);
    printf("\nformat     %s\nbodies     %" PRId64 "\n", file->format_name, header->count);
    for (int type = 0; type < BODY_TYPES; type++) {
        if (header->of_type[type] > 0) {
            printf("  type %d   %" PRId64 "\n", type, header->of_type[type]);
        }
    }
    printf("mass       %s\ntime       %s\nunits      %s\n", format_real(found.mass).text,
           format_real(header->time).text, UNITS_NAMES[header->units]);
    printf("G          %g\n", gravity_of(header));
    if (file->caveats.softening_varies) {
        printf("softening  not one length for each type\n");
    } else if (!isnan(header->softening)) {
        printf("softening  %s\n", body_header_describe_softening(header).text);
    }
    if (file->caveats.box_is_oblong) {
        printf("box        not a cube\nredshift   %g\n", header->redshift);
    } else if (header->box != 0 || header->redshift != 0) {
        printf("box        %g\nredshift   %g\n", header->box, header->redshift);
    }
    if (!isnan(header->cosmology.omega_matter)) {
        printf("cosmology  Omega_m %g, Omega_Lambda %g, h %g\n", header->cosmology.omega_matter,
               header->cosmology.omega_lambda, header->cosmology.hubble);
    }
    Background more = header->background;
    if (!background_is_plain(more)) {
        printf("           w0 %g, wa %g, Omega_r %g, Omega_nu %g\n", more.w0, more.wa,
               more.omega_radiation, more.omega_neutrinos);
    }
    if (found.step >= 0) {
        printf("step       %" PRId64 "\nverified   the seal, and each dataset's checksum\n",
               found.step);
    }
}

static Status describe(World *world, const Settings *settings, const char *path, BodyFile *file)
{
    BodyReading reading = {settings->table, .units = -1, .types = settings->types};
    BodySurvey survey;
    TRY(body_file_open(world, path, &reading, file));
    TRY(body_survey_file(world, file, 0, &survey));
    Findings found = {survey.mass, -1};
    if (file->format == &CHECKPOINT_FORMAT) {
        TRY(checkpoint_read_fields(file->state, CHECKPOINT_FIELDS, &found));
    }
    if (world->rank == 0 && settings->json) {
        return print_json(file, found);
    }
    if (world->rank == 0) {
        print_text(file, found);
    }
    return OK;
}

static Status run(World *world, void *settings, const Options *options, const char *operand)
{
    (void)options;
    if (!operand) {
        return bad_input("inspect needs a file");
    }
    bool as_json = ((const Settings *)settings)->json;
    const TableOptions *table = &((const Settings *)settings)->table;
    if (matrix_file_is_marked(operand)) {
        return inspect_matrix(world, operand, table, as_json);
    }
    BodyFile file;
    Status status = describe(world, settings, operand, &file);
    if (status && status->code == EXIT_BAD_INPUT && file.may_be_matrix) {
        status_free(status);
        status = file.format == &CHECKPOINT_FORMAT
                     ? inspect_matrix_checkpoint(world, file.state, as_json)
                     : inspect_matrix(world, operand, table, as_json);
    }
    body_file_close(&file);
    return status;
}

const Command INSPECT_COMMAND = {
    "inspect",
    "FILE [OPTIONS]",
    "Read and check a file of bodies, a matrix or a checkpoint, and say what it holds.",
    sizeof(Settings),
    options_of,
    run,
};
