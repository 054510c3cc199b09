import struct

import numpy as np
import pytest

from body_files import IDS, MASS, POSITION, VELOCITY, gadget_bytes
from harness import refusal, succeed


def assert_holds_the_bodies(result):
    bodies = result.snapshot(0)
    assert bodies["NumPart_Total"].tolist() == [20, 50, 0, 0, 30, 0]
    assert bodies["Time"] == 1.5
    expected = {"Masses": MASS, "Coordinates": POSITION, "Velocities": VELOCITY, "ParticleIDs": IDS}
    for name, values in expected.items():
        assert (bodies[name] == values).all()
    assert result.stderr.count("20 gas particles are treated as collisionless") == 1


@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(("real", "id"), [("f4", "u8"), ("f8", "u4")])
def test_every_layout_gives_the_same_bodies(run, tmp_path, labelled, order, real, id):
    (tmp_path / "ic").write_bytes(gadget_bytes(order=order, real=real, id=id, labelled=labelled))
    assert_holds_the_bodies(run(input=tmp_path / "ic", steps=0, ranks=3))


def write_set(folder, files, **how):
    """The first file lacks two types and has no mass block; the second has no bodies."""
    for index, chosen in enumerate(
        [np.r_[20:30], np.r_[0:0], np.r_[0:7, 30:75], np.r_[7:20, 75:100]]
    ):
        (folder / f"ic.{index}").write_bytes(gadget_bytes(chosen, files=files, **how))


@pytest.mark.parametrize(("name", "files", "ranks"), [("ic", 4, 1), ("ic.0", 4, 5), ("ic", 0, 2)])
def test_a_set_is_read_by_its_stem_or_its_first_file(run, tmp_path, name, files, ranks):
    write_set(tmp_path, files)
    assert_holds_the_bodies(run(input=tmp_path / name, steps=0, ranks=ranks))


def test_part_of_a_set_is_refused(tmp_path):
    write_set(tmp_path, files=4)
    assert "is one of a set of 4 files" in refusal("inspect", tmp_path / "ic.2")
    (tmp_path / "ic.3").unlink()
    assert "ic.3: cannot read: No such file" in refusal("inspect", tmp_path / "ic", ranks=3)


@pytest.mark.parametrize("lost", [[2], [1, 2]])
def test_a_gap_in_a_set_that_states_no_number_of_files_is_refused(tmp_path, lost):
    write_set(tmp_path, files=0)
    for index in lost:
        (tmp_path / f"ic.{index}").unlink()
    assert f"ic.{lost[0]}: cannot read: No such" in refusal("inspect", tmp_path / "ic", ranks=3)


@pytest.mark.parametrize("types", [[], ["--types=1"]])
def test_true_totals_show_that_such_a_set_lacks_its_last_file(tmp_path, types):
    write_set(tmp_path, files=0, totals=[20, 50, 0, 0, 30, 0])
    succeed("inspect", tmp_path / "ic", *types, ranks=3)
    (tmp_path / "ic.3").unlink()
    error = refusal("inspect", tmp_path / "ic", *types, ranks=3)
    assert "ic.3: is missing: the set has 62 of the 100 bodies" in error


def test_other_files_with_its_stem_are_no_part_of_a_set(run, tmp_path):
    write_set(tmp_path, files=0)
    for name in ("ic.9.gz", "ic.007", "ic.20270104", "ics.5"):
        (tmp_path / name).touch()
    assert_holds_the_bodies(run(input=tmp_path / "ic", steps=0))


@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize("kept", [10, 264, 280, 1000, 1472, 2900, -90, -1])
def test_a_truncated_file_is_refused(tmp_path, labelled, kept):
    (tmp_path / "ic").write_bytes(gadget_bytes(labelled=labelled)[:kept])
    assert "ic: is truncated" in refusal("inspect", tmp_path / "ic")


@pytest.mark.parametrize(
    ("offset", "value", "message"),
    [
        (8, struct.pack("<I", 51), "the header's counts call for"),
        (1468, struct.pack("<I", 7), "byte 264: the record of its positions is damaged"),
        (268 + 12 * 41, struct.pack("<f", np.nan), "body 42: x is NaN"),
        (36, struct.pack("<d", -1), "body 21: the mass is negative"),
    ],
)
def test_damage_is_named(tmp_path, offset, value, message):
    data = bytearray(gadget_bytes())
    data[offset : offset + len(value)] = value
    (tmp_path / "ic").write_bytes(data)
    assert message in refusal("inspect", tmp_path / "ic", ranks=3)


def test_the_header_of_gadget_4_is_refused_by_name(tmp_path):
    marker = struct.pack("<I", 192)
    (tmp_path / "ic").write_bytes(marker + bytes(192) + marker + bytes(500))
    assert "GADGET-4" in refusal("inspect", tmp_path / "ic")


@pytest.mark.parametrize(("order", "real", "id"), [("<", "f4", "u8"), (">", "f8", "u4")])
def test_gizmos_further_ids_are_not_taken_for_masses(run, tmp_path, order, real, id):
    (tmp_path / "ic").write_bytes(gadget_bytes(order=order, real=real, id=id, gizmo=True))
    assert_holds_the_bodies(run(input=tmp_path / "ic", steps=0))


def test_initial_conditions_that_gadget_must_finish_are_refused(tmp_path):
    data = bytearray(gadget_bytes())
    struct.pack_into("<d", data, 4 + 80, 99)
    struct.pack_into("<if", data, 4 + 200, 2, 0.3)
    (tmp_path / "ic").write_bytes(data)
    assert "only GADGET can finish" in refusal("inspect", tmp_path / "ic")
