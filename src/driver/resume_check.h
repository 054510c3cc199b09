/* The resume check: a resumed run may not change the settings and inputs that shape its result. */
#pragma once

#include "comm/world.h"
#include "io/options/options.h"

enum { INPUT_LIMIT = 4 };

/* Of the files that fixed options name, in the order of the options; 0 where there is none. Any
 * further options share the last place, as they exclude each other. */
typedef struct {
    uint64_t checksums[INPUT_LIMIT];
} Inputs;

/* Collective. */
Status resume_check_sum_inputs(World *world, const Options *options, Inputs *inputs);

/* As a comment of run.ini, for a run that has to start again; and back, from such a file. */
void resume_check_note_inputs(const Inputs *inputs, FILE *out);
Status resume_check_find_inputs(const char *run_file, Inputs *inputs);

/* What a launch does with the input files. */
typedef enum { INPUTS_CHECKED_ALREADY, INPUTS_NOT_NEEDED, INPUTS_READ_AGAIN } InputUse;

/* Collective. Refuses a fixed option that is not as in an earlier run file, and sets `changed` if
 * the results may differ for another reason. An input may have moved, or be gone. */
Status resume_check_options(World *world, const Options *options, TextReader *run_file,
                            const Inputs *inputs, InputUse use, bool *changed);
