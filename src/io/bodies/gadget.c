/* Bodies in GADGET's binary formats. */
#include "io/bodies/gadget_part.h"

static Status read_blocks(FILE *stream, const GadgetPart *part, SetRun run, Bodies *bodies)
{
    int64_t first = run.rows.first;
    int64_t first_mass = run.rows.first;
    for (int earlier = 0; earlier < run.type; earlier++) {
        int64_t held = part->set.header.of_type[earlier];
        first += held;
        first_mass += part->mass_table[earlier] == 0 ? held : 0;
    }
    int64_t count = run.rows.count;

    TRY(gadget_part_read(stream, part, BLOCK_POSITION, 3 * first, 3 * count,
                         bodies->position + 3 * run.at));
    TRY(gadget_part_read(stream, part, BLOCK_VELOCITY, 3 * first, 3 * count,
                         bodies->velocity + 3 * run.at));
    if (part->width[BLOCK_ID]) {
        TRY(gadget_part_read(stream, part, BLOCK_ID, first, count, bodies->id + run.at));
    } else {
        bodies->lacks_ids = true;
    }
    if (part->mass_table[run.type] == 0) {
        return gadget_part_read(stream, part, BLOCK_MASS, first_mass, count, bodies->mass + run.at);
    }
    file_set_fill_mass(run, part->mass_table[run.type], bodies);
    return OK;
}

static Status read_run(const char *path, const void *part, SetRun run, Bodies *bodies)
{
    FILE *stream;
    int64_t bytes;
    TRY(path_open_input(path, &stream, &bytes));
    Status status = read_blocks(stream, part, run, bodies);
    fclose(stream);
    return status;
}

static Status open_set(World *world, BodyFile *file)
{
    static const SetFormat PARTS = {sizeof(GadgetPart), gadget_part_scan, read_run};
    TRY(file_set_open(world, &PARTS, file));
    const GadgetPart *first = file_set_part(file, 0);
    file->format_name = first->format == 1 ? "gadget-1" : "gadget-2";
    file->caveats = (Caveats){.states_no_units = true, .box_may_be_stale = true};
    return OK;
}

const BodyFormat GADGET_FORMAT = {gadget_part_recognise, open_set, file_set_read, file_set_close,
                                  NULL};
