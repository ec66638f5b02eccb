"""Made-up traces with the shapes of real ones, for timing and for the examples. No GPU ran any of them.

Usage: generate.py training|mixed|racy|opcode|export SIZE > FILE, where SIZE counts steps, records or launches
       generate.py examples FOLDER
"""

from __future__ import annotations

import json
import random
import sqlite3
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

ELEMENTWISE = (
    "void at::native::vectorized_elementwise_kernel<4, at::native::{0}<float>, at::detail::Array<char*, 3> >"
    "(int, at::native::{0}<float>, at::detail::Array<char*, 3>)"
)
LAYER_NORM = (
    "void at::native::(anonymous namespace)::vectorized_layer_norm_kernel<float, float>"
    "(int, float, float const*, float const*, float const*, float*, float*, float*)"
)
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevComm*, unsigned long, ncclWork*)"
# Operators from the outermost in, the kernel that they launch, and its time in microseconds.
LAYER = [
    (["aten::linear", "aten::addmm"], "ampere_sgemm_128x64_tn", 410),
    (["aten::gelu"], ELEMENTWISE.format("GeluFunctor"), 52),
    (["aten::matmul", "aten::reshape", "aten::bmm"], "ampere_sgemm_64x64_nn", 260),
    (["aten::add"], ELEMENTWISE.format("CUDAFunctor_add"), 38),
    (["aten::layer_norm", "aten::native_layer_norm", "aten::empty"], LAYER_NORM, 71),
]
HOST, DEVICE = 4100, 0


def microseconds(nanoseconds: int) -> str:
    return f"{nanoseconds // 1000}.{nanoseconds % 1000:03d}"


class Training:
    """One host thread that feeds a compute stream and a communication stream, in the PyTorch profiler's layout."""

    def __init__(self, layers: int) -> None:
        self.layers = layers
        self.random = random.Random(1)
        self.now = 1_790_000_000_000_000_000
        self.stream_free = {7: 0, 20: 0}
        self.ids = 0

    def slice(self, category: str, name: str, track: tuple[int, int], start: int, length: int, args: str) -> str:
        return (
            f'{{"ph": "X", "cat": "{category}", "name": "{name}", "pid": {track[0]}, "tid": {track[1]}, '
            f'"ts": {microseconds(start)}, "dur": {microseconds(length)}, "args": {{"External id": {self.ids}{args}}}}}'
        )

    def flow(self, phase: str, track: tuple[int, int], time: int) -> str:
        binding = ', "bp": "e"' if phase == "f" else ""
        return (
            f'{{"ph": "{phase}", "id": {self.ids}, "pid": {track[0]}, "tid": {track[1]}, "ts": {microseconds(time)}, '
            f'"cat": "ac2g", "name": "ac2g"{binding}}}'
        )

    def launch(self, operators: list[str], work: str, usual_time: int, stream: int = 7) -> Iterator[str]:
        self.ids += 1
        is_copy = work.startswith("Memcpy")
        host, device = (HOST, HOST), (DEVICE, stream)
        host_time = self.random.randrange(20_000, 90_000)
        for depth, operator in enumerate(operators):
            args = f', "Ev Idx": {self.ids}' + (f', "Sequence number": {self.ids}, "Fwd thread id": 0' * (depth == 0))
            yield self.slice("cpu_op", operator, host, self.now + 900 * depth, host_time - 1800 * depth, args)
        called = self.now + 4000
        call = "cudaMemcpyAsync" if is_copy else "cudaLaunchKernel"
        yield self.slice("cuda_runtime", call, host, called, 7000, f', "cbid": 211, "correlation": {self.ids}')
        yield self.flow("s", host, called)
        start = max(called + 9000, self.stream_free[stream] + 1100, self.stream_free[7])
        length = int(usual_time * 1000 * self.random.uniform(0.9, 1.1))
        args = f', "device": {DEVICE}, "context": 1, "stream": {stream}, "correlation": {self.ids}'
        if is_copy:
            args += f', "bytes": 19267584, "memory bandwidth (GB/s)": {19267584 / length}'
        else:
            args += ', "registers per thread": 64, "shared memory": 0, "grid": [392, 1, 1], "block": [128, 1, 1]'
        yield self.slice("gpu_memcpy" if is_copy else "kernel", work, device, start, length, args)
        yield self.flow("f", device, start)
        self.stream_free[stream] = start + length
        self.now += host_time + self.random.randrange(500, 9000)

    def call(self, name: str, length: int) -> str:
        self.ids += 1
        self.now += length
        return self.slice("cuda_runtime", name, (HOST, HOST), self.now - length, length, f', "correlation": {self.ids}')

    def wait_for_compute(self, stream: int) -> Iterator[str]:
        yield self.call("cudaEventRecord", 1500)
        awaited = f', "wait_on_stream": 7, "wait_on_cuda_event_record_corr_id": {self.ids}'
        yield self.call("cudaStreamWaitEvent", 1500)
        args = f', "stream": {stream}, "correlation": {self.ids}{awaited}'
        yield self.slice("cuda_sync", "Stream Wait Event", (DEVICE, stream), self.now - 1000, 500, args)

    def step(self, number: int) -> Iterator[str]:
        start = self.now
        self.now += self.random.randrange(1_500_000, 2_500_000)
        yield self.slice("user_annotation", "DataLoader.__next__", (HOST, HOST), start, self.now - start, "")
        yield from self.launch(["aten::to", "aten::copy_"], "Memcpy HtoD (Pageable -> Device)", 800)
        for layer in range(self.layers):
            for operators, kernel, usual_time in LAYER:
                yield from self.launch(operators, kernel, usual_time)
            if layer % 2:
                yield from self.wait_for_compute(20)
                yield from self.launch(["c10d::allreduce_"], ALL_REDUCE, 900, stream=20)
        yield self.call("cudaDeviceSynchronize", max(self.now, *self.stream_free.values()) - self.now + 8000)
        self.now += 22_000
        yield self.slice("user_annotation", f"ProfilerStep#{number}", (HOST, HOST), start, self.now - start, "")


def training(steps: int, layers: int = 100) -> Iterator[str]:
    job = Training(layers)
    yield '{"schemaVersion": 1, "traceName": "made up", "deviceProperties": [{"id": 0, "name": "Made-up GPU"}],\n'
    yield f'"traceEvents": [\n  {{"ph": "M", "name": "process_name", "pid": {HOST}, "args": {{"name": "python"}}}}'
    for number in range(1, steps + 1):
        for event in job.step(number):
            yield ",\n  " + event
    yield "\n]}\n"


# SASS, register operands, and the memory space if it accesses memory.
LOOP = [
    ("S2R R0, SR_TID.X ;", 1, 0),
    ("IMAD.WIDE R2, R0, 0x4, R2 ;", 3, 0),
    ("LDG.E R4, desc[UR4][R2.64] ;", 2, 3),
    ("FFMA R5, R4, R6, R5 ;", 4, 0),
    ("FMUL R6, R5, R5 ;", 3, 0),
    ("@P0 STS [R7], R5 ;", 2, 4),
    ("ISETP.LT.AND P0, PT, R0, UR5, PT ;", 1, 0),
    ("IADD3 R0, R0, 0x80, RZ ;", 3, 0),
]
CLOCK, EXIT = ("CS2R R8, SR_CLOCKLO ;", 1, 0), ("EXIT ;", 0, 0)
TILE_READ = ("LDS R4, [R7] ;", 2, 4)
WARPS_PER_BLOCK = 4


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), sort_keys=True)


def lane_values(chance: random.Random) -> list[int]:
    base = chance.randrange(1 << 17)
    floats = [0x3F000000 + chance.getrandbits(24) for _ in range(32)]
    return chance.choice([[0] * 32, [base] * 32, list(range(base, base + 128, 4)), floats])


def payload(chance: random.Random, operands: int, space: int, shared: int) -> tuple[str, str, str, str]:
    """The type, and the members that sort before `cta`, before `timestamp` and before `warp`."""
    if not space:
        return "reg_trace", "", f'"regs":{compact([lane_values(chance) for _ in range(operands)])},', ""
    base = 0x7F0000000000 + 128 * chance.getrandbits(16) if space == 3 else shared
    addresses = f'"addrs":{compact(list(range(base, base + 128, 4)))},'
    return "mem_value_trace", addresses, "", f'"values":{compact([[value] for value in lane_values(chance)])},'


def instructions(
    records: int, with_values: bool, warps: int = 512, unrolled: int = 30, races: bool = True, reads: bool = False
) -> Iterator[str]:
    """Warps go round a loop in random turns, then all but the last leave."""
    chance = random.Random(1)
    program = [CLOCK, *([TILE_READ] if reads else LOOP) * unrolled, CLOCK, EXIT]
    header = {"type": "kernel_metadata", "mangled_name": "made_up_kernel", "unmangled_name": "made_up_kernel"}
    sizes = {"grid": [warps // WARPS_PER_BLOCK, 1, 1], "block": [32 * WARPS_PER_BLOCK, 1, 1], "nregs": 16}
    rest = {"kernel_checksum": "c0ffee", "func_addr": "0x7000", "shmem_static": 4096, "shmem_dynamic": 0}
    table = {str(index): {"sass": sass} for index, (sass, _, _) in enumerate(program)}
    yield compact(dict(**header, **sizes, **rest, instructions=table)) + "\n"

    places, time = [0] * warps, 1_790_000_000_000_000_000
    for index in range(records + warps - 1):
        warp = chance.randrange(warps) if index < records else index - records
        place = places[warp] % (len(program) - 1) if index < records else len(program) - 1
        places[warp] += 1
        time += chance.randrange(9000)
        sass, operands, space = program[place]
        shared = 2048 if races else 2048 + 128 * (warp % WARPS_PER_BLOCK)
        kind, first, middle, last = (
            payload(chance, operands, space, shared) if with_values else ("opcode_only", "", "", "")
        )
        is_memory = kind == "mem_value_trace"
        size = '"access_size":4,' * is_memory
        access = f'"ipoint":"A","is_load":{compact(sass.startswith("LD"))},"mem_space":{space},' * is_memory
        mask = "0xffff" if sass.startswith("@") else "0xffffffff"
        yield (
            f'{{{size}"active_mask":"{mask}",{first}"cta":[{warp // WARPS_PER_BLOCK},0,0],"ctx":"0x5600c0ffee00",'
            f'"grid_launch_id":0,{access}"opcode_id":{place},"pc":"{hex(16 * place)}",{middle}"timestamp":{time},'
            f'"trace_index":{index},"type":"{kind}",{last}"warp":{warp}}}\n'
        )


KERNEL_COLUMNS = (
    "start end deviceId contextId streamId correlationId globalPid demangledName shortName launchType cacheConfig "
    "registersPerThread gridX gridY gridZ blockX blockY blockZ staticSharedMemory dynamicSharedMemory "
    "localMemoryPerThread localMemoryTotal gridId"
)


def export(launches: int) -> bytes:
    """An Nsight Systems export: for each launch its operators' ranges, its API call and its kernel."""
    process = (1 << 48) + (HOST << 24)
    kernels, calls, ranges = [], [], []
    for index in range(launches):
        operators, _, usual_time = LAYER[index % len(LAYER)]
        now, name = 500_000 * index, 1 + index % len(LAYER)
        sizes = (1, 1, 64, 392, 1, 1, 128, 1, 1, 0, 0, 0, 250871808, index)
        kernels.append((now + 9000, now + 9000 + 1000 * usual_time, DEVICE, 1, 7, index, process, name, name, *sizes))
        calls.append((now + 4000, now + 8000, 0, process + HOST, index, 0, 0))
        for depth, operator in enumerate(operators):
            text = f"{operator}, seq = {index}, op_id = {3 * index + depth}"
            ranges.append((now + depth, now + 9000 - depth, 59, text, process + HOST, None, None, 0))
    tables: list[tuple[str, str, Sequence[Sequence[object]]]] = [
        ("StringIds", "id value", list(enumerate(["cudaLaunchKernel_v7000", *(kernel for _, kernel, _ in LAYER)]))),
        ("CUPTI_ACTIVITY_KIND_KERNEL", KERNEL_COLUMNS, kernels),
        ("CUPTI_ACTIVITY_KIND_RUNTIME", "start end eventClass globalTid correlationId nameId returnValue", calls),
        ("NVTX_EVENTS", "start end eventType text globalTid endGlobalTid textId domainId", ranges),
    ]
    with tempfile.NamedTemporaryFile() as file, closing(sqlite3.connect(file.name)) as database:
        for table, columns, rows in tables:
            database.execute(f"CREATE TABLE {table} ({', '.join(columns.split())})")
            database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns.split()))})", rows)
        database.commit()
        return Path(file.name).read_bytes()


def main(kind: str, argument: str) -> None:
    if kind == "examples":
        Path(argument, "made_up_training.json").write_text("".join(training(3, layers=4)))
        Path(argument, "made_up_kernel.ndjson").write_text("".join(instructions(80, True, warps=4, unrolled=2)))
    elif kind == "tile":
        sys.stdout.writelines(instructions(int(argument), True, warps=32, unrolled=4000, reads=True))
    elif kind == "export":
        sys.stdout.buffer.write(export(int(argument)))
    else:
        size = int(argument)
        sys.stdout.writelines(
            training(size) if kind == "training" else instructions(size, kind != "opcode", races=kind == "racy")
        )


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("training", "mixed", "racy", "tile", "opcode", "export", "examples"):
        sys.exit(__doc__)
    main(*sys.argv[1:])
