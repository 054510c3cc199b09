#include "base/text.h"

#include "base/gzip.h"
#include "base/path.h"
#include "base/quantity.h"
#include "base/sizes.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_CHARACTER = 4 };

static int mark_bytes(const unsigned char *head, size_t bytes)
{
    if (bytes >= 3 && memcmp(head, "\xef\xbb\xbf", 3) == 0) {
        return 3;
    }
    bool utf16 =
        bytes >= 2 && (memcmp(head, "\xff\xfe", 2) == 0 || memcmp(head, "\xfe\xff", 2) == 0);
    return utf16 ? 2 : 0;
}

static bool is_control(unsigned char c)
{
    return c < ' ' && (c < '\t' || c > '\r');
}

/* UTF-16 without its mark shows as ASCII in every other byte, and zeros between. */
static bool is_wide_ascii(const unsigned char *head, size_t bytes, int low_byte)
{
    for (size_t i = 0; i + 1 < bytes; i += 2) {
        if (is_control(head[i + low_byte]) || head[i + 1 - low_byte]) {
            return false;
        }
    }
    return bytes >= 2;
}

TextEncoding text_encoding(const unsigned char *head, size_t bytes)
{
    bool marked = mark_bytes(head, bytes) == 2;
    if (marked ? head[0] == 0xff : is_wide_ascii(head, bytes, 0)) {
        return TEXT_UTF16_LITTLE;
    }
    if (marked || is_wide_ascii(head, bytes, 1)) {
        return TEXT_UTF16_BIG;
    }
    for (size_t i = 0; i < bytes; i++) {
        if (is_control(head[i])) {
            return TEXT_BINARY;
        }
    }
    return TEXT_BYTES;
}

static Status check_reads(const TextReader *reader)
{
    if (!ferror_unlocked(reader->file)) {
        return OK;
    }
    return errno == EBADMSG
               ? bad_input("%s: is truncated or damaged: it cannot be unpacked", reader->path)
               : path_failure(reader->path, "read");
}

/* Even a short seek forwards goes back, over what stdio has read ahead. */
static Status move_to(TextReader *reader, int64_t offset)
{
    if (!reader->is_packed || offset < reader->offset) {
        reader->offset = offset;
        return fseeko(reader->file, offset, SEEK_SET) == 0 ? OK
                                                           : path_failure(reader->path, "read");
    }
    char skipped[BUFSIZ];
    while (reader->offset < offset && !feof(reader->file) && !ferror(reader->file)) {
        size_t bytes = (size_t)size_min(sizeof skipped, offset - reader->offset);
        reader->offset += (int64_t)fread(skipped, 1, bytes, reader->file);
    }
    return check_reads(reader);
}

Status text_open(const char *path, TextReader *reader)
{
    *reader = (TextReader){.path = path, .line_limit = TEXT_LINE_LIMIT};
    TRY(path_open_input(path, &reader->file, &reader->bytes));
    unsigned char head[64];
    size_t got = fread(head, 1, sizeof head, reader->file);
    if (gzip_recognise(head, got)) {
        fclose(reader->file);
        TRY(gzip_open(path, &reader->file));
        reader->is_packed = true;
        got = fread(head, 1, sizeof head, reader->file);
    }
    TRY(check_reads(reader));
    reader->offset = (int64_t)got;

    reader->encoding = text_encoding(head, got);
    if (reader->encoding == TEXT_BINARY) {
        return bad_input("%s: is not a text file", path);
    }
    reader->start = mark_bytes(head, got);
    return move_to(reader, reader->start);
}

Status text_open_string(const char *name, const char *string, TextReader *reader)
{
    *reader = (TextReader){.path = name,
                           .encoding = TEXT_BYTES,
                           .line_limit = TEXT_LINE_LIMIT,
                           .bytes = (int64_t)strlen(string)};
    reader->file = fmemopen((void *)string, strlen(string), "r");
    return reader->file ? OK : path_failure(name, "read");
}

void text_close(TextReader *reader)
{
    if (reader->file) {
        fclose(reader->file);
    }
    free(reader->buffer);
    *reader = (TextReader){0};
}

static int unit_bytes(const TextReader *reader)
{
    return reader->encoding == TEXT_BYTES ? 1 : 2;
}

/* The next byte, or the next 16-bit unit of UTF-16. */
static int next_unit(TextReader *reader)
{
    int unit = getc_unlocked(reader->file);
    if (unit != EOF && unit_bytes(reader) == 2) {
        int second = getc_unlocked(reader->file);
        if (second == EOF) {
            reader->offset++;
            return 0; /* half a character: the line is damaged */
        }
        unit = reader->encoding == TEXT_UTF16_LITTLE ? second << 8 | unit : unit << 8 | second;
    }
    reader->offset += unit == EOF ? 0 : unit_bytes(reader);
    return unit;
}

static bool ends_line(int unit)
{
    return unit == '\n' || unit == '\r' || unit == EOF;
}

/* Consumes the rest of the line end that `unit` opens. */
static Status finish_line(TextReader *reader, int unit)
{
    int64_t offset = reader->offset;
    int next = unit == '\r' ? next_unit(reader) : EOF;
    if (next != '\n' && next != EOF) {
        if (unit_bytes(reader) == 2) {
            return move_to(reader, offset);
        }
        reader->offset = offset;
        ungetc(next, reader->file);
    }
    return check_reads(reader);
}

static int put_utf8(char *out, int code)
{
    static const int LEADS[] = {0x00, 0xc0, 0xe0, 0xf0};
    int tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    out[0] = (char)(LEADS[tail] | code >> (6 * tail));
    for (int k = 1; k <= tail; k++) {
        out[k] = (char)(0x80 | ((code >> (6 * (tail - k))) & 0x3f));
    }
    return tail + 1;
}

Status text_next(TextReader *reader, char **line)
{
    *line = NULL;
    int unit = next_unit(reader);
    if (unit == EOF) {
        return finish_line(reader, unit);
    }
    reader->line++;

    int64_t length = 0;
    TRY(RESERVE(reader->buffer, reader->capacity, 1));
    for (; !ends_line(unit); unit = next_unit(reader)) {
        if (unit == 0) {
            return bad_input("%s: near byte %" PRId64 ": binary data in a text file", reader->path,
                             reader->offset);
        }
        if (length >= reader->line_limit) {
            return bad_input("%s: near byte %" PRId64 ": a line is longer than the limit of %s",
                             reader->path, reader->offset,
                             format_bytes((double)reader->line_limit).text);
        }
        if (length + LONGEST_CHARACTER >= reader->capacity) {
            TRY(RESERVE(reader->buffer, reader->capacity, length + LONGEST_CHARACTER + 1));
        }
        if (reader->encoding == TEXT_BYTES) {
            reader->buffer[length++] = (char)unit;
            continue;
        }
        if ((unit & 0xfc00) == 0xd800) { /* the first half of a surrogate pair */
            unit = 0x10000 + ((unit & 0x3ff) << 10) + (next_unit(reader) & 0x3ff);
        }
        length += put_utf8(reader->buffer + length, unit);
    }
    reader->buffer[length] = '\0';
    *line = reader->buffer;
    return finish_line(reader, unit);
}

Status text_seek(TextReader *reader, int64_t offset)
{
    if (offset <= reader->start) {
        return move_to(reader, reader->start);
    }
    int width = unit_bytes(reader);
    TRY(move_to(reader, size_divide_up(offset, width) * width - width));
    int unit = next_unit(reader);
    while (!ends_line(unit)) {
        unit = next_unit(reader);
    }
    return finish_line(reader, unit);
}

Status text_advance(TextReader *reader, int64_t offset)
{
    return reader->offset >= offset ? OK : text_seek(reader, offset);
}

Status text_at_line(const TextReader *reader, Status status)
{
    return status_at(status, "%s: line %" PRId64, reader->path, reader->line);
}

char *text_trim(char *text)
{
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length > 0 && (text[length - 1] == ' ' || text[length - 1] == '\t')) {
        text[--length] = '\0';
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
