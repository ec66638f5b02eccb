// The usual counts: two operations for each multiply-add, with biases, scaling and softmax left out.
#include "timeline/tensor.h"

typedef struct Work {
    int64_t multiply_adds; // or -1
    int64_t elements;      // moved
} Work;

static const Work UNKNOWN = {-1, 0};

static int64_t elements_of(OperatorInputs inputs, size_t first, size_t end) {
    int64_t sum = 0;
    for (size_t i = first; i < end; i++) {
        Tensor tensor = tensor_of(inputs, i);
        sum = add_saturating(sum, tensor_elements(&tensor, 0));
    }
    return sum;
}

// A scalar or a list, as PyTorch prints it. Empty if it was not recorded.
static Text value_at(OperatorInputs inputs, size_t index) {
    Value value = list_item(inputs.values, index);
    return value_is_string(value) ? value_inside(value) : TEXT("");
}

// Of "[2, 3]". A list that is too short goes on with its last item.
static Text item_at(Text list, size_t index) {
    Text item = TEXT("");
    if (!text_skip(&list, "[") || !text_ends(list, "]")) return item;
    list.length--;
    for (size_t i = 0; i <= index && list.data; i++)
        text_split(&list, ',', &item);
    return text_trim(item);
}

// Inputs before `first` are added to the result.
static Work product(OperatorInputs inputs, size_t first) {
    Tensor left = tensor_of(inputs, first), right = tensor_of(inputs, first + 1);
    if (left.rank < 2 || !right.rank) return UNKNOWN;
    int64_t inner = left.sizes[left.rank - 1], columns = right.rank > 1 ? right.sizes[right.rank - 1] : 1,
            multiply_adds = times(tensor_elements(&left, 0), columns);
    return (Work){multiply_adds, add_saturating(elements_of(inputs, 0, first + 2), inner ? multiply_adds / inner : 0)};
}

// Each weight is used once at each place of `walked`: the output, or the input of a transposed convolution.
static int64_t convolution_steps(const Tensor *weight, const Tensor *walked) {
    return times(times(tensor_elements(weight, 0), walked->sizes[0]), tensor_elements(walked, 2));
}

static Work convolution(OperatorInputs inputs, size_t first) {
    enum { STRIDE = 3, PADDING_SIZE, DILATION, TRANSPOSED, OUTPUT_PADDING, GROUPS };
    Tensor input = tensor_of(inputs, first), weight = tensor_of(inputs, first + 1), output = input;
    bool is_transposed = text_is(value_at(inputs, TRANSPOSED), "True");
    int64_t groups;
    if (input.rank < 3 || weight.rank != input.rank || !text_to_int(value_at(inputs, GROUPS), &groups) || groups < 1)
        return UNKNOWN;
    output.sizes[1] = is_transposed ? times(weight.sizes[1], groups) : weight.sizes[0];
    for (size_t axis = 2; axis < input.rank; axis++) {
        int64_t of[GROUPS], size = input.sizes[axis];
        for (size_t i = STRIDE; i < GROUPS; i++)
            if (i != TRANSPOSED &&
                (!text_to_int(item_at(value_at(inputs, i), axis - 2), &of[i]) || of[i] < 0 || of[i] > INT16_MAX))
                return UNKNOWN;
        if (!of[STRIDE] || size > INT32_MAX || weight.sizes[axis] > INT32_MAX) return UNKNOWN;
        int64_t margin = of[DILATION] * (weight.sizes[axis] - 1) + 1 - 2 * of[PADDING_SIZE];
        output.sizes[axis] =
            is_transposed ? (size - 1) * of[STRIDE] + margin + of[OUTPUT_PADDING] : (size - margin) / of[STRIDE] + 1;
        if (output.sizes[axis] < 0) return UNKNOWN;
    }
    return (Work){convolution_steps(&weight, is_transposed ? &input : &output),
                  add_saturating(elements_of(inputs, 0, 3), tensor_elements(&output, 0))};
}

// The gradients of the input and of the weights each cost what the forward pass did.
static Work convolution_backward(OperatorInputs inputs, size_t first) {
    enum { TRANSPOSED = 7, WANTED = 10 };
    Tensor gradient = tensor_of(inputs, first), input = tensor_of(inputs, first + 1),
           weight = tensor_of(inputs, first + 2);
    Text wanted = value_at(inputs, WANTED);
    if (gradient.rank < 3 || input.rank != gradient.rank || weight.rank != gradient.rank || !wanted.length)
        return UNKNOWN;
    int64_t passes = text_is(item_at(wanted, 0), "True") + text_is(item_at(wanted, 1), "True");
    const Tensor *walked = text_is(value_at(inputs, TRANSPOSED), "True") ? &input : &gradient;
    return (Work){times(convolution_steps(&weight, walked), passes),
                  add_saturating(tensor_elements(&gradient, 0), times(elements_of(inputs, 1, 3), passes))};
}

// In every variant, is_causal is the first flag after dropout_p, which is the first real number.
static bool is_causal(OperatorInputs inputs) {
    bool is_after_dropout = false;
    Value value;
    for (Cursor values = cursor_of_list(inputs.values); cursor_item(&values, &value);) {
        if (is_after_dropout && (value_is(value, "True") || value_is(value, "False"))) return value_is(value, "True");
        is_after_dropout |= text_find(value_inside(value), ".") != NULL;
    }
    return false;
}

// A backward pass, whose first input is the gradient, works out the scores again and has four more products.
static Work attention(OperatorInputs inputs, size_t first) {
    enum { LENGTH = 2, WIDTH };
    Tensor query = tensor_of(inputs, first), key = tensor_of(inputs, first + 1), value = tensor_of(inputs, first + 2);
    if (query.rank != 4 || key.rank != 4 || value.rank != 4 || !inputs.values.kind || inputs.values.kind == VALUE_NULL)
        return UNKNOWN;
    int64_t rows = times(times(query.sizes[0], query.sizes[1]), query.sizes[LENGTH]),
            widths = add_saturating(times(query.sizes[WIDTH], first ? 3 : 1), times(value.sizes[WIDTH], first ? 2 : 1)),
            multiply_adds = times(times(rows, key.sizes[LENGTH]), widths),
            elements = add_saturating(elements_of(inputs, first, first + 3), times(rows, value.sizes[WIDTH]));
    if (multiply_adds != INT64_MAX && query.sizes[LENGTH] == key.sizes[LENGTH] && is_causal(inputs)) multiply_adds /= 2;
    return (Work){multiply_adds, times(elements, first ? 2 : 1)};
}

typedef struct Model {
    const char *name; // after "aten::"
    Work (*count)(OperatorInputs inputs, size_t first);
    size_t first; // of its main inputs
} Model;

static const Model MODELS[] = {
    {"mm", product, 0},
    {"bmm", product, 0},
    {"mv", product, 0},
    {"_scaled_mm", product, 0},
    {"_int_mm", product, 0},
    {"addmm", product, 1},
    {"addmm_", product, 1},
    {"_addmm_activation", product, 1},
    {"baddbmm", product, 1},
    {"baddbmm_", product, 1},
    {"convolution", convolution, 0},
    {"convolution_backward", convolution_backward, 0},
    {"_scaled_dot_product_flash_attention", attention, 0},
    {"_scaled_dot_product_flash_attention_backward", attention, 1},
    {"_scaled_dot_product_flash_attention_for_cpu", attention, 0},
    {"_scaled_dot_product_flash_attention_for_cpu_backward", attention, 1},
    {"_scaled_dot_product_efficient_attention", attention, 0},
    {"_scaled_dot_product_efficient_attention_backward", attention, 1},
    {"_scaled_dot_product_cudnn_attention", attention, 0},
    {"_scaled_dot_product_cudnn_attention_backward", attention, 1},
};

// NVTX ranges of older PyTorch have no prefix.
static const Model *model_of(Text name) {
    text_skip(&name, "aten::");
    for (const Model *model = MODELS; model < MODELS + COUNT_OF(MODELS); model++)
        if (text_is(name, model->name)) return model;
    return NULL;
}

bool operator_has_cost(Text name) {
    return model_of(name) != NULL;
}

OperatorCost operator_cost(Text name, OperatorInputs inputs) {
    const Model *model = model_of(name);
    Work work = model ? model->count(inputs, model->first) : UNKNOWN;
    if (work.multiply_adds < 0) return (OperatorCost){-1, -1};
    Text type = value_inside(list_item(inputs.types, model->first));
    int64_t flops = times(work.multiply_adds, 2), bytes = times(work.elements, element_size(type));
    if (type.length) text_skip(&type, "c10::");
    return (OperatorCost){flops == INT64_MAX ? -1 : flops, bytes && bytes != INT64_MAX ? bytes : -1, type};
}
