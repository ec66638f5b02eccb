"""Made-up flight-recorder dumps, shaped as PyTorch's ProcessGroupNCCL.cpp and FlightRecorderDetail.hpp write them.

No GPU wrote any of them. With backend="gloo" they follow real dumps.
"""

import json
import pickle
from collections import Counter

NOW = 1_700_000_000 * 10**9
LIBRARY_FRAME = {
    "name": "all_reduce",
    "filename": "/env/site-packages/torch/distributed/distributed_c10d.py",
    "line": 9,
}


class Job:
    def __init__(self, size, backend="nccl", ring=2000, start=NOW):
        self.ranks, self.backend, self.ring, self.now = list(range(size)), backend, ring, start
        self.groups = {"0": self.ranks}
        self.entries = [[] for _ in self.ranks]
        self.collectives, self.messages = Counter(), Counter()

    def group(self, members):
        name = str(len(self.groups))
        self.groups[name] = list(members)
        return name

    def _record(self, rank, group, name, is_p2p, state, sizes, outputs=None, dtype="Float", line=10, **more):
        """A `state` of "failed" is that of a call which the watchdog has given up."""
        is_over = state in ("completed", "failed")
        has_states = self.backend != "gloo" and state != "failed"
        self.entries[rank].append(
            {
                "frames": [
                    LIBRARY_FRAME,
                    {"name": "step", "filename": "/job/" + more.get("file", "train.py"), "line": line},
                ],
                "record_id": len(self.entries[rank]),
                "pg_id": int(group),
                "process_group": (group, "default_pg" if group == "0" else "undefined"),
                "collective_seq_id": self.collectives[rank, group],
                "p2p_seq_id": self.messages[rank, group],
                "op_id": len(self.entries[rank]) + 1,
                "profiling_name": f"{self.backend}:{name}",
                "time_created_ns": self.now + more.get("late", 0),
                "input_sizes": sizes,
                "input_dtypes": [dtype] * len(sizes),
                "output_sizes": sizes if outputs is None else outputs,
                "output_dtypes": [dtype] * len(sizes if outputs is None else outputs),
                "state": state if has_states else "scheduled",
                "time_discovered_started_ns": None,
                "time_discovered_completed_ns": self.now + 1000 if has_states and is_over else None,
                "retired": is_over,
                "timeout_ms": 600000,
                "is_p2p": is_p2p,
            }
        )

    def call(self, ranks, name="all_reduce", group="0", state="completed", sizes=([1024],), **more):
        self.now += 10**6
        for rank in ranks:
            self.collectives[rank, group] += 1
            self._record(rank, group, name, False, state, list(sizes), **more)

    def batch(self, ranks, sizes, group="0", state="completed"):
        """An all-gather of uneven sizes: a broadcast for each, and then the entry that has their state."""
        for rank in ranks:
            self.collectives[rank, group] += 1
            for size in sizes:
                self._record(rank, group, "_broadcast_oop", False, "scheduled", [[size]])
            self._record(rank, group, "ALLGATHER_coalesced", False, state, [])

    def exchange(self, rank, *messages, group="0", state="completed", size=64, **more):
        """Each message is "send" or "recv", and a rank. Several make a batch."""
        self.now += 10**6
        self.messages[rank, group] += 1
        position = self.groups[group].index
        for verb, peer in messages:
            name = f"{verb} {position(rank)}{'->' if verb == 'send' else '<-'}{position(peer)}"
            self._record(rank, group, name, True, state if len(messages) == 1 else "scheduled", [[size]], **more)
        if len(messages) > 1:
            self._record(rank, group, "coalesced", True, state, [], **more)

    def dump(self, rank):
        own = {name: members for name, members in self.groups.items() if rank in members}
        config = {
            name: {"name": name, "desc": "default_pg" if name == "0" else "undefined", "ranks": str(members)}
            for name, members in own.items()
        }
        status = {}
        for entry in self.entries[rank]:
            figures = status.setdefault(str(entry["pg_id"]), {"last_completed_collective": -1})
            figures["last_enqueued_collective"] = entry["p2p_seq_id" if entry["is_p2p"] else "collective_seq_id"]
            if entry["retired"]:
                figures["last_completed_collective"] = figures["last_enqueued_collective"]
        if self.backend == "gloo":
            config = {"": {"name": "", "desc": "", "ranks": str(self.ranks if len(own) == 1 else [])}}
        return {
            "version": "2.10",
            "pg_config": config,
            "pg_status": status,
            "entries": self.entries[rank][-self.ring :],
        }

    def write(self, folder, pattern="trace_rank_{}", ranks=None):
        folder.mkdir(exist_ok=True)
        for rank in self.ranks if ranks is None else ranks:
            dump = self.dump(rank)
            if pattern.endswith(".json"):
                dump["entries"] = [{key: entry[key] for key in entry if key != "frames"} for entry in dump["entries"]]
            data = json.dumps(dump, sort_keys=True).encode() if pattern.endswith(".json") else pickle.dumps(dump, 2)
            (folder / pattern.format(rank)).write_bytes(data)
