/* What the units in the heading of a table of bodies make of its numbers. */
#pragma once

#include "io/bodies/body_file.h"
#include "io/bodies/text_columns.h"

/* Sets the columns' scales, and the file's units, G and scales. The numbers are converted only to
 * physical units that the user has chosen; else they stay, so that lengths, times and G in the
 * options mean what the table's do. */
Status text_units_resolve(Log *log, Columns *columns, BodyFile *file);
