// What time.h does, for a run of times that are written alike. Only for files that are compiled for AVX2.
#pragma once

#include <immintrin.h>

#include "json/value.h"

enum { MOST_DECIMALS = 3, TAIL_BYTES = 16 };

typedef signed char Bytes16 __attribute__((vector_size(TAIL_BYTES)));

// How up to TAIL_BYTES of a number become digits.
typedef struct DigitForm {
    Bytes16 lowest, spread; // as in a StepPart
    Bytes16 places;         // of each digit; a negative one gives a zero
    uint64_t scale;         // to nanoseconds
} DigitForm;

// clang-format off
#define IS_POINT(at, length, decimals) ((decimals) && (at) == (length) - 1 - (decimals))
#define LOWEST_AT(at, length, decimals) (IS_POINT(at, length, decimals) ? '.' : '0')
#define SPREAD_AT(at, length, decimals) ((at) >= (length) ? -1 : IS_POINT(at, length, decimals) ? 0 : 9)
#define PLACE_AT(at, length, decimals) ((at) + (length) - TAIL_BYTES - ((decimals) && (at) < TAIL_BYTES - (decimals)))
#define FOUR(byte, at, ...) \
    byte(at, __VA_ARGS__), byte((at) + 1, __VA_ARGS__), byte((at) + 2, __VA_ARGS__), byte((at) + 3, __VA_ARGS__)
#define BYTES(byte, ...) \
    {FOUR(byte, 0, __VA_ARGS__), FOUR(byte, 4, __VA_ARGS__), FOUR(byte, 8, __VA_ARGS__), FOUR(byte, 12, __VA_ARGS__)}
#define FORM(length, decimals, scale) \
    {BYTES(LOWEST_AT, length, decimals), BYTES(SPREAD_AT, length, decimals), BYTES(PLACE_AT, length, decimals), scale}
#define FORMS(length) [length] = {FORM(length, 0, 1000), FORM(length, 1, 100), FORM(length, 2, 10), FORM(length, 3, 1)}

// By length and decimals.
static const DigitForm DIGIT_FORMS[TAIL_BYTES + 1][MOST_DECIMALS + 1] = {
    FORMS(1), FORMS(2), FORMS(3), FORMS(4), FORMS(5), FORMS(6), FORMS(7), FORMS(8),
    FORMS(9), FORMS(10), FORMS(11), FORMS(12), FORMS(13), FORMS(14), FORMS(15), FORMS(16)};
// clang-format on

// False if the text has another form.
ALWAYS_INLINE bool read_in_form(const char *text, const DigitForm *form, uint64_t *time) {
    __m128i bytes = _mm_sub_epi8(_mm_loadu_si128((const __m128i *)text), (__m128i)form->lowest),
            excess = _mm_subs_epu8(bytes, (__m128i)form->spread),
            digits = _mm_shuffle_epi8(bytes, (__m128i)form->places);
    __m128i twos = _mm_maddubs_epi16(digits, _mm_set1_epi16(1 << 8 | 10)),
            fours = _mm_madd_epi16(twos, _mm_set1_epi32(1 << 16 | 100)),
            eights = _mm_madd_epi16(_mm_packus_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000));
    uint64_t both = (uint64_t)_mm_cvtsi128_si64(eights);
    *time = ((both & UINT32_MAX) * 100000000 + (both >> 32)) * form->scale;
    return _mm_testz_si128(excess, excess);
}

// Of the last start that was read. Its head is what comes before its tail, and hardly ever changes.
typedef struct StartForm {
    const DigitForm *tail;
    size_t length, head_length;
    uint64_t head, head_mask, head_time;
} StartForm;

// No number has the length 0.
#define NO_START_FORM ((StartForm){DIGIT_FORMS[0]})

// 0 also if there are more than MOST_DECIMALS; the number then fails to have the form.
ALWAYS_INLINE size_t decimals_of(const char *text, size_t length) {
    __m128i points = _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)text), _mm_set1_epi8('.'));
    size_t decimals = length - 1 - _tzcnt_u32((uint32_t)_mm_movemask_epi8(points));
    return decimals <= MOST_DECIMALS ? decimals : 0;
}

static NOINLINE bool find_start_form(StartForm *form, Value microseconds) {
    const char *text = microseconds.data;
    size_t tail_length = MIN(microseconds.length, (size_t)TAIL_BYTES), head_length = microseconds.length - tail_length,
           decimals = decimals_of(text + head_length, tail_length);
    if (head_length && (!decimals || head_length > decimals + 1 || !is_digit(*text))) return false;
    uint64_t mask = BIT(8 * head_length) - 1, head_unit = UINT64_C(1000000000000000);
    *form =
        (StartForm){&DIGIT_FORMS[tail_length][decimals], microseconds.length, head_length, load64(text) & mask, mask};
    if (head_length) form->head_time = parse_eight_digits(text, head_length) * head_unit * form->tail->scale;
    return true;
}

// Reads a number with up to 16 digits before its point and 3 after, and neither sign nor exponent. False for all else.
ALWAYS_INLINE bool read_start(StartForm *form, Value microseconds, int64_t *time) {
    const char *text = microseconds.data;
    uint64_t size;
    if (UNLIKELY(microseconds.length != form->length || (load64(text) & form->head_mask) != form->head ||
                 !read_in_form(text + form->head_length, form->tail, &size)) &&
        !(find_start_form(form, microseconds) && read_in_form(text + form->head_length, form->tail, &size)))
        return false;
    size += form->head_time;
    *time = (int64_t)size;
    return LIKELY(size <= TIME_LIMIT);
}

// The same for numbers of changing length, which must be at most TAIL_BYTES.
ALWAYS_INLINE bool read_duration(Value microseconds, int64_t *time) {
    const char *text = microseconds.data;
    size_t length = microseconds.length;
    uint64_t size;
    if (UNLIKELY(length > TAIL_BYTES || !read_in_form(text, &DIGIT_FORMS[length][decimals_of(text, length)], &size)))
        return false;
    *time = (int64_t)size;
    return LIKELY(size <= TIME_LIMIT);
}
