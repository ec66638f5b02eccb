// Which rank each process belongs to. Its children inherit it.
#include <stdio.h>

#include "record/events.h"

void ranks_note(SpoolEvents *events, const SpoolRank *rank) {
    uint32_t track = events_track(events, (EventTrack){events->process.pid, events->process.pid});
    if (track == NONE || rank->head.id > INT32_MAX) return;
    events->failed |= !ARRAY_ADD(events->ranks, (ProcessRank){builder_process_of(events->builder, track), *rank});
}

void ranks_conclude(SpoolEvents *events) {
    Timeline *timeline = &events->builder->timeline;
    const ProcessRank *ranks = events->ranks.items, *first = ranks;
    for (size_t i = 0; i < events->ranks.count; i++)
        if (ranks[i].given.authority > first->given.authority) first = &ranks[i];
    if (!events->ranks.count) return;
    bool is_one = true;
    uint32_t world_size = 0;
    for (size_t i = 0; i < events->ranks.count; i++) {
        if (ranks[i].given.authority != first->given.authority) continue;
        char label[32];
        snprintf(label, sizeof label, "rank %u", ranks[i].given.head.id);
        timeline->processes.items[ranks[i].process].labels = events_name(events, text_of(label));
        is_one &= ranks[i].given.head.id == first->given.head.id;
        world_size = MAX(world_size, ranks[i].given.world_size);
    }
    Buffer facts = {0};
    if (is_one) buffer_format(&facts, "{\"rank\":%u", (uint32_t)(timeline->facts.rank = first->given.head.id));
    if (world_size)
        buffer_format(&facts, "%c\"world_size\":%u", is_one ? ',' : '{',
                      (uint32_t)(timeline->facts.world_size = world_size));
    buffer_char(&facts, '}');
    events->failed |=
        facts.failed || ((is_one || world_size) &&
                         !builder_add_member(events->builder, TEXT("\"distributedInfo\""), buffer_view(&facts)));
    buffer_free(&facts);
}
