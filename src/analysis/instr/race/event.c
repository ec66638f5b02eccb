#include "analysis/instr/race/event.h"

static size_t event_words(const Event *event) {
    return (offsetof(Event, rows) + event->row_count * sizeof(LaneWords)) / sizeof(uint32_t);
}

bool queue_push(EventQueue *queue, const Event *event) {
    size_t words = event_words(event);
    if (queue->head > queue->words.count / 2) {
        queue->words.count -= queue->head;
        memmove(queue->words.items, queue->words.items + queue->head, queue->words.count * sizeof(uint32_t));
        queue->head = 0;
    }
    if (!ARRAY_RESERVE(queue->words, queue->words.count + sizeof *event / sizeof(uint32_t))) return false;
    memcpy(queue->words.items + queue->words.count, event, words * sizeof(uint32_t));
    queue->words.count += words;
    return true;
}

void queue_pop(EventQueue *queue) {
    queue->head += event_words(queue_head(queue));
}
