"""One hundred bodies, in the binary formats of other codes."""

import struct

import numpy as np

from reference import cluster

TYPES = np.repeat([0, 1, 4], [20, 50, 30])
MASS, POSITION, VELOCITY = (a.astype("f4").astype("f8") for a in cluster(100, seed=8))
MASS[TYPES == 1] = 0.125
IDS = np.arange(100) * 3 + 4_000_000_000


def gadget_bytes(chosen=slice(None), order="<", real="f4", id="u4", labelled=False, **how):
    """A file with type 1's mass in the table, junk for totals, and a block of gas energies."""
    files, box = how.get("files", 1), how.get("box", 0)
    generations = (IDS[chosen] % 3).astype(order + id).tobytes() * how.get("gizmo", False)
    types = TYPES[chosen]
    header = struct.pack(
        order + "6I6d2d2i6I2id",
        *np.bincount(types, minlength=6),
        *[0, 0.125, 0, 0, 0, 0],
        *[1.5, 0, 0, 0],
        *how.get("totals", [123456789] * 6),
        *[0, files, box],
    )
    blocks = {
        "HEAD": header.ljust(256, b"\0"),
        "POS ": POSITION[chosen].astype(order + real).tobytes(),
        "VEL ": VELOCITY[chosen].astype(order + real).tobytes(),
        "ID  ": IDS[chosen].astype(order + id).tobytes(),
        "IDch": generations,
        "IDgn": generations,
        "MASS": MASS[chosen][types != 1].astype(order + real).tobytes(),
        "U   ": bytes(4 * (types == 0).sum()),
    }
    names = ["HEAD", "U   ", "MASS", "POS ", "ID  ", "VEL "] if labelled else blocks

    def record(data):
        return struct.pack(order + "I", len(data)) + data + struct.pack(order + "I", len(data))

    def label(name):
        return record(name.encode() + struct.pack(order + "I", len(blocks[name]) + 8)) * labelled

    return b"".join(label(name) + record(blocks[name]) for name in names if blocks[name])


def tipsy_bytes(
    bodies=(MASS, POSITION, VELOCITY), counts=(20, 50, 30), lengths=(0.5, 0.25, 0.125), **how
):
    """Columns that slabwise must pass over hold NaN."""
    order, padding, time = how.get("order", ">"), how.get("padding", b"junk"), how.get("time", 2.5)
    data = struct.pack(order + "d5I", time, sum(counts), 3, *counts) + padding
    families = np.split(np.column_stack(bodies), np.cumsum(counts)[:-1])
    for family, length, (words, at) in zip(
        families, lengths, [(12, 9), (9, 7), (11, 9)], strict=True
    ):
        records = np.full((len(family), words), np.nan)
        records[:, :7], records[:, at] = family, length
        data += records.astype(order + "f4").tobytes()
    return data
