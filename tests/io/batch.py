"""Reads many small files in one launch, by way of read_tables.c."""

from typing import NamedTuple

import numpy as np

from harness import PROGRAM, succeed


class Reading(NamedTuple):
    """Bodies have the columns m, x, y, z, vx, vy, vz."""

    refusal: str = ""
    rows: list | None = None
    units: str = ""
    gravity: float = 0


def join(lines):
    """One table, from the line of each rank."""
    if lines[0].startswith("refused"):
        assert len(set(lines)) == 1
        return Reading(refusal=lines[0])
    _, units, gravity, columns, *_ = lines[0].split()
    values = [float(word) for line in lines for word in line.split()[4:]]
    return Reading("", np.reshape(values, (-1, int(columns))).tolist(), units, float(gravity))


def read_tables(folder, tables, *common, ranks=(3,)):
    """Each table is its content, or that and its options, of which the first may be a `:dataset`.
    One rank must agree with each number of `ranks`."""
    commands = []
    for index, table in enumerate(tables):
        content, *options = table if isinstance(table, tuple) else [table]
        (folder / f"t{index}").write_bytes(content.encode() if type(content) is str else content)
        commands.append("\t".join([f"t{index}", *options, *common]).replace("\t:", ":", 1))
    (folder / "list").write_text("\n".join(commands))

    def read_on(ranks):
        succeed("list", program=PROGRAM.parent / "tests" / "read_tables", ranks=ranks, cwd=folder)
        texts = [(folder / f"read.{rank}").read_text(errors="replace") for rank in range(ranks)]
        return [join(lines) for lines in zip(*(t.split("\n")[:-1] for t in texts), strict=True)]

    alone = read_on(1)
    assert len(alone) == len(commands)
    for several in ranks:
        assert repr(read_on(several)) == repr(alone)  # as text, NaN equals NaN
    return alone


def misreadings(folder, cases, *common):
    """Of tables that map to their rows, or to words of their refusal: those that fare otherwise."""
    return {
        table: found
        for (table, right), found in zip(
            cases.items(), read_tables(folder, cases, *common), strict=True
        )
        if not (right in found.refusal if isinstance(right, str) else found.rows == right)
    }
