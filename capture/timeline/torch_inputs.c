// The shapes, types and plain values of an operator's inputs, spelt as by PyTorch's profiler. Sizes are read from the
// tensor's memory, since asking for those of a nested or symbolic one throws.
#include <dlfcn.h>

#include "base/buffer.h"
#include "torch.h"

enum { TAG_TENSOR = 1, TAG_DOUBLE = 3, TAG_INT = 5 };
enum { INLINE_SIZES = 5, MOST_SIZES = 64, LONGEST_LIST = 30, LARGEST_TENSOR = 256, MOST_REFERENCES = 1 << 16 };

// c10::IValue.
typedef struct Input {
    union {
        int64_t integer;
        double real;
        uint8_t truth;
        const char *object;
    };
    uint32_t tag;
} Input;

// std::string, and a std::vector of them.
typedef struct String {
    char *data;
    size_t length;
    char room[16];
} String;

typedef struct Strings {
    String *first, *end, *limit;
} Strings;

typedef struct Description {
    Buffer sizes, types, values;
} Description;

static Strings (*types_of)(const RecordFunction *function);
static bool (*is_list_of_truths)(const Input *input);
static int32_t (*get_sizes)(const Input *tensor, const int64_t **sizes);
static void (*release)(void *memory);
static size_t inputs_offset;
static _Atomic size_t sizes_offset;

bool torch_inputs_prepare(void *library, size_t offset) {
    types_of = dlsym(library, "_ZN5torch8profiler4impl10inputTypesB5cxx11ERKN2at14RecordFunctionE");
    is_list_of_truths = dlsym(library, "_ZNK3c106IValue10isBoolListEv");
    get_sizes = dlsym(library, "aoti_torch_get_sizes");
    // An allocator that was preloaded comes first, as it does for PyTorch.
    release = dlsym(RTLD_DEFAULT, "_ZdlPv");
    if (!release) release = dlsym(library, "_ZdlPv");
    inputs_offset = offset;
    return types_of && is_list_of_truths && get_sizes && release;
}

// A tensor holds the number of its sizes, and then a few of them or else their address. The first tensor shows where.
static void write_sizes(const Input *tensor, Buffer *out) {
    const int64_t *sizes;
    if (!sizes_offset && !get_sizes(tensor, &sizes) && (uintptr_t)sizes - (uintptr_t)tensor->object < LARGEST_TENSOR)
        sizes_offset = (size_t)((const char *)sizes - tensor->object);
    uint64_t count = sizes_offset ? load64(tensor->object + sizes_offset - sizeof count) : 0;
    sizes = (const int64_t *)(tensor->object + sizes_offset);
    if (count > INLINE_SIZES) sizes = *(const int64_t *const *)sizes;
    buffer_char(out, '[');
    for (size_t i = 0; i < MIN(count, MOST_SIZES); i++) {
        if (i) buffer_char(out, ',');
        buffer_int(out, sizes[i]);
    }
    buffer_char(out, ']');
}

static void write_value(const Input *input, bool is_truth, Buffer *out) {
    if (is_truth)
        buffer_string(out, input->truth ? "True" : "False");
    else if (input->tag == TAG_INT)
        buffer_int(out, input->integer);
    else if (input->real > -1e10 && input->real < 1e10 && input->real == (double)(int64_t)input->real)
        buffer_format(out, "%.0f.", input->real);
    else
        buffer_format(out, "%.17g", input->real);
}

// A list's items follow its counts of references, which take one word in later releases and two in earlier ones.
static size_t items_of(const Input *list, const Input **items) {
    const Input *const *words = (const Input *const *)list->object + 2;
    if (*words && (uintptr_t)*words < MOST_REFERENCES) words++;
    *items = words[0];
    return (size_t)(words[1] - words[0]);
}

static void describe_list(const Input *list, Description *out) {
    const Input *items;
    size_t count = items_of(list, &items), tensors = 0, numbers = 0;
    bool are_truths = is_list_of_truths(list);
    for (size_t i = 0; i < count; i++) {
        tensors += items[i].tag == TAG_TENSOR;
        numbers += are_truths || items[i].tag == TAG_INT || items[i].tag == TAG_DOUBLE;
    }
    buffer_string(&out->types, numbers == count ? "ScalarList" : tensors == count ? "TensorList" : "");
    buffer_char(&out->sizes, '[');
    for (size_t i = 0; tensors == count && count <= LONGEST_LIST && i < count; i++) {
        if (i) buffer_char(&out->sizes, ',');
        write_sizes(&items[i], &out->sizes);
    }
    buffer_char(&out->sizes, ']');
    if (numbers != count || count > LONGEST_LIST) return;
    buffer_char(&out->values, '[');
    for (size_t i = 0; i < count; i++) {
        if (i) buffer_string(&out->values, ", ");
        write_value(&items[i], are_truths, &out->values);
    }
    buffer_char(&out->values, ']');
}

static void describe(const Input *input, Text type, Description *out) {
    if (text_is(type, "GenericList")) {
        describe_list(input, out);
    } else if (input->tag == TAG_TENSOR && type.length) {
        buffer_text(&out->types, type);
        write_sizes(input, &out->sizes);
    } else {
        bool is_truth = text_is(type, "Bool");
        buffer_string(&out->sizes, "[]");
        buffer_string(&out->types, type.length ? "Scalar" : "");
        if (is_truth || input->tag == TAG_INT || input->tag == TAG_DOUBLE) write_value(input, is_truth, &out->values);
    }
}

uint32_t torch_inputs_name(const RecordFunction *function) {
    struct {
        const Input *items;
        size_t count;
    } inputs;
    memcpy(&inputs, (const char *)function + inputs_offset, sizeof inputs);
    Strings types = types_of(function);
    bool is_known = inputs.count && inputs.count == (size_t)(types.end - types.first);
    Description out = {0};
    for (size_t i = 0; is_known && i < inputs.count; i++) {
        buffer_string(&out.sizes, i ? "," : "[[");
        buffer_string(&out.types, i ? "\",\"" : "],[\"");
        buffer_string(&out.values, i ? "\",\"" : "\"],[\"");
        describe(&inputs.items[i], (Text){types.first[i].data, types.first[i].length}, &out);
    }
    buffer_text(&out.sizes, buffer_view(&out.types));
    buffer_text(&out.sizes, buffer_view(&out.values));
    buffer_string(&out.sizes, "\"]]");
    is_known &= !out.sizes.failed && !out.types.failed && !out.values.failed;
    uint32_t name = is_known ? recorder_name(buffer_view(&out.sizes)) : 0;
    for (String *type = types.first; type != types.end; type++)
        if (type->data != type->room) release(type->data);
    release(types.first);
    buffer_free(&out.sizes);
    buffer_free(&out.types);
    buffer_free(&out.values);
    return name;
}
