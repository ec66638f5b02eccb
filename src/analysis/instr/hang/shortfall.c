#include "analysis/instr/hang/shortfall.h"

#include "analysis/instr/places.h"

Shortfall shortfall_of(const MbarrierCount *count, uint32_t parity, const InstrTrace *trace, const Kernel *kernel) {
    // Other blocks of a cluster arrive and copy too.
    if (!count || !count->count || count->is_reused || count->lacks_arrivals || instr_has_gaps(trace) ||
        (kernel && (kernel->traits & CODE_CLUSTER || kernel->is_sampled)))
        return SHORT_UNKNOWN;
    bool lacks_copies = kernel_traits(kernel) & CODE_BULK_COPIES && !(trace->kinds & BIT(RECORD_TMA));
    bool knows_bytes = !count->lacks_bytes && !lacks_copies;
    if (knows_bytes && count->expected_bytes != count->copied_bytes && !(count->arrivals % count->count))
        return SHORT_OF_BYTES;
    if (count->arrivals / count->count % 2 != parity)
        return knows_bytes || !(count->lacks_bytes || count->expected_bytes) ? SHORT_OF_NOTHING : SHORT_UNKNOWN;
    return count->arrivals % count->count ? SHORT_OF_ARRIVALS : SHORT_OF_ALL_ARRIVALS;
}

const char *shortfall_describe(Shortfall shortfall, const MbarrierCount *count, const InstrTrace *trace, Buffer *out) {
    if (shortfall < SHORT_OF_ALL_ARRIVALS)
        return "Check the mbarrier's count, its expected bytes and the parity that is waited for. `trace -i "
               "reg_trace,sync_trace,tma_trace` records them, and gives the figures for a kernel without a cluster.";
    buffer_format(out, ". The mbarrier, set up at %s, ", site_place(trace, count->set_up).text);
    if (shortfall == SHORT_OF_BYTES) {
        buffer_format(out, "has all its arrivals, but %s bytes were expected and %s copied",
                      figure_count((int64_t)count->expected_bytes).text,
                      figure_count((int64_t)count->copied_bytes).text);
        return "Make the bytes of expect_tx equal to the sum of the copies that signal this mbarrier.";
    }
    int64_t phases = (int64_t)(count->arrivals / count->count);
    buffer_format(out, "has %u of %u arrivals", (unsigned)(count->arrivals % count->count), count->count);
    if (phases) buffer_format(out, " after %s whole phase%s", figure_count(phases).text, plural(phases));
    return shortfall == SHORT_OF_ARRIVALS ? "Make the count that it is set up with equal to the threads that arrive in "
                                            "each phase, and check that none exits or skips its arrival."
                                          : "Check the parity that is waited for, and that the threads which should "
                                            "arrive do as many turns as those that wait.";
}
