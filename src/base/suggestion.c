#include "base/suggestion.h"

enum { LONGEST_WORD = 48, SHORTEST_ABBREVIATION = 3 };

static bool is_same_letter(char a, char b) {
    return a == b || (is_letter(a) && (a | 0x20) == (b | 0x20)) || (a == '_' && b == '-');
}

// Letters added, dropped, changed or swapped.
static size_t edits_between(Text a, Text b) {
    uint8_t edits[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a.length; i++) {
        for (size_t j = 0; j <= b.length; j++) {
            int least = (int)(i + j);
            if (i && j)
                least = MIN(MIN(edits[i - 1][j], edits[i][j - 1]) + 1,
                            edits[i - 1][j - 1] + !is_same_letter(a.data[i - 1], b.data[j - 1]));
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
                least = MIN(least, edits[i - 2][j - 2] + 1);
            edits[i][j] = (uint8_t)least;
        }
    }
    return edits[a.length][b.length];
}

void suggestion_consider(Suggestion *suggestion, Text spelling, const char *name) {
    Text typed = suggestion->typed;
    if (MAX(typed.length, spelling.length) > LONGEST_WORD) return;
    size_t distance = edits_between(typed, spelling), allowed = MIN((typed.length + 1) / 3, 3U);
    if (typed.length >= SHORTEST_ABBREVIATION && typed.length < spelling.length &&
        !memcmp(typed.data, spelling.data, typed.length))
        distance = MIN(distance, allowed);
    if (distance > allowed || (suggestion->best && distance >= suggestion->distance)) return;
    suggestion->best = name;
    suggestion->distance = distance;
}
