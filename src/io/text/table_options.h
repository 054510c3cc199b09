/* What the user says of a text table that does not describe itself. */
#pragma once

#include "io/options/options.h"

enum { ANSWER_AUTO, ANSWER_YES, ANSWER_NO };

/* Zeroed, it leaves everything to the file. */
typedef struct {
    Path columns; /* of bodies: their names, between commas */
    int header;
    int row_labels;     /* of a matrix */
    bool holds_vectors; /* the caller's to set: a column that counts is then seldom data */
} TableOptions;

OptionGroup table_options_of_bodies(TableOptions *options);
OptionGroup table_options_of_matrices(TableOptions *options);
OptionGroup table_options_of_either(TableOptions *options);
