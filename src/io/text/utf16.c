#include "io/text/utf16.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    FILE *source;
    iconv_t decoder;
    char held[4096]; /* read, but not yet decoded */
    size_t count;
} Stream;

bool utf16_recognise(const unsigned char *head, size_t bytes)
{
    return bytes >= 2 && (memcmp(head, "\xff\xfe", 2) == 0 || memcmp(head, "\xfe\xff", 2) == 0);
}

static ssize_t read_some(void *cookie, char *data, size_t bytes)
{
    Stream *stream = cookie;
    stream->count +=
        fread(stream->held + stream->count, 1, sizeof stream->held - stream->count, stream->source);
    if (ferror(stream->source)) {
        return -1;
    }
    char *in = stream->held;
    char *out = data;
    iconv(stream->decoder, &in, &stream->count, &out, &bytes);
    memmove(stream->held, in, stream->count);
    errno = EILSEQ;
    return out == data && stream->count > 0 ? -1 : out - data;
}

static int seek(void *cookie, off64_t *offset, int whence)
{
    Stream *stream = cookie;
    stream->count = 0;
    return *offset == 0 && whence == SEEK_SET ? fseeko(stream->source, 0, SEEK_SET) : -1;
}

static int close_stream(void *cookie)
{
    Stream *stream = cookie;
    int result = fclose(stream->source);
    iconv_close(stream->decoder);
    free(stream);
    return result;
}

FILE *utf16_open(FILE *source, unsigned char first)
{
    iconv_t decoder = iconv_open("UTF-8", first == 0xff ? "UTF-16LE" : "UTF-16BE");
    if ((intptr_t)decoder == -1) {
        return NULL;
    }
    Stream *stream = malloc(sizeof *stream);
    cookie_io_functions_t functions = {.read = read_some, .seek = seek, .close = close_stream};
    FILE *file = stream ? fopencookie(stream, "r", functions) : NULL;
    if (file) {
        *stream = (Stream){.source = source, .decoder = decoder};
    } else {
        iconv_close(decoder);
        free(stream);
    }
    return file;
}
