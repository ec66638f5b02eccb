// The ordered part of loading a Chrome trace: admitting each worker's segment, and what only the whole can settle.
#include <stdlib.h>

#include "base/pipeline.h"
#include "timeline/formats/chrome/loading.h"
#include "timeline/formats/readers.h"

// A list that starts with so many elements without a phase is some other JSON.
enum { PATIENCE = 1000 };
enum { LARGE_BYTES = 32 << 20 };

static bool begin_segment(void *context, void *batch) {
    ChromeSegment *segment = batch;
    bool is_fresh, ok = segment_begin(&segment->segment, &((Loader *)context)->assembly, &is_fresh);
    if (is_fresh) {
        memset(segment->known, 0, sizeof segment->known);
        usual_events_forget(&segment->usual);
    }
    usual_events_prefetch(&segment->usual);
    segment->first_event = NO_RECORD;
    segment->clues = segment->has_addressed_allocation = false;
    return ok;
}

static bool end_segment(void *batch) {
    ChromeSegment *segment = batch;
    Builder *builder = &segment->segment.builder;
    return text_writer_flush(&builder->texts, &builder->timeline) && !segment->scratch.failed;
}

static void free_segment(void *context, void *batch) {
    ChromeSegment *segment = batch;
    segment_free(&segment->segment, &((Loader *)context)->assembly);
    buffer_free(&segment->scratch);
    buffer_free(&segment->key);
}

static bool admit(Loader *loader, ChromePiece *piece, ws_error *error) {
    ChromeSegment *segment = (void *)piece->batch;
    uint64_t without_phase = MIN(segment->first_event, segment->segment.builder.timeline.facts.records);
    if (!loader->has_event && loader->builder->timeline.facts.records + without_phase >= PATIENCE)
        return fail_no_events(error);
    loader->has_event |= segment->first_event != NO_RECORD;
    loader->has_addressed_allocation |= segment->has_addressed_allocation;
    loader->clues |= segment->clues;
    if (!segment_admit(&segment->segment, &loader->assembly, error)) return false;
    for (size_t i = 0; i < piece->members.count; i++)
        if (!chrome_add_member(loader, &piece->members.items[i])) return fail_memory(error);
    return true;
}

static bool conclude(Loader *loader) {
    Builder *builder = loader->builder;
    if (!chrome_apply_metadata(loader)) return false;
    chrome_finish_allocations(loader);
    return builder_pair_marks(builder) && chrome_apply_producer_rules(loader) && chrome_find_gpu_uses(builder) &&
           (!(builder->needs & NEEDS_FLAWS) || chrome_check_time_order(builder));
}

static void free_loader(Loader *loader) {
    pthread_rwlock_destroy(&loader->assembly.lock);
    map_free(&loader->device_properties);
    buffer_free(&loader->scratch);
}

bool chrome_load(const Reading *reading, Builder *builder, ws_error *error) {
    const FileStream *file = reading->source->file;
    Loader loader = {{builder, PTHREAD_RWLOCK_INITIALIZER, file && file->size > LARGE_BYTES}, builder};
    Damage *damage = &builder->timeline.damage;
    builder->timeline.facts.has_order = builder->timeline.facts.has_event_texts = true;
    ChromeSink sink = {&loader, sizeof(ChromeSegment), begin_segment, chrome_add_event, end_segment, free_segment};
#ifdef __x86_64__
    if (scanner_make(reading->options->portable, false).code == &SCAN_AVX2 &&
        !(builder->needs & (NEEDS_ARGUMENTS | NEEDS_FLAWS)))
        sink.add_events = chrome_add_events_avx2;
#endif
    ChromeReader *reader = chrome_open(reading->source, reading->options, sink, damage, error);
    for (ChromePiece *piece; reader && (piece = chrome_next(reader, error));)
        if (!admit(&loader, piece, error)) break;
    uint64_t telling = BIT(DAMAGE_JUNK) | (reader && chrome_is_declared(reader) ? 0 : BIT(DAMAGE_CUT));
    chrome_close(reader);
    if (!loader.has_event && damage->kinds & BIT(DAMAGE_NOT_AN_EVENT)) fail_no_events(error);
    if (!loader.has_event && damage->kinds & telling && error->status == WS_OK) {
        damage->kinds |= BIT(DAMAGE_CUT);
        error_set(error, WS_ERROR_FORMAT, "not a trace, or cut short: this JSON list holds no whole trace event");
    }
    if (error->status == WS_OK && !conclude(&loader)) fail_memory(error);
    free_loader(&loader);
    return error->status == WS_OK;
}

typedef struct FedShare {
    ChromeSegment segment;
    size_t share;
    bool is_whole;
} FedShare;

typedef struct Feeding {
    Loader loader;
    ChromeFeed feed;
    bool portable;
    size_t next;
    FedShare *slots;
    ChromeWorker *workers;
} Feeding;

static bool claim_share(void *context, size_t slot) {
    Feeding *feeding = context;
    feeding->slots[slot].share = feeding->next;
    return feeding->next++ < feeding->feed.shares;
}

static void make_share(void *context, size_t slot, size_t worker) {
    Feeding *feeding = context;
    FedShare *own = &feeding->slots[slot];
    own->is_whole = chrome_worker_prepare(&feeding->workers[worker], feeding->portable, TEXT(""), true) &&
                    begin_segment(&feeding->loader, &own->segment) &&
                    feeding->feed.add(feeding->feed.context, own->share, &own->segment, &feeding->workers[worker]) &&
                    end_segment(&own->segment);
}

static void admit_shares(Feeding *feeding, size_t threads, ws_error *error) {
    Loader *loader = &feeding->loader;
    Pipeline *pipeline = pipeline_new((PipelineJobs){feeding, claim_share, make_share}, threads);
    if (pipeline)
        pipeline_start(pipeline);
    else
        fail_memory(error);
    for (size_t slot; error->status == WS_OK && pipeline_next(pipeline, &slot);) {
        ChromeSegment *segment = &feeding->slots[slot].segment;
        loader->has_addressed_allocation |= segment->has_addressed_allocation;
        loader->clues |= segment->clues;
        if (!feeding->slots[slot].is_whole || !segment_admit(&segment->segment, &loader->assembly, error))
            fail_memory(error);
    }
    pipeline_free(pipeline);
}

bool chrome_load_feed(ChromeFeed feed, const ReadOptions *options, Builder *builder, ws_error *error) {
    size_t threads = MAX(MIN(options->threads, feed.shares), 1U), slots = pipeline_slots(threads);
    Feeding feeding = {
        {{builder, PTHREAD_RWLOCK_INITIALIZER}, builder}, feed, options->portable, 0, calloc(slots, sizeof(FedShare)),
        calloc_aligned(threads, sizeof(ChromeWorker))};
    builder->timeline.facts.has_order = builder->timeline.facts.has_event_texts = true;
    if (feeding.slots && feeding.workers)
        admit_shares(&feeding, threads, error);
    else
        fail_memory(error);
    for (size_t i = 0; feeding.slots && i < slots; i++)
        free_segment(&feeding.loader, &feeding.slots[i].segment);
    for (size_t i = 0; feeding.workers && i < threads; i++)
        chrome_worker_free(&feeding.workers[i]);
    ChromeMember member;
    for (Cursor members = cursor_of_object(feed.root);
         error->status == WS_OK && cursor_member(&members, &member.key, &member.value);)
        if (!chrome_add_member(&feeding.loader, &member)) fail_memory(error);
    if (error->status == WS_OK && !conclude(&feeding.loader)) fail_memory(error);
    free(feeding.slots);
    free(feeding.workers);
    free_loader(&feeding.loader);
    return error->status == WS_OK;
}
