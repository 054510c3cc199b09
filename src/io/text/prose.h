/* Finds whole words in the titles and comments above a table. */
#pragma once

#include "io/text/spelling.h"

#include <stdbool.h>
#include <stddef.h>

bool prose_is_within_word(char c);

/* strstr or strcasestr. */
typedef char *Finder(const char *text, const char *word);

/* What follows the word's next use, from `from` on; NULL if there is none. */
const char *prose_after_word(const char *prose, const char *from, const char *word, Finder *find);

/* Any of these WORDS, in any letter case. */
bool prose_mentions(const char *prose, const char *const *words);

/* Whether one of these WORDS has that truth. It is false in "halofit = no", and true alone. */
bool prose_sets(const char *prose, const char *const *keys, bool truth);

/* Whether only blanks and a comment's marks stand before `at` on its line. */
bool prose_opens_line(const char *prose, const char *at);
