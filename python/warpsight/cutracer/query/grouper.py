"""Records by the value of one field, in one pass."""

from collections import Counter, deque
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from ..types import TraceRecord

Groups = dict[Any, list[TraceRecord]]


def _key(value: object) -> Hashable:
    if isinstance(value, list):
        return tuple(map(_key, value))
    if isinstance(value, dict):
        return tuple((name, _key(value[name])) for name in sorted(value))
    return value


class StreamingGrouper:
    """Answers one question, since that uses the records up. A list, such as `cta`, becomes a tuple as a key."""

    def __init__(self, records: Iterable[TraceRecord], group_field: str) -> None:
        self._records: Iterable[TraceRecord] | None = records
        self._field = group_field

    def _take(self) -> Iterator[tuple[Hashable, TraceRecord]]:
        records, self._records = self._records, None
        if records is None:
            raise RuntimeError("StreamingGrouper records have already been consumed. Create a new grouper.")
        return ((_key(record.get(self._field)), record) for record in records)

    def _last(self, most: int | None) -> Groups:
        groups: dict[Hashable, deque[TraceRecord]] = {}
        keyed = self._take()
        for key, record in () if most is not None and most <= 0 else keyed:
            if key not in groups:
                groups[key] = deque(maxlen=most)
            groups[key].append(record)
        return {key: list(group) for key, group in groups.items()}

    def head_per_group(self, n: int) -> Groups:
        groups: Groups = {}
        keyed = self._take()
        for key, record in keyed if n > 0 else ():
            if len(group := groups.setdefault(key, [])) < n:
                group.append(record)
        return groups

    def tail_per_group(self, n: int) -> Groups:
        return self._last(n)

    def all_per_group(self) -> Groups:
        return self._last(None)

    def count_per_group(self) -> dict[Any, int]:
        return dict(Counter(key for key, _ in self._take()))
