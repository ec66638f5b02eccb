"""Builders of small made-up traces."""

import json
import subprocess

ALL_LANES = 0xFFFFFFFF


def host(name, start, duration, cat="cpu_op", pid=1, tid=1, **args):
    return {"ph": "X", "cat": cat, "name": name, "pid": pid, "tid": tid, "ts": start, "dur": duration, "args": args}


def kernel(name, start, duration, cat="kernel", device=0, stream=7, **args):
    return host(name, start, duration, cat, device, stream, device=device, **args)


def process_name(pid, name):
    return {"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}}


def without(record, *keys):
    return {key: value for key, value in record.items() if key not in keys}


def chrome(events, indent=None, **members):
    return json.dumps({**members, "traceEvents": events}, indent=indent, ensure_ascii=False)


def kernels(count):
    return [kernel(f"k{index}", 10 * index, 3) for index in range(count)]


def header(program, blocks=1, threads=64, **more):
    return {
        "type": "kernel_metadata",
        "mangled_name": "_Z3addPf",
        "unmangled_name": "add(float*)",
        "kernel_checksum": "7fa",
        "func_addr": "0x7000",
        "nregs": 16,
        "shmem_static": 1024,
        "shmem_dynamic": 512,
        "grid": [blocks, 1, 1],
        "block": [threads, 1, 1],
        "instructions": {str(index): {"sass": f"{sass} ;"} for index, sass in enumerate(program)},
        **more,
    }


def step(warp, index, mask=ALL_LANES, kind="opcode_only", **more):
    """A record of a warp in a grid of blocks of two warps."""
    payloads = {
        "reg_trace": {"regs": [list(range(32))]},
        "mem_trace": {"addrs": [4096 + 4 * lane for lane in range(32)]},
        "mem_addr_trace": {"addrs": [4096 + 4 * lane for lane in range(32)], "ipoint": "B"},
        "mem_value_trace": {"addrs": [64] * 32, "ipoint": "A", "mem_space": 3, "is_load": True, "access_size": 4},
    }
    record = {"type": kind, "ctx": "0x1000", "grid_launch_id": 0, "cta": [warp // 2, 0, 0], "warp": warp}
    record.update(opcode_id=index, pc=hex(16 * index), trace_index=0, timestamp=1000, **payloads.get(kind, {}))
    if kind == "mem_value_trace":
        record["values"] = [[lane] for lane in range(32)]
    if mask is not None:
        record["active_mask"] = hex(mask)
    return {**record, **more}


def gdb_sample(cta, warp, sass):
    return {"type": "opcode_only", "trace_index": 0, "cta": [cta, 0, 0], "warp": warp, "pc": "0x10", "sass": sass}


def launch_event(number, **more):
    sizes = {"grid": [2, 1, 1], "block": [64, 1, 1], "nregs": 8, "shmem": 0, "stream_id": 0}
    return {
        "type": "kernel_launch",
        "kernel_launch_id": number,
        "kernel_name": "add",
        "kernel_checksum": "7fa",
        **sizes,
        **more,
    }


def footer(records, **more):
    state = {"status": "complete", "kernel_completed": True, "channel_drained": True, "errors": []}
    counts = {"trace_records_written": records, "dropped_records": 0}
    return {"type": "capture_completion", "version": 1, "grid_launch_id": 0, **state, **counts, **more}


def numbered(records):
    index = iter(range(len(records)))
    return [{**record, "trace_index": next(index)} if "trace_index" in record else record for record in records]


def ndjson(records):
    return "".join(json.dumps(record, sort_keys=True, separators=(",", ":")) + "\n" for record in records)


def register_text(warp, sass="MOV R1, R2 ;", values=range(32)):
    lanes = "".join(f"Reg0_T{lane:02d}: 0x{value:08x} " for lane, value in enumerate(values))
    return f"CTX 0x1000 - CTA {warp // 2},0,0 - warp {warp} - {sass}:\n  * {lanes}\n\n"


def opcode_text(warp, pc, sass):
    return f"CTX 0x1000 - kernel_launch_id 0 - CTA {warp // 2},0,0 - warp {warp} - PC {pc} - {sass}\n\n"


def zstd(data, *flags):
    data = data.encode() if isinstance(data, str) else data
    return subprocess.run(["zstd", "-qc", *flags], input=data, capture_output=True, check=True).stdout
