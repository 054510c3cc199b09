/* A panel is several vectors that share one pass over a sparse matrix. Each gets the bits that it
 * would get alone. */
#pragma once

enum { PANEL_LIMIT = 8 };
