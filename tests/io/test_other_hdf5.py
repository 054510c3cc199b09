"""GADGET's HDF5 layout as other codes write it. The names are theirs; the files are made here."""

import h5py
import numpy as np
import pytest

from harness import inspect, refusal, succeed
from reference import cluster

TYPES = np.repeat([0, 1, 4], [10, 35, 15])
MASS, POSITION, VELOCITY = cluster(60, seed=6)
MASS[TYPES == 1] = 0.125
IDS = np.arange(60, dtype="u8") * 7 + 2**63
KPC, SUN = 3.08567758e21, 1.98841e33


def write(path, groups=None, chosen=slice(None), types=TYPES, names=None, **how):
    """`groups` adds attributes. In `names`, None leaves a dataset out."""
    values = {"Coordinates": POSITION, "Velocities": VELOCITY, "Masses": MASS, "ParticleIDs": IDS}
    values |= how.pop("values", {})
    with h5py.File(path, "w") as file:
        counts = np.bincount(types[chosen], minlength=how.pop("slots", 6))
        file.create_group("Header").attrs.update(NumPart_ThisFile=counts, Time=1.5)
        for kind in np.flatnonzero(counts):
            for name, array in values.items():
                if stored := (names or {}).get(name, name):
                    data = array[chosen][types[chosen] == kind]
                    file.create_dataset(f"PartType{kind}/{stored}", data=data, **how)
        for name, attributes in (groups or {}).items():
            (file[name] if name in file else file.create_group(name)).attrs.update(attributes)
    return path


def assert_bodies(state, ids=IDS, order=slice(None)):
    for name, values in [("Masses", MASS), ("Coordinates", POSITION), ("Velocities", VELOCITY)]:
        np.testing.assert_array_equal(state[name], values[order])
    np.testing.assert_array_equal(state["ParticleIDs"], ids[order])


FORMS = {
    "plain": {},
    "other names": {"names": {"Masses": "Mass", "Velocities": "Velocity"}},
    "compressed": {"compression": "gzip", "shuffle": True, "fletcher32": True},
    "five types": {"slots": 5},
    "seven types": {"slots": 7},
    "big-endian": {"values": {"Coordinates": POSITION.astype(">f8")}},
    "floats and arrays": {
        "groups": {
            "Header": {
                "NumPart_ThisFile": [10.0, 35, 0, 0, 15, 0],
                "NumPart_Total": [9] * 6,
                "NumFilesPerSnapshot": [1.0],
                "Time": [1.5],
                "BoxSize": [0.0] * 3,
            }
        }
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_bodies(run, tmp_path, form):
    path = write(tmp_path / "ic", **FORMS[form])
    found = inspect(path)
    assert (found["format"], found["time"], found["units"]) == ("gadget-hdf5", 1.5, "gadget")
    assert found["types"] == [10, 35, 0, 0, 15, 0]
    assert_bodies(run(input=path, steps=0, ranks=3).snapshot(0))


def test_a_mass_may_be_in_the_table_alone(run, tmp_path):
    path = write(tmp_path / "ic", {"Header": {"MassTable": [0, 0.125, 0, 0, 0, 0]}})
    with h5py.File(path, "r+") as file:
        del file["PartType1/Masses"]
    assert_bodies(run(input=path, steps=0, ranks=2).snapshot(0))


@pytest.mark.parametrize(
    "form",
    [{"names": {"ParticleIDs": None}}, {"values": {"ParticleIDs": np.arange(58, -2, -1, "i4")}}],
    ids=["missing", "negative"],
)
def test_bodies_without_ids_are_numbered(run, tmp_path, form):
    state = run(input=write(tmp_path / "ic", **form), steps=0, ranks=3).snapshot(0)
    assert_bodies(state, ids=np.arange(1, 61))


def test_further_types_join_the_last(run, tmp_path):
    path = write(tmp_path / "ic", types=np.repeat([1, 5, 6, 8], [20, 10, 25, 5]))
    result = run(input=path, steps=0, ranks=5)
    assert "its 30 bodies of types above 5 become type 5" in result.stderr
    assert inspect(result.paths[0])["types"] == [0, 20, 0, 0, 0, 40]
    assert_bodies(result.snapshot(0))


def test_totals_show_that_a_set_with_no_number_of_files_lacks_its_last(tmp_path):
    header = {"Header": {"NumFilesPerSnapshot": 0, "NumPart_Total": [10, 35, 0, 0, 15, 0]}}
    for index, share in enumerate([np.arange(45), np.arange(45, 60)]):
        write(tmp_path / f"snap.{index}.hdf5", header, share)
    assert inspect(tmp_path / "snap")["bodies"] == 60
    (tmp_path / "snap.1.hdf5").unlink()
    assert "snap.1.hdf5: is missing: the set has 45 of the 60" in refusal(
        "inspect", tmp_path / "snap"
    )


@pytest.mark.parametrize("name", ["snap", "snap.0.hdf5"])
def test_a_set_is_read_by_type_and_then_by_file(run, tmp_path, name):
    shares = [np.arange(20, 45), np.arange(0), np.r_[0:20, 45:60]]
    for index, share in enumerate(shares):
        write(tmp_path / f"snap.{index}.hdf5", {"Header": {"NumFilesPerSnapshot": 3}}, share)
    order = np.r_[0:10, 20:45, 10:20, 45:60]
    assert_bodies(run(input=tmp_path / name, steps=0, ranks=3).snapshot(0), order=order)
    assert "is one of a set of 3 files" in refusal("inspect", tmp_path / "snap.2.hdf5")
    (tmp_path / "snap.2.hdf5").unlink()
    assert "snap.2.hdf5: " in refusal("inspect", tmp_path / name, ranks=2)


def test_a_virtual_snapshot_needs_its_sources(run, tmp_path):
    write(tmp_path / "part.hdf5")
    with h5py.File(write(tmp_path / "all.hdf5"), "r+") as file:
        layout = h5py.VirtualLayout((35, 3), "f8")
        layout[:] = h5py.VirtualSource("part.hdf5", "PartType1/Velocities", (35, 3))
        del file["PartType1/Velocities"]
        file.create_virtual_dataset("PartType1/Velocities", layout)
    assert_bodies(run(input=tmp_path / "all.hdf5", steps=0, ranks=2).snapshot(0))
    (tmp_path / "part.hdf5").unlink()
    assert "is virtual, and lacks a source" in refusal("inspect", tmp_path / "all.hdf5")


def gadget_units(length, mass, velocity=1e5):
    return {"UnitLength_in_cm": length, "UnitMass_in_g": mass, "UnitVelocity_in_cm_per_s": velocity}


def swift_units(length, mass):
    values = {"length in cgs (U_L)": length, "mass in cgs (U_M)": mass}
    values["time in cgs (U_t)"] = length / 1e5
    return {f"Unit {name}": [value] for name, value in values.items()}


def cosmic_dialects(a=0.25, h=0.7):
    """Each code's header for a box of 20 Mpc/h, and its factors of length, velocity and mass."""
    epoch = {"Time": a, "Redshift": 1 / a - 1}
    omegas = {"Omega0": 0.3, "OmegaLambda": 0.7, "HubbleParam": h}
    large = gadget_units(1000 * KPC, 1.989e43)
    gizmo = {"ComovingIntegrationOn": 1, "Omega_Matter": 0.3, "Omega_Lambda": 0.7, "HubbleParam": h}
    gizmo |= {"UnitLength_In_CGS": KPC / h, "UnitMass_In_CGS": 1e10 * SUN / h}
    gizmo |= {"UnitVelocity_In_CGS": 1e5}
    swift = {"Cosmological run": [1], "Omega_cdm": [0.25], "Omega_b": [0.05], "Omega_lambda": [0.7]}
    swift_large = swift_units(1000 * KPC, 1e10 * SUN)
    return {
        "GADGET-2": ({"Header": epoch | omegas | {"BoxSize": 2e4}}, 1000, 1, 1),
        "GADGET-3": ({"Header": epoch | omegas | {"BoxSize": 20}, "Units": large}, 1, 1, 1),
        "GADGET-4": (
            {
                "Header": epoch | {"BoxSize": 20},
                "Parameters": omegas | large | {"ComovingIntegrationOn": 1},
            },
            *(1, 1, 1),
        ),
        "GADGET-4 without h": (
            {
                "Header": epoch | {"BoxSize": 20 / h},
                "Parameters": omegas | large | {"HubbleParam": 1, "Hubble": 100 * h},
            },
            *(1 / h, 1, 1 / h),
        ),
        "monofonIC": (
            {
                "Header": epoch | omegas | {"BoxSize": 20},
                "ICs_parameters": {"Code": "MUSIC2 - monofonIC"},
            },
            *(1, 1, 1),
        ),
        "SWIFT's initial conditions": (
            {"Header": epoch | omegas | {"BoxSize": 20 / h}, "Units": swift_large},
            *(1 / h, np.sqrt(a), 1 / h),
        ),
        "GADGET's, under SWIFT's header": (
            {"Header": epoch | omegas | {"BoxSize": 20}, "Units": swift_large},
            *(1, 1, 1),
        ),
        "datasets in physical values": (
            {
                "Header": epoch | omegas | {"BoxSize": 20 * a / h},
                "PartType1/Coordinates": {"to_cgs": 1000 * KPC, "a_scaling": 0, "h_scaling": 0},
                "PartType4/Velocities": {"to_cgs": 1e5, "a_scaling": 0, "h_scaling": 0},
            },
            *(a / h, np.sqrt(a), 1),
        ),
        "AREPO in solar masses": (
            {"Header": epoch | omegas | gadget_units(KPC, 1.989e33, 100) | {"BoxSize": 2e4}},
            *(1000, 1000, 1e10),
        ),
        "GIZMO": ({"Header": {"Time": a, "BoxSize": 2e4} | gizmo}, 1000, 1, 1),
        "SWIFT": (
            {
                "Header": {"Time": [0.002], "Scale-factor": [a], "BoxSize": [20 / h] * 3},
                "Cosmology": swift | {"h": [h]},
                "Units": swift_large,
                "Parameters": {"InitialConditions:periodic": np.bytes_("1")},
            },
            *(1 / h, np.sqrt(a), 1 / h),
        ),
    }


@pytest.mark.parametrize("code", cosmic_dialects())
def test_each_codes_box_gives_the_same_universe(run, tmp_path, code):
    groups, length, velocity, mass = cosmic_dialects()[code]
    position = np.random.default_rng(1).uniform(0, 20, (60, 3))
    each = np.full(60, 0.3 * 27.7536627 * 20**3 / 60)
    values = {"Coordinates": position * length, "Velocities": VELOCITY * velocity}
    path = write(tmp_path / "ic", groups, values=values | {"Masses": each * mass})
    result = run(input=path, steps=0, softening="10kpc", ranks=2)
    assert "contradict" not in result.stderr

    found, state = inspect(result.paths[0]), result.snapshot(0)
    unit = {"gadget": 1000, "gadget-mpc": 1}[found["units"]]
    keys = ["box", "redshift", "omega_m", "omega_lambda", "hubble"]
    assert [found[key] for key in keys] == pytest.approx([20 * unit, 3, 0.3, 0.7, 0.7], rel=1e-6)
    np.testing.assert_allclose(state["Coordinates"], position * unit, rtol=1e-6)
    np.testing.assert_allclose(state["Velocities"], VELOCITY, rtol=1e-12)
    np.testing.assert_allclose(state["Masses"], each, rtol=1e-6)


@pytest.mark.parametrize(
    ("groups", "units", "constant"),
    [
        ({"Header": gadget_units(KPC / 1000, SUN)}, "cluster", 4.3009e-3),
        ({"Parameters": gadget_units(1, 1, 1) | {"GravityConstantInternal": 1}}, "nbody", 1),
        ({"Header": {"Gravitational_Constant_In_Code_Units": 2}}, "gadget", 2),
        ({"Units": gadget_units(100, 1000, 100)}, "si", 6.6743e-11),
        (
            {
                "Header": {"Scale-factor": [1.0], "BoxSize": [500.0] * 3},
                "Cosmology": {"Cosmological run": [0], "h": [0.0]},
                "Parameters": {"InitialConditions:periodic": np.bytes_("0")},
                "PhysicalConstants/InternalUnits": {"newton_G": [43020.0]},
                "Units": swift_units(KPC, 1e10 * SUN),
            },
            *("gadget", 43020),
        ),
        (
            {
                "Header": {"BoxSize": 500, "Omega0": 0.3, "OmegaLambda": 0.7, "Redshift": 2},
                "Parameters": {"ComovingIntegrationOn": 0, "GravityConstantInternal": 0},
                "Config": {"GRAVITY_NOT_PERIODIC": ""},
            },
            *("gadget", 43007.1),
        ),
    ],
    ids=["parsecs", "stated G", "GIZMO", "SI", "SWIFT", "AREPO"],
)
def test_an_isolated_system_keeps_its_numbers(run, tmp_path, groups, units, constant):
    result = run(input=write(tmp_path / "ic", groups), steps=1, dt=1e-9)
    assert_bodies(result.snapshot(0))
    with h5py.File(result.paths[0]) as file:
        assert file["Slabwise"].attrs["G"] == pytest.approx(constant, rel=1e-4)
    found = inspect(result.paths[0])
    assert (found["units"], found["box"], found["time"]) == (units, 0, 1.5)


def test_stated_units_are_converted_to_those_asked_for(run, tmp_path):
    path = write(tmp_path / "ic", {"Header": gadget_units(KPC / 1000, 1.989e33)})
    state = run(input=path, units="gadget", steps=0).snapshot(0)
    np.testing.assert_allclose(state["Coordinates"], POSITION / 1000, rtol=1e-6)
    np.testing.assert_allclose(state["Masses"], MASS / 1e10, rtol=1e-12)
    assert state["Time"] == pytest.approx(1.5e-3)


def classes(word, lengths):
    stated = {f"Softening{word}OfPartType{kind}": int(kind == 1) for kind in range(6)}
    return stated | {f"SofteningComoving{word}{n}": length for n, length in enumerate(lengths)}


SOFTENINGS = {
    "GADGET-3": {"RuntimePars": {"SofteningGas": 2, "SofteningHalo": 3, "SofteningStars": 2}},
    "GADGET-4": {"Parameters": classes("Class", [2, 3])},
    "AREPO": {"Parameters": classes("Type", [2, 3])},
    "GIZMO": {"Header": {"Fixed_ForceSoftening_Keplerian_Kernel_Extent": [5.6, 8.4, 0, 0, 5.6, 0]}},
    "SWIFT": {
        "Parameters": {
            "Gravity:max_physical_DM_softening": np.bytes_("0.003"),
            "Gravity:max_physical_baryon_softening": np.bytes_("2e-3"),
        },
        "InternalCodeUnits": swift_units(1000 * KPC, 1e10 * SUN),
        "Units": swift_units(KPC, 1e10 * SUN),
    },
}


@pytest.mark.parametrize("code", SOFTENINGS)
def test_each_codes_softening_is_read(tmp_path, code):
    found = inspect(write(tmp_path / "ic", SOFTENINGS[code]))
    assert found["softening_of_type"] == pytest.approx([2, 3, 0, 0, 2, 0])


@pytest.mark.parametrize(
    ("groups", "remedy"),
    [
        ({"Header": {"BoxSize": [10, 10, 20]}}, "--box none"),
        ({"Header": {"BoxSize": 10}, "Config": {"PERIODIC": "", "LONG_X_BITS": 1}}, "--box none"),
        ({"Header": {"BoxSize": 50}}, "--box none"),
        ({"Header": {"BoxSize": 50}}, "--box 50"),
        (SOFTENINGS["AREPO"] | {"Config": {"ADAPTIVE_HYDRO_SOFTENING": ""}}, "--softening"),
    ],
)
def test_what_cannot_be_followed_names_the_option_that_settles_it(tmp_path, groups, remedy):
    words = ["nbody", "--input", write(tmp_path / "ic", groups), "--steps=1", "--dry-run"]
    assert remedy in refusal(*words)
    succeed(*words, *f"{remedy} 1".split()[:2])


@pytest.mark.parametrize(("config", "box"), [("PERIODIC", 50), ("VORONOI", 50), ("SELFGRAVITY", 0)])
def test_the_compile_options_say_whether_a_box_is_periodic(run, tmp_path, config, box):
    path = write(tmp_path / "ic", {"Header": {"BoxSize": 50}, "Config": {config: ""}})
    assert run(input=path, steps=0).snapshot(0)["BoxSize"] == box


def test_types_can_leave_out_bodies_that_cannot_be_read(run, tmp_path):
    with h5py.File(write(tmp_path / "ic"), "r+") as file:
        del file["PartType1/Velocities"]
    assert "--types can leave them out" in refusal("inspect", tmp_path / "ic")
    assert_bodies(run(input=tmp_path / "ic", types="0,4", steps=0).snapshot(0), order=TYPES != 1)


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"names": {"Velocities": None}}, "10 bodies of type 0, but no /PartType0/Velocities"),
        ({"names": {"Masses": None}}, "and no mass in its MassTable"),
        ({"values": {"Coordinates": POSITION[:, :2]}}, "does not have the 10 by 3 values"),
        (
            {"values": {"Masses": MASS * np.where(TYPES == 4, np.nan, 1)}},
            "body 46: the mass is NaN",
        ),
        ({"groups": {"Header": {"NumPart_ThisFile": [10, 35.5]}}}, "claims 35.5 bodies of type 1"),
        ({"groups": {"Header": {"Time": "noon"}}}, "Header/Time is not a number"),
        ({"groups": {"Header": {"BoxSize": -1}}}, "is out of range"),
        ({"groups": {"Units": {"UnitLength_in_cm": KPC}}}, "are not all there"),
        ({"groups": {"Header": {"Dimension": 2}}}, "in 2 dimensions"),
        (
            {"groups": {"Units": gadget_units(KPC, SUN), "PartType1/Masses": {"to_cgs": 1.0}}},
            "but its datasets say 1",
        ),
        (
            {"groups": {f"PartType{kind}/Masses": {"to_cgs": kind} for kind in (1, 4)}},
            "other units than an earlier type",
        ),
        ({"compression": "lzf"}, "is compressed with 'lzf'"),
    ],
)
def test_damage_is_named(tmp_path, form, message):
    assert message in refusal("inspect", write(tmp_path / "ic", **form), ranks=2)


def test_values_that_were_never_written_are_not_taken_for_zeros(tmp_path):
    with h5py.File(write(tmp_path / "ic"), "r+") as file:
        del file["PartType4/Velocities"]
        file.create_dataset("PartType4/Velocities", (15, 3), "f8")
    assert "/PartType4/Velocities: its values were never" in refusal("inspect", tmp_path / "ic")
