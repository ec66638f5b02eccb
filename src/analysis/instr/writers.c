#include "analysis/instr/writers.h"

static void note_write(RegisterWrites *writes, uint32_t site, uint32_t mask, uint8_t type) {
    RegisterWrites now = {{{site, mask}}, {type}};
    for (size_t i = 0, count = 1; mask != ALL_LANES && i < KEPT_WRITES && count < KEPT_WRITES; i++) {
        now.types[count] = writes->types[i];
        now.of[count].site = writes->of[i].site;
        now.of[count].lanes = writes->of[i].lanes & ~mask;
        count += now.of[count].lanes != 0;
    }
    *writes = now;
}

bool writers_note(Writers *writers, const Operands *operands, uint32_t site, uint32_t mask, const uint8_t types[2]) {
    FOR_EACH_RESULT (result, operands) {
        if (is_zero_register(result->number)) continue;
        bool is_uniform = result->number >= FIRST_UNIFORM;
        size_t first = result->number % FIRST_UNIFORM;
        if (!ARRAY_EXTEND(writers->by_kind[is_uniform], first + result->span)) return false;
        for (size_t i = 0; i < result->span; i++)
            note_write(&writers->by_kind[is_uniform].items[first + i], site, is_uniform ? ALL_LANES : mask,
                       types[i % 2]);
    }
    return true;
}

const RegisterWrites *writers_of(const Writers *writers, unsigned number) {
    bool is_uniform = number >= FIRST_UNIFORM;
    if (number >= REGISTER_NUMBERS || number % FIRST_UNIFORM >= writers->by_kind[is_uniform].count) return NULL;
    return &writers->by_kind[is_uniform].items[number % FIRST_UNIFORM];
}

uint32_t writers_find(const Writers *writers, unsigned number, unsigned lane) {
    const RegisterWrites *writes = writers_of(writers, number);
    for (size_t i = 0; writes && i < KEPT_WRITES; i++)
        if (writes->of[i].lanes >> lane & 1) return writes->of[i].site;
    return NONE;
}

void writers_free(Writers *writers) {
    ARRAY_FREE(writers->by_kind[0]);
    ARRAY_FREE(writers->by_kind[1]);
}
