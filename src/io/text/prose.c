#include "io/text/prose.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

bool prose_is_within_word(char c)
{
    return isalnum((unsigned char)c) || (c && strchr("_-/", c));
}

const char *prose_after_word(const char *prose, const char *from, const char *word, Finder *find)
{
    for (const char *at = find(from, word); at; at = find(at + 1, word)) {
        const char *rest = at + strlen(word);
        if ((at == prose || !prose_is_within_word(at[-1])) && !prose_is_within_word(*rest)) {
            return rest;
        }
    }
    return NULL;
}

bool prose_mentions(const char *prose, const char *const *words)
{
    while (*words && !prose_after_word(prose, prose, *words, strcasestr)) {
        words++;
    }
    return *words != NULL;
}

bool prose_sets(const char *prose, const char *const *keys, bool truth)
{
    for (; *keys; keys++) {
        for (const char *at = prose; (at = prose_after_word(prose, at, *keys, strcasestr));) {
            const char *sign = at + strspn(at, " '\"");
            char value[32] = "";
            if (*sign == '=' || *sign == ':') {
                const char *word = sign + 1 + strspn(sign + 1, " '\"");
                snprintf(value, sizeof value, "%.*s", (int)strcspn(word, " ,;\n"), word);
            }
            bool is_off = strcasestr(value, "none") ||
                          prose_mentions(value, WORDS("false", "F", "no", "off", "0"));
            if (is_off != truth) {
                return true;
            }
        }
    }
    return false;
}

bool prose_opens_line(const char *prose, const char *at)
{
    while (at > prose && strchr(" \t#%!/\"", at[-1])) {
        at--;
    }
    return at == prose || at[-1] == '\n';
}
