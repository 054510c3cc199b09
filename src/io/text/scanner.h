/* The scanner behind every text format: lines out of a file, however it was saved.
 *
 * It takes UTF-8, with or without a byte-order mark, and UTF-16 with one; lines that end in LF,
 * CRLF or CR; and a last line without an end. Lines come out in UTF-8, whose bytes the offsets
 * count. The file may be gzipped. Such a one, or one in UTF-16, is best read forwards only.
 * Unpacking stops with an error where it has given far more than text would. */
#pragma once

#include "base/status.h"

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum { TEXT_LINE_LIMIT = 65536, TEXT_FREE_BYTES = 8 << 20, TEXT_MOST_GAIN = 100 };

/* In UTF-8. Word processors and web pages put it for a space. */
#define NO_BREAK_SPACE "\xc2\xa0"

typedef struct {
    const char *path; /* borrowed */
    FILE *file;
    int error; /* errno of the first read that failed */
    bool is_decoded;
    bool is_packed;
    int packed_descriptor;
    int64_t free_bytes; /* that a packed file may give at any gain; the caller may raise it */
    int64_t line_limit; /* in bytes; the caller may raise it */
    int64_t bytes;      /* of a packed file; else at least those of the text */
    int64_t start;      /* of the first line */
    int64_t offset;     /* of the next line */
    int64_t line;       /* the number of the last line read; the caller's to set after a seek */
    char *block;        /* what was read ahead, and a zero */
    size_t taken;
    size_t filled;
    char *buffer; /* the line */
    int64_t capacity;
} TextReader;

/* Judges a file by its first bytes. */
bool text_recognise(const unsigned char *head, size_t bytes);

/* Call text_close afterwards, also if this fails. */
Status text_open(const char *path, TextReader *reader);

/* The same for a string in UTF-8, which must not be empty. Messages call it `name`. */
Status text_open_string(const char *name, const char *string, TextReader *reader);
void text_close(TextReader *reader);

/* The next line, without its end, valid until the next call; NULL after the last. */
Status text_next(TextReader *reader, char **line);

/* Moves to the first line that starts at or after byte `offset`. */
Status text_seek(TextReader *reader, int64_t offset);

/* The same, but it stays where it is if that is at or after `offset`. */
Status text_advance(TextReader *reader, int64_t offset);

/* Between two lines. */
typedef struct {
    int64_t offset;
    int64_t line;
} TextPlace;

TextPlace text_place(const TextReader *reader);
Status text_return(TextReader *reader, TextPlace place);

/* Puts the file and the line before a failed status. */
Status text_at_line(const TextReader *reader, Status status);

/* Cuts spaces, no-break spaces and tabs from both ends, in place. */
char *text_trim(char *text);

/* Removes the quotes, single or double, from the string that opens `text`, in place; a doubled
 * quote inside stands for itself. Returns what follows it, or NULL if it is never closed. */
char *text_unquote(char *text);
