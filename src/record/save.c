// A spool folder as a Chrome trace.
#include "record/folder.h"
#include "timeline/formats/chrome/export.h"
#include "timeline/formats/vocabulary.h"

bool spool_folder_write(const char *path, Output *output, SpoolReport *report, Damage *damage, ws_error *error) {
    size_t largest = pages_largest();
    pages_set_largest(LARGEST_BOUNDED_ARRAY);
    Builder builder;
    Buffer text = {0};
    bool ok = builder_init(&builder, NEEDS_READ) && spool_folder_read(&(Reading){path}, &builder, report, error) &&
              finish_with_vocabulary(&builder);
    if (!ok) fail_memory(error);
    // What the events show is found again when the trace is read.
    *damage = builder.timeline.damage;
    damage->kinds &= ~(BIT(DAMAGE_DROPPED_RECORDS) | BIT(DAMAGE_STREAM_OVERLAP) | BIT(DAMAGE_ZEROED_TIME));
    Source *source = ok && output ? chrome_export(&builder.timeline, NULL, error) : NULL;
    while (source && source_append(source, &text, damage, error) && output_write(output, buffer_view(&text)))
        text.length = 0;
    source_close(source);
    buffer_free(&text);
    builder_free(&builder);
    pages_set_largest(largest);
    error_name_file(error, path);
    return error->status == WS_OK;
}
