"""Figures stay as each release gave them. A line of the fixtures changes only to correct a wrong result."""

import json
from collections import defaultdict

import pytest
from conftest import PROGRAM
from released import ANSWERS, answer

PINNED = defaultdict(list)
for release in sorted(ANSWERS.glob("*.jsonl")):
    for question, *table in map(json.loads, release.read_text().splitlines()):
        PINNED[question].append(table)


@pytest.mark.parametrize("question", PINNED)
def test_the_released_answer(question):
    tables = answer(PROGRAM, question)
    for name, columns in PINNED[question]:
        assert {column: tables[name][column] for column in columns} == columns, name
