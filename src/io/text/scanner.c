#include "io/text/scanner.h"

#include "base/quantity.h"
#include "base/sizes.h"
#include "io/path.h"
#include "io/text/gzip.h"
#include "io/text/utf16.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HEAD_BYTES = 64, BLOCK_BYTES = 1 << 14 };

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

bool text_recognise(const unsigned char *head, size_t bytes)
{
    size_t plain = 0;
    while (plain < bytes && (head[plain] >= ' ' || (head[plain] >= '\t' && head[plain] <= '\r'))) {
        plain++;
    }
    return plain == bytes || utf16_recognise(head, bytes);
}

/* Limits on unpacking. Without them, a gzipped file of a few megabytes could keep a job busy for
 * minutes, and one of a few gigabytes for hours. */
static bool is_bomb(const TextReader *reader)
{
    return reader->is_packed && reader->offset > reader->free_bytes &&
           reader->offset - reader->free_bytes >
               TEXT_MOST_GAIN * lseek(reader->packed_descriptor, 0, SEEK_CUR);
}

static Status check_reads(const TextReader *reader)
{
    if (reader->taken == reader->filled && is_bomb(reader)) {
        return bad_input("%s: unpacks to over %d times its size, which is the limit; if that is "
                         "right, unpack it first",
                         reader->path, TEXT_MOST_GAIN);
    }
    errno = reader->error;
    switch (reader->error) {
    case 0:
        return OK;
    case EBADMSG:
        return bad_input("%s: is truncated or damaged: it cannot be unpacked", reader->path);
    case EILSEQ:
        return bad_input("%s: is truncated or damaged: it is not UTF-16 throughout", reader->path);
    default:
        return path_failure(reader->path, "read");
    }
}

/* Whether there is another byte. */
static bool read_ahead(TextReader *reader)
{
    if (reader->taken == reader->filled) {
        reader->taken = 0;
        reader->filled = is_bomb(reader) ? 0 : fread(reader->block, 1, BLOCK_BYTES, reader->file);
        reader->block[reader->filled] = '\0';
        if (!reader->error && ferror_unlocked(reader->file)) {
            reader->error = errno;
        }
    }
    return reader->taken < reader->filled;
}

static void take(TextReader *reader, size_t bytes)
{
    reader->taken += bytes;
    reader->offset += (int64_t)bytes;
}

static Status restart_at(TextReader *reader, int64_t offset)
{
    reader->offset = offset;
    reader->taken = reader->filled = 0;
    reader->block[0] = '\0';
    return fseeko(reader->file, offset, SEEK_SET) == 0 ? OK : path_failure(reader->path, "read");
}

/* A file that is unpacked or decoded can only go forwards, or back to its start. */
static Status move_to(TextReader *reader, int64_t offset)
{
    int64_t place = offset - reader->offset + (int64_t)reader->taken;
    if (place >= 0 && place <= (int64_t)reader->filled) {
        reader->offset = offset;
        reader->taken = (size_t)place;
        return OK;
    }
    if (!reader->is_packed && !reader->is_decoded) {
        return restart_at(reader, offset);
    }
    TRY(place < 0 ? restart_at(reader, 0) : OK);
    while (reader->offset < offset && read_ahead(reader)) {
        take(reader,
             (size_t)size_min((int64_t)(reader->filled - reader->taken), offset - reader->offset));
    }
    return check_reads(reader);
}

static Status start_decoding(TextReader *reader)
{
    unsigned char first = (unsigned char)reader->block[0];
    TRY(restart_at(reader, 0));
    FILE *decoded = utf16_open(reader->file, first);
    if (!decoded) {
        return path_failure(reader->path, "decode");
    }
    reader->file = decoded;
    reader->is_decoded = true;
    reader->bytes += reader->bytes / 2; /* two bytes of UTF-16 give at most three of UTF-8 */
    return OK;
}

Status text_open(const char *path, TextReader *reader)
{
    *reader =
        (TextReader){.path = path, .line_limit = TEXT_LINE_LIMIT, .free_bytes = TEXT_FREE_BYTES};
    TRY(path_open_input(path, &reader->file, &reader->bytes));
    TRY(ALLOCATE(reader->block, BLOCK_BYTES + 1));
    const unsigned char *head = (unsigned char *)reader->block;
    if (read_ahead(reader) && gzip_recognise(head, reader->filled)) {
        fclose(reader->file);
        TRY(gzip_open(path, &reader->file, &reader->packed_descriptor));
        reader->is_packed = true;
        reader->filled = 0;
    }
    if (read_ahead(reader) && utf16_recognise(head, reader->filled)) {
        TRY(start_decoding(reader));
        read_ahead(reader);
    }
    TRY(check_reads(reader));
    if (!text_recognise(head, (size_t)size_min((int64_t)reader->filled, HEAD_BYTES))) {
        return bad_input("%s: has bytes that are not text; UTF-16 needs its byte-order mark", path);
    }
    size_t mark = strlen(BYTE_ORDER_MARK);
    reader->start = strncmp(reader->block, BYTE_ORDER_MARK, mark) == 0 ? (int64_t)mark : 0;
    return move_to(reader, reader->start);
}

Status text_open_string(const char *name, const char *string, TextReader *reader)
{
    *reader =
        (TextReader){.path = name, .line_limit = TEXT_LINE_LIMIT, .bytes = (int64_t)strlen(string)};
    reader->file = fmemopen((void *)string, strlen(string), "r");
    return reader->file ? ALLOCATE(reader->block, BLOCK_BYTES + 1) : path_failure(name, "read");
}

void text_close(TextReader *reader)
{
    if (reader->file) {
        fclose(reader->file);
    }
    free(reader->block);
    free(reader->buffer);
    *reader = (TextReader){0};
}

static int next_byte(TextReader *reader)
{
    if (!read_ahead(reader)) {
        return EOF;
    }
    take(reader, 1);
    return (unsigned char)reader->block[reader->taken - 1];
}

static bool ends_line(int byte)
{
    return byte == '\n' || byte == '\r' || byte == EOF;
}

/* Consumes the rest of the line end that `byte` opens. */
static Status finish_line(TextReader *reader, int byte)
{
    if (byte == '\r' && read_ahead(reader) && reader->block[reader->taken] == '\n') {
        take(reader, 1);
    }
    return check_reads(reader);
}

/* Most lines end within the block, and fit where the last one was. */
static bool take_short_line(TextReader *reader)
{
    const char *start = reader->block + reader->taken;
    size_t length = strcspn(start, "\r\n");
    size_t end = length + (start[length] == '\r');
    if (start[end] != '\n' || (int64_t)length >= size_min(reader->capacity, reader->line_limit)) {
        return false;
    }
    memcpy(reader->buffer, start, length);
    reader->buffer[length] = '\0';
    take(reader, end + 1);
    reader->line++;
    return true;
}

Status text_next(TextReader *reader, char **line)
{
    *line = take_short_line(reader) ? reader->buffer : NULL;
    if (*line) {
        return OK;
    }
    int byte = next_byte(reader);
    if (byte == EOF) {
        return finish_line(reader, byte);
    }
    reader->line++;

    int64_t length = 0;
    TRY(RESERVE(reader->buffer, reader->capacity, 1));
    for (; !ends_line(byte); byte = next_byte(reader)) {
        if (byte == 0) {
            return bad_input("%s: near byte %" PRId64 ": binary data in a text file", reader->path,
                             reader->offset);
        }
        if (length >= reader->line_limit) {
            return bad_input("%s: near byte %" PRId64 ": a line is longer than the limit of %s",
                             reader->path, reader->offset,
                             format_bytes((double)reader->line_limit).text);
        }
        if (length + 1 >= reader->capacity) {
            TRY(RESERVE(reader->buffer, reader->capacity, length + 2));
        }
        reader->buffer[length++] = (char)byte;
    }
    reader->buffer[length] = '\0';
    *line = reader->buffer;
    return finish_line(reader, byte);
}

Status text_seek(TextReader *reader, int64_t offset)
{
    if (offset <= reader->start) {
        return move_to(reader, reader->start);
    }
    TRY(move_to(reader, offset - 1));
    int byte = next_byte(reader);
    while (!ends_line(byte)) {
        byte = next_byte(reader);
    }
    return finish_line(reader, byte);
}

Status text_advance(TextReader *reader, int64_t offset)
{
    return reader->offset >= offset ? OK : text_seek(reader, offset);
}

TextPlace text_place(const TextReader *reader)
{
    return (TextPlace){reader->offset, reader->line};
}

Status text_return(TextReader *reader, TextPlace place)
{
    reader->line = place.line;
    return move_to(reader, place.offset);
}

Status text_at_line(const TextReader *reader, Status status)
{
    return status_at(status, "%s: line %" PRId64, reader->path, reader->line);
}

/* The bytes of the space that opens the text, or 0. */
static size_t space_bytes(const char *text)
{
    return *text == ' ' || *text == '\t'                                  ? 1
           : text[0] == NO_BREAK_SPACE[0] && text[1] == NO_BREAK_SPACE[1] ? 2
                                                                          : 0;
}

char *text_trim(char *text)
{
    while (space_bytes(text) > 0) {
        text += space_bytes(text);
    }
    for (char *end = text + strlen(text); end > text; *end = '\0') {
        if (space_bytes(end - 1) == 1) {
            end--;
        } else if (end - text >= 2 && space_bytes(end - 2) == 2) {
            end -= 2;
        } else {
            break;
        }
    }
    return text;
}

char *text_unquote(char *text)
{
    char quote = text[0];
    char *out = text;
    for (char *in = text + 1; *in; in++) {
        if (*in == quote && *++in != quote) {
            *out = '\0';
            return in;
        }
        *out++ = *in;
    }
    return NULL;
}
