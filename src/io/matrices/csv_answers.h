/* --header and --row-labels, where a command reads several matrices in text. */
#pragma once

#include "comm/world.h"
#include "io/text/table_options.h"

enum { MOST_TABLES = 5 };

/* Collective. Puts the answers into the options of each of the named matrices, of which some may be
 * empty or recipes. A table alone obeys an answer. Of several, only those obey that leave its
 * question in doubt. If none does, an answer that would change one is refused, since it does not
 * say which. */
Status csv_answers_for(World *world, const TableOptions *given, const Path *names, int count,
                       TableOptions *own);
