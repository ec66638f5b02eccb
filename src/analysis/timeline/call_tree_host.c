// Plays each thread's slices on a stack. An end closes its own slice; those above it go on under the new top, so a
// range that outlives the call that opened it is not charged to that call.
#include "analysis/timeline/call_tree.h"
#include "timeline/backward.h"

// Slices that all overlap one another would otherwise take quadratic time. Past this they stay where they began.
enum { REOPENINGS_PER_SLICE = 8, FREE_REOPENINGS = 1 << 16 };

typedef struct Frame {
    uint32_t slice, node;
    int64_t since;
    int64_t first_end; // of it and those below it
    // A range that outlives the call that opened it is counted where it lasted longest.
    uint32_t counted_in;
    int64_t longest;
} Frame;

// From `time` on, this node was the innermost of the thread that waits for the others.
typedef struct Stretch {
    int64_t time;
    uint32_t node;
} Stretch;

typedef struct Player {
    const Timeline *timeline;
    CallTree *tree;
    Backward backward;
    ARRAY(Frame) stack;
    int64_t now;
    size_t reopenings;
    bool is_waiting_thread;
    ARRAY(Stretch) stretches;
    KeyedArray elsewhere; // the outermost slices of the other threads, by start
} Player;

static size_t stretches_until(const Player *player, int64_t time) {
    size_t low = 0;
    for (size_t high = player->stretches.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (player->stretches.items[middle].time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint32_t top_node(const Player *player) {
    if (player->stack.count) return player->stack.items[player->stack.count - 1].node;
    size_t count = player->is_waiting_thread ? 0 : stretches_until(player, player->now);
    return count ? player->stretches.items[count - 1].node : NONE;
}

static uint32_t node_for(Player *player, uint32_t parent, uint32_t slice) {
    const uint32_t *names = player->timeline->slices.name.items, forward = map_get(&player->backward.forward_of, slice);
    return call_tree_node(player->tree, (NodeKey){parent, names[slice], slice_location(player->timeline, slice),
                                                  forward == NONE ? NO_NAME : names[forward], NODE_HOST});
}

static bool note_top(Player *player) {
    return !player->is_waiting_thread || ARRAY_ADD(player->stretches, (Stretch){player->now, top_node(player)});
}

static bool push(Player *player, uint32_t slice) {
    int64_t below = player->stack.count ? player->stack.items[player->stack.count - 1].first_end : INT64_MAX;
    Frame frame = {slice, node_for(player, top_node(player), slice), player->now,
                   MIN(below, slice_end(player->timeline, slice))};
    frame.counted_in = frame.node;
    return frame.node != NONE && ARRAY_ADD(player->stack, frame) && note_top(player);
}

static void pass_time(Player *player, int64_t until) {
    if (player->stack.count && until > player->now) {
        CallNode *top = &player->tree->nodes.items[top_node(player)];
        top->self = add_saturating(top->self, until - player->now);
    }
    player->now = MAX(player->now, until);
}

static bool close_until(Player *player, int64_t time) {
    while (player->stack.count) {
        const Frame *frames = player->stack.items;
        size_t count = player->stack.count, first = count - 1;
        int64_t end = player->reopenings ? frames[first].first_end : slice_end(player->timeline, frames[first].slice);
        if (end > time) break;
        while (player->reopenings && first && frames[first - 1].first_end == end)
            first--;
        pass_time(player, end);
        player->stack.count = first;
        for (size_t i = first; i < count; i++) {
            Frame frame = frames[i];
            CallNode *node = &player->tree->nodes.items[frame.node];
            node->total = add_saturating(node->total, player->now - frame.since);
            if (player->now - frame.since > frame.longest) {
                player->tree->nodes.items[frame.counted_in].calls--;
                node->calls++;
                frame.counted_in = frame.node;
                frame.longest = player->now - frame.since;
            }
            if (slice_end(player->timeline, frame.slice) <= player->now) continue;
            player->reopenings -= player->reopenings > 0;
            if (!push(player, frame.slice)) return false;
            player->stack.items[player->stack.count - 1].counted_in = frame.counted_in;
            player->stack.items[player->stack.count - 1].longest = frame.longest;
        }
        if (!note_top(player)) return false;
    }
    return true;
}

static bool play(Player *player, uint32_t *node_of) {
    const Timeline *timeline = player->timeline;
    uint32_t track = NONE;
    for (size_t i = 0; i < timeline->nesting.order.count; i++) {
        uint32_t slice = timeline->nesting.order.items[i], its_track = timeline->slices.track.items[slice];
        int64_t start = slice_start(timeline, slice);
        if (!slice_is_host_work(timeline, slice) || (its_track == timeline->waiting_track) != player->is_waiting_thread)
            continue;
        if (!close_until(player, its_track == track ? start : INT64_MAX)) return false;
        if (its_track != track) player->now = start;
        track = its_track;
        pass_time(player, start);
        if (!player->stack.count && !player->is_waiting_thread && player->stretches.count &&
            !ARRAY_ADD(player->elsewhere, (Keyed){start, slice}))
            return false;
        if (!push(player, slice)) return false;
        player->tree->nodes.items[node_of[slice] = top_node(player)].calls++;
    }
    return close_until(player, INT64_MAX);
}

// The waiting thread has no time of its own while another works.
static bool take_back_waits(Player *player) {
    if (!sort_keyed(&player->elsewhere)) return false;
    int64_t done = NO_TIME;
    for (size_t i = 0; i < player->elsewhere.count; i++) {
        int64_t start = MAX(player->elsewhere.items[i].key, done);
        done = MAX(done, slice_end(player->timeline, player->elsewhere.items[i].index));
        size_t before = stretches_until(player, start);
        const Stretch *last = player->stretches.items + player->stretches.count - 1;
        for (const Stretch *stretch = player->stretches.items + before - (before > 0);
             stretch < last && stretch->time < done; stretch++)
            if (stretch->node != NONE)
                player->tree->nodes.items[stretch->node].self -=
                    MAX(MIN(stretch[1].time, done) - MAX(stretch->time, start), 0);
    }
    return true;
}

// A saved tree says which node is whose child, which its times alone cannot where they are 0.
static bool copy_nesting(Player *player, uint32_t *node_of) {
    const Nesting *nesting = &player->timeline->nesting;
    for (size_t i = 0; i < nesting->order.count; i++) {
        uint32_t slice = nesting->order.items[i], outer = nesting->parent.items[slice];
        node_of[slice] = node_for(player, outer == NONE ? NONE : node_of[outer], slice);
        if (node_of[slice] == NONE) return false;
        CallNode *node = &player->tree->nodes.items[node_of[slice]];
        node->calls++;
        node->self = add_saturating(node->self, nesting->self.items[slice]);
        node->total = add_saturating(node->total, slice_duration(player->timeline, slice));
    }
    return true;
}

static bool play_all(Player *player, uint32_t *node_of) {
    player->is_waiting_thread = true;
    if (player->timeline->waiting_track != NONE && !play(player, node_of)) return false;
    player->is_waiting_thread = false;
    return play(player, node_of) && take_back_waits(player);
}

bool call_tree_add_host_work(const Timeline *timeline, CallTree *tree, uint32_t *node_of) {
    Player player = {timeline, tree, .reopenings = REOPENINGS_PER_SLICE * timeline->slices.count + FREE_REOPENINGS};
    bool ok = backward_link(&player.backward, timeline, &timeline->nesting) &&
              (timeline->is_summed ? copy_nesting : play_all)(&player, node_of);
    backward_free(&player.backward);
    ARRAY_FREE(player.stack);
    ARRAY_FREE(player.stretches);
    ARRAY_FREE(player.elsewhere);
    return ok;
}
