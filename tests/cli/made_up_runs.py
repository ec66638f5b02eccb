"""Made-up runs of a kernel, instruction by instruction, written as CUTracer traces in any order of the warps."""

import random
from collections import defaultdict

from made_up import ALL_LANES, header, ndjson, step

EVERYTHING = ("opcode_only", "mem_addr_trace", "sync_trace", "tma_trace")


def lanes(base, stride):
    return [base + stride * lane for lane in range(32)]


def lanes_in(mask):
    return [lane for lane in range(32) if mask >> lane & 1]


def per_lane(value):
    return [value] * 32 if isinstance(value, int) else list(value)


class Run:
    """Each distinct SASS text is one instruction, in the order of first use, unless `program` lists them."""

    def __init__(self, warps=2, blocks=1, modes=EVERYTHING, program=(), **header_keys):
        self.warps, self.blocks, self.modes, self.header_keys = warps, blocks, modes, header_keys
        self.program = list(program)
        self.records = defaultdict(list)

    def pc(self, sass):
        return hex(16 * self.program.index(sass))

    def do(self, warp, sass, mask=ALL_LANES, addrs=None, values=None, regs=None, sync=None, copy=None, **more):
        """`regs` pairs numbers with values; `sync` is a kind, objects, operands and perhaps the lanes that passed.

        `more` has further keys for each type of record.
        """
        if isinstance(sass, str) and sass not in self.program:
            self.program.append(sass)
        index = self.program.index(sass) if isinstance(sass, str) else sass

        def add(kind, **keys):
            if kind in self.modes:
                keys.update(more.get(kind, {}), cta=[warp // self.warps, 0, 0])
                self.records[warp].append(step(warp, index, mask, kind, **keys))

        add("opcode_only")
        add("reg_trace", regs=[per_lane(value) for _, value in regs or ()], regs_indices=[n for n, _ in regs or ()])
        for side in [] if addrs is None else addrs if isinstance(addrs, tuple) else [addrs]:
            add("mem_addr_trace", addrs=per_lane(side))
        if values is not None:
            add("mem_value_trace", addrs=per_lane(addrs), values=[[value] for value in per_lane(values)])
        if sync:
            passed = hex(sync[3] if len(sync) > 3 else mask)
            add("sync_trace", sync=sync[0], objects=per_lane(sync[1]), operands=per_lane(sync[2]), passed_mask=passed)
        if copy:
            add("tma_trace", tma_transfer_info=copy)
        return self

    def exit_all(self):
        for warp in range(self.warps * self.blocks):
            self.do(warp, "EXIT")
        return self

    def lines(self, seed=0):
        """Seed 0 gives one warp after the other, 1 the reverse, and any other a shuffle."""
        order = [warp for warp in sorted(self.records, reverse=seed == 1) for _ in self.records[warp]]
        if seed > 1:
            random.Random(seed).shuffle(order)
        queues = {warp: iter(records) for warp, records in self.records.items()}
        keys = {"instrument_modes": list(self.modes), **self.header_keys}
        return [header(self.program, self.blocks, 32 * self.warps, **keys), *(next(queues[warp]) for warp in order)]

    def listing(self, tool, place_of):
        """A made-up listing, in which `place_of` gives each instruction its files and lines, the innermost first."""
        text = ".text._Z3addPf:\n"
        for index, sass in enumerate(self.program):
            places = " inlined at ".join(f'"{file}", line {line}' for file, line in place_of(sass))
            text += f"\t//## File {places}\n" + (f"\t//## File {places.split(' at ')[-1]}\n" * (" at " in places))
            text += f"        /*{16 * index:04x}*/ {sass} ;\n"
        return tool.write("lines.sass", text)

    def write(self, tool, seed=0, name="k.ndjson"):
        return tool.write(name, ndjson(self.lines(seed)))

    def analyze(self, tool, analysis, *words, seed=0):
        return tool.analyze("analyze", analysis, self.write(tool, seed), *words)
