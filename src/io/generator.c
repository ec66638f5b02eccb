#include "io/generator.h"

typedef struct GeneratorStream {
    Stream stream;
    Generator generator;
    Buffer written;
    size_t given;
    bool has_ended;
} GeneratorStream;

static size_t read_next(Stream *stream, char *into, size_t size, ReadReport *report) {
    GeneratorStream *made = (GeneratorStream *)stream;
    Buffer *written = &made->written;
    if (made->given == written->length) made->given = written->length = 0;
    while (!made->has_ended && !made->given && written->length < size / 2 && !written->failed)
        made->has_ended = !made->generator.write(made->generator.context, written, report);
    if (written->failed) fail_memory(&report->error);
    size = MIN(size, written->length - made->given);
    if (size) memcpy(into, written->data + made->given, size);
    made->given += size;
    return size;
}

static void release(Stream *stream) {
    GeneratorStream *made = (GeneratorStream *)stream;
    if (made->generator.release) made->generator.release(made->generator.context);
    buffer_free(&made->written);
}

Source *source_of_generator(Generator generator, ws_error *error) {
    GeneratorStream *made = stream_new(sizeof *made, (Stream){.read = read_next, .release = release}, error);
    if (!made) {
        if (generator.release) generator.release(generator.context);
        return NULL;
    }
    made->generator = generator;
    return source_of_stream(&made->stream, error);
}
