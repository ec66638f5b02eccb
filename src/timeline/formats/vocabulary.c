#include "timeline/formats/vocabulary.h"

#define AUTOGRAD_ENGINE "autograd::engine::evaluate_function"

typedef enum Where { AT_START, ANYWHERE, IN_ANY_CASE } Where;

enum { OF_HOST = BIT(SLICE_ACTIVITY) - 1, OF_CALLS = BIT(SLICE_API_CALL), OF_WORK = BIT(SLICE_ACTIVITY) };

// A trait is looked for only in the kinds of slice in which it matters, since kernels' names are long.
static const struct {
    const char *text;
    Where where;
    uint16_t kinds, traits;
} WORDS[] = {
    {"ProfilerStep#", AT_START, UINT16_MAX, NAME_OF_STEP},
    {AUTOGRAD_ENGINE, AT_START, UINT16_MAX, NAME_OF_BACKWARD_ROOT},
    {"nccl:", AT_START, OF_HOST, NAME_OF_COLLECTIVE},
    {"rccl:", AT_START, OF_HOST, NAME_OF_COLLECTIVE},
    {"hccl:", AT_START, OF_HOST, NAME_OF_COLLECTIVE},
    {"xccl:", AT_START, OF_HOST, NAME_OF_COLLECTIVE},
    {"nccl", IN_ANY_CASE, OF_WORK, NAME_COMMUNICATES},
    {"rccl", IN_ANY_CASE, OF_WORK, NAME_COMMUNICATES},
    {"Pageable", ANYWHERE, OF_WORK, NAME_IS_PAGEABLE},
    {"Synchronize", ANYWHERE, OF_CALLS, NAME_SYNCHRONIZES},
    {"memcpy", IN_ANY_CASE, OF_HOST, NAME_COPIES},
    // PyTorch's profiler puts a frame's place in its name, and leaves out the path up to the package.
    {".py(", ANYWHERE, OF_HOST, NAME_HOLDS_PLACE},
    {"<frozen ", AT_START, OF_HOST, NAME_HOLDS_PLACE},
    {"<frozen importlib", AT_START, OF_HOST, NAME_OF_IMPORTING},
    {"/lib/", ANYWHERE, OF_HOST, NAME_IN_LIBRARY},
    {"-packages/", ANYWHERE, OF_HOST, NAME_IN_LIBRARY},
    {"torch/", AT_START, OF_HOST, NAME_IN_FRAMEWORK},
};

bool is_backward_root(Text name) {
    return text_starts(name, AUTOGRAD_ENGINE);
}

static void look_up(Timeline *timeline, uint32_t index, unsigned kinds) {
    Name *name = &timeline->names.items[index];
    Text text = timeline_text(timeline, index);
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        if (!(WORDS[i].kinds & kinds) || !(WORDS[i].where == AT_START   ? text_starts(text, WORDS[i].text)
                                           : WORDS[i].where == ANYWHERE ? text_find(text, WORDS[i].text) != NULL
                                                                        : text_has_any_case(text, WORDS[i].text)))
            continue;
        name->traits |= WORDS[i].traits;
        if (WORDS[i].traits == NAME_OF_COLLECTIVE) name->prefix = (uint16_t)strlen(WORDS[i].text);
    }
    if (text_starts(text, AUTOGRAD_ENGINE ": ")) name->prefix = (uint16_t)strlen(AUTOGRAD_ENGINE ": ");
}

// Until it is looked up, a name's traits hold the kinds of slice that use it.
static void apply(Timeline *timeline) {
    Label *labels = timeline->labels.items, *end = labels + timeline->labels.count;
    for (const Label *label = labels; label < end; label++) {
        if (!(label->flags & LABEL_OF_SLICES)) continue;
        timeline->names.items[label->name].traits |= (uint16_t)BIT(label->kind);
        timeline->names.items[label->location].traits |= (uint16_t)BIT(label->kind);
    }
    for (uint32_t name = 0; name < timeline->names.count; name++) {
        unsigned kinds = timeline->names.items[name].traits;
        timeline->names.items[name].traits = 0;
        if (kinds) look_up(timeline, name, kinds);
    }
    for (Label *label = labels; label < end && !timeline->facts.is_summed; label++)
        if (label->flags & LABEL_OF_SLICES && label->kind <= SLICE_RANGE &&
            name_has(timeline, label->name, NAME_OF_STEP))
            label->kind = SLICE_STEP;
}

bool finish_with_vocabulary(Builder *builder) {
    if (!builder_seal_names(builder)) return false;
    apply(&builder->timeline);
    return builder_finish(builder);
}
