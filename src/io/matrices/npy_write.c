/* Writes NumPy's .npy, version 1. Every rank writes a share of the entries, and reads them back.
 *
 * Ranks on several nodes may write into one page. An NFS client that has that page in its cache
 * sends all of it, stale bytes too. So nothing is read until all is written. */
#include "io/matrices/matrix_output.h"
#include "io/replace.h"
#include "io/row_bands.h"
#include "io/striping.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { OPENING_BYTES = 10, HEADER_BYTES = 128, PIECE_BYTES = 1 << 20 };

typedef struct Piece Piece;
typedef Status (*Visit)(Piece *piece);

/* Bytes that follow each other in the file. */
struct Piece {
    Visit visit;
    int descriptor;
    int64_t start;
    int64_t bytes;
    char data[PIECE_BYTES];
    char found[PIECE_BYTES];
};

typedef struct {
    char bytes[HEADER_BYTES + 1];
} Header;

static Header header_of(const MatrixOutput *output)
{
    const MatrixBlock *block = &output->block;
    char shape[48];
    char text[HEADER_BYTES - OPENING_BYTES];
    if (output->is_vector) {
        snprintf(shape, sizeof shape, "%" PRId64 ",", block->rows * block->columns);
    } else {
        snprintf(shape, sizeof shape, "%" PRId64 ", %" PRId64, block->rows, block->columns);
    }
    snprintf(text, sizeof text, "{'descr': '%cf%d', 'fortran_order': False, 'shape': (%s), }",
             BYTE_ORDER == BIG_ENDIAN ? '>' : '<', (int)precision_bytes(block->precision), shape);

    Header header;
    snprintf(header.bytes, sizeof header.bytes, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0,
             HEADER_BYTES - OPENING_BYTES, 0, HEADER_BYTES - OPENING_BYTES - 1, text);
    return header;
}

static Status create_draft(const char *draft, const void *context)
{
    const MatrixBlock *block = context;
    int64_t bytes = HEADER_BYTES + block->rows * block->columns * precision_bytes(block->precision);
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0 || close(descriptor) != 0 || truncate(draft, bytes) != 0) {
        return replace_write_failure();
    }
    return OK;
}

static Status lay_out(const char *draft, int writers, const MatrixBlock *block)
{
    TRY(striping_lay_out(draft, writers, create_draft, block));
    return replace_reserve(draft);
}

static Status write_piece(Piece *piece)
{
    for (int64_t done = 0; done < piece->bytes;) {
        ssize_t more = pwrite(piece->descriptor, piece->data + done, (size_t)(piece->bytes - done),
                              piece->start + done);
        if (more < 0) {
            return replace_write_failure();
        }
        done += more;
    }
    return OK;
}

static Status check_piece(Piece *piece)
{
    for (int64_t done = 0; done < piece->bytes;) {
        ssize_t more = pread(piece->descriptor, piece->found, (size_t)(piece->bytes - done),
                             piece->start + done);
        if (more < 0) {
            return failure("cannot read back: %s", strerror(errno));
        }
        if (more == 0 || memcmp(piece->found, piece->data + done, (size_t)more) != 0) {
            return failure("it does not read back as it was written");
        }
        done += more;
    }
    return OK;
}

/* Adds bytes that belong at `start`, and visits the piece whenever they cannot join it. */
static Status extend(Piece *piece, const char *data, int64_t bytes, int64_t start)
{
    for (int64_t done = 0; done < bytes;) {
        if (piece->bytes == PIECE_BYTES || piece->start + piece->bytes != start + done) {
            TRY(piece->visit(piece));
            piece->start = start + done;
            piece->bytes = 0;
        }
        int64_t more = size_min(bytes - done, PIECE_BYTES - piece->bytes);
        memcpy(piece->data + piece->bytes, data + done, (size_t)more);
        piece->bytes += more;
        done += more;
    }
    return OK;
}

static Status extend_by_band(void *piece, const Rectangle *band)
{
    Window window = band->window;
    int64_t width = band->item_bytes;
    for (int64_t i = 0; window.columns.count > 0 && i < window.rows.count; i++) {
        int64_t first = (window.rows.first + i) * band->columns + window.columns.first;
        TRY(extend(piece, (const char *)band->data + i * band->stride * width,
                   window.columns.count * width, HEADER_BYTES + first * width));
    }
    return OK;
}

/* Rank 0's share has the header too. */
static Status open_share(const char *draft, int access, int rank, const MatrixOutput *output,
                         Piece *piece)
{
    piece->descriptor = open(draft, access | O_CLOEXEC);
    if (piece->descriptor < 0) {
        return replace_write_failure();
    }
    return rank == 0 ? extend(piece, header_of(output).bytes, HEADER_BYTES, 0) : OK;
}

/* Collective, but a failure may be this rank's alone. */
static Status visit_file(World *world, const char *draft, int access, Visit visit,
                         const MatrixOutput *output)
{
    const MatrixBlock *block = &output->block;
    Rectangle own = {block->columns, precision_bytes(block->precision), block->own, block->stride,
                     block->data};
    Piece *piece = NULL;
    Status status = ALLOCATE(piece, 1);
    if (!status) {
        piece->visit = visit;
        status = open_share(draft, access, world->rank, output, piece);
    }
    status = world_agree(world, status);
    status = status ? status : row_bands_visit(world, &own, extend_by_band, piece);
    status = status ? status : visit(piece);
    if (piece && piece->descriptor >= 0 && close(piece->descriptor) != 0) {
        status = status_first(status, replace_write_failure());
    }
    free(piece);
    return status;
}

Status npy_write(World *world, const char *draft, const MatrixOutput *output)
{
    TRY(world_agree(world, world->rank == 0 ? lay_out(draft, world->size, &output->block) : OK));
    Status written = visit_file(world, draft, O_WRONLY, write_piece, output);
    TRY(world_agree(world, written ? written : path_sync(draft)));
    return visit_file(world, draft, O_RDONLY, check_piece, output);
}
