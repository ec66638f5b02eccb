#include <inttypes.h>

#include "instr/formats/text_lines.h"
#include "records.h"

void record_write_text(RecordWriter *writer, const Arrival *arrival) {
    Buffer *out = &writer->out;
    const Site *site = arrival->site;
    const RingRecord *head = &arrival->head;
    bool has_pc = site->mode != MODE_REGISTERS;
    buffer_format(out, "CTX 0x%" PRIx64 " - ", writer->context);
    if (has_pc) buffer_format(out, "kernel_launch_id %" PRIu64 " - ", writer->launch);
    buffer_format(out, "CTA %u,%u,%u - warp %u - ", head->cta_x, head->cta_y, head->cta_z, head->warp);
    if (has_pc) buffer_format(out, "PC %u - ", site->instruction->pc);
    text_write_sass(out, site->instruction->sass.text);
    buffer_string(out, site->mode == MODE_OPCODE ? "\n" : ":\n");
    if (site->mode == MODE_ADDRESSES) text_write_addresses(out, arrival->addresses);
    if (site->mode == MODE_REGISTERS) {
        uint64_t values[WARP_LANES];
        for (uint32_t i = 0; i < site->registers.count; i++) {
            for (size_t lane = 0; lane < WARP_LANES; lane++)
                values[lane] = arrival_words(arrival, i)[lane];
            text_write_register(out, i, values);
        }
        for (size_t i = 0; i < site->uniforms.count; i++)
            values[i] = arrival_words(arrival, site->registers.count)[i];
        text_write_uniforms(out, values, site->uniforms.count);
    }
    buffer_char(out, '\n');
}
