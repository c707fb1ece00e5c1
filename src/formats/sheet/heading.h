/* The words in a column's heading. */
#pragma once

#include "sonde/base/error.h"

enum { HEADING_MAX_WORDS = 24, HEADING_WORD_SIZE = 24 };

/* Words end at spaces and punctuation, where letters meet digits, and at the humps of camelCase. */
struct heading_words {
    int count;
    struct heading_word {
        char text[HEADING_WORD_SIZE]; /* in lower case, and cut if it is longer */
        const char *start, *end;
        bool bracketed;
    } word[HEADING_MAX_WORDS];
};

void heading_split(const char *heading, struct heading_words *words);

/* The name and the unit in "barn (°C)", "barn [°C]" or "Temp, °C (serial 7)". The unit may be "".
 */
void heading_name_and_unit(const char *heading, GStringChunk *strings, const char **name,
                           const char **unit);

/* Whether two names differ in letter case, spaces and punctuation alone: "PM2.5" and "pm25". */
bool heading_is_like(const char *one, const char *other);

/* How well a name that a user gave fits a heading, from worst to best. */
enum heading_fit { FIT_NONE, FIT_LETTERS, FIT_WORDS, FIT_NAME, FIT_EXACT };

/* If `rest` is given, it gets the heading without the words that fit. The caller frees it. */
enum heading_fit heading_fit(const char *heading, const char *wanted, char **rest);

/* Takes spaces and separating punctuation off both ends, in place. */
char *heading_trim(char *text);
