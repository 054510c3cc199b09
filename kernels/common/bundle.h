/* A bundle is several vectors that share one pass over a sparse matrix. Each gets the bits that it
 * would get alone. */
#pragma once

enum { BUNDLE_LIMIT = 8 };
