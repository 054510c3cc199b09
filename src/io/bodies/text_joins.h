/* Tables of bodies that were joined from parts which do not belong together. Only the comments
 * among the rows show that. */
#pragma once

#include "io/bodies/text_columns.h"

/* Refuses a comment below the first row that gives another order of the columns, other units, or
 * another time or G than the heading. It is split into `labels`. */
Status text_joins_check_comment(const Columns *columns, const char *line, Labels *labels);
