// The outcome of validating one file, and its layouts.
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "io/source.h"

typedef enum FileKind { FILE_NDJSON, FILE_TEXT, FILE_DELAY_CONFIG } FileKind;

// Sentences, each of which may have several lines.
typedef struct Messages {
    ARRAY(Text) texts;
    Arena arena;
    bool failed;
} Messages;

// Takes the text out of `text`.
void messages_take(Messages *messages, Buffer *text);
void messages_add(Messages *messages, const char *format, ...) PRINTF_LIKE(2);
// As a JSON list that stands one level deep.
void messages_as_json(const Messages *messages, Buffer *out);
// Each on a line of its own, after three spaces.
void messages_as_lines(const Messages *messages, Buffer *out);
void messages_free(Messages *messages);

typedef struct Validation {
    FileKind kind;
    uint64_t records, file_size;
    Compression compression;
    Text message_type; // static; without data if there is none
    Messages errors;   // none: the file is valid
} Validation;

void validation_as_text(const Validation *validation, bool is_verbose, Buffer *out);
// Without a final line feed. `path` is left out if it is NULL.
void validation_as_json(const Validation *validation, const char *path, Buffer *out);

bool is_delay_config(Text start);
bool validate_delay_config(Source *source, Validation *validation, ws_error *error) MUST_CHECK;
