/* Where the rows of a text table lie.
 *
 * The file is cut into blocks of bytes, and the ranks share the work of counting the rows and lines
 * that start in each. With that index, a rank goes straight to the rows that it wants. */
#pragma once

#include "base/sizes.h"
#include "comm/world.h"
#include "io/text/cells.h"
#include "io/text/scanner.h"

enum { EMPTY_KINDS = LINE_HOLLOW + 1 }; /* of LineKind: blank and hollow */

typedef struct {
    int64_t rows;
    int64_t lines;
} LineCounts;

typedef struct {
    LineCounts before;
    LineCounts empty[EMPTY_KINDS]; /* within the block, up to its first such line, if it has one */
} TextBlock;

/* Start it zeroed. */
typedef struct {
    Dialect dialect;
    int64_t start; /* of the first row, and of the first block */
    int64_t count;
    TextBlock *blocks; /* and one for the end of the file */
    int64_t rows;
    LineCounts empty[EMPTY_KINDS]; /* up to the first such line, which is no row; zero if none */
} TextIndex;

/* Of a comment below the first row. A failure counts only if a row follows. */
typedef struct {
    Status (*visit)(void *context, const char *line); /* may be NULL */
    void *context;
} CommentCheck;

/* Collective. The reader stands before the first row. One rank checks each comment. Call
 * text_index_free afterwards. */
Status text_index_make(World *world, TextReader *reader, const Dialect *dialect, CommentCheck check,
                       TextIndex *index);
void text_index_free(TextIndex *index);

typedef Status TextRowVisit(void *context, int64_t row, const char *line);

/* Visits these rows, and puts the file and the line before any error. */
Status text_index_read(const TextIndex *index, TextReader *reader, Range rows, TextRowVisit *visit,
                       void *context);
