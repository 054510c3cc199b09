/* Remarks after the names of a header, which are neither names nor the last column's unit. */
#pragma once

#include "io/text/schema.h"

/* As in "m x y z vx vy vz for each star". The names must fill the table's `width`. */
void text_remarks_cut_words(const Schema *schema, int64_t width, Labels *labels);

/* As in "m x y z vx vy vz (one on each line)". A list of units, as in "(Msun, pc, km/s)", goes to
 * the columns of each dimension. */
void text_remarks_cut_bracket(const Schema *schema, Labels *labels);
