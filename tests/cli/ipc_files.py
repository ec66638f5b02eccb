"""Made-up inputs for `ipc`."""

import csv

from made_up import chrome

HISTOGRAM = "kernel_7fa_iter0__Z3addPf_hist.csv"


def region(name, start, duration, cta=1, warp=1):
    track = {"pid": f"TensorCore16 Core4 CTA{cta}", "tid": f"warp {warp} (line 0)"}
    return {"ph": "X", "name": name, "cat": "kern", **track, "ts": start, "dur": duration}


def launch_line(identity="kernel hash 0x7fa - kernel launch id 0", name="add(float*)", threads=64):
    sizes = f"grid size 2,1,1 - block size {threads},1,1"
    return f"CUTracer: CTX 0x1 - LAUNCH - Kernel pc 0x2 - Kernel name {name} - {identity} - {sizes} - nregs 8\n"


def run_ipc(tool, events, rows, log, *words, status=0):
    trace = tool.write("t.chrome_trace", chrome(events))
    tool.write(HISTOGRAM, "warp_id,region_id,instruction,count\n" + rows)
    inputs = ["--chrome-trace", trace, "--cutracer-trace", HISTOGRAM, "--cutracer-log", tool.write("main.log", log)]
    return tool.run("ipc", *inputs, "--output", "ipc.csv", *words, status=status)


def ipc_columns(tool, *names):
    return [tuple(row[name] for name in names) for row in csv.DictReader(tool.read("ipc.csv").splitlines())]
