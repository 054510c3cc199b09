/* Commands for the user to paste into a shell. */
#pragma once

#include <stdio.h>

/* Writes `text` so that the shell takes it as one word, and expands nothing in it. */
void shell_put_word(FILE *out, const char *text);
