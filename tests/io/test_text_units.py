"""The units that a table of bodies states. Constants are the IAU's and CODATA's."""

import re

import numpy as np
import pytest
from batch import misreadings, read_tables

from harness import succeed

ROW = "2 3 4 5 6 7 8\n"
NUMBERS = [[2, 3, 4, 5, 6, 7, 8]]
NAMES = ["m", "x", "y", "z", "vx", "vy", "vz"]
G_CLUSTER = 4.300917e-3
KM_S_IN_AU_YEAR = 4.740470464


def spread(mass, length, velocity):
    return [mass, *[length] * 3, *[velocity] * 3]


def table(*units, form="{}[{}]", between=" "):
    names = [form.format(*pair) for pair in zip(NAMES, spread(*units), strict=True)]
    return between.join(names) + "\n" + ROW.replace(" ", between)


def lines(form, units):
    pairs = zip(NAMES, units, strict=True)
    return "".join(form.format(i=i + 1, name=n, unit=u) for i, (n, u) in enumerate(pairs))


def test_units_count_wherever_and_however_a_header_states_them(tmp_path):
    astropy, header = spread("solMass", "pc", "km / s"), " ".join(NAMES) + "\n"
    ecsv = "# %ECSV 1.0\n# ---\n# datatype:\n{}# meta:\n#   unit: kg\n" + header + ROW
    tables = [
        table("Msun", "pc", "km/s"),
        table("M☉", "pc", "km s⁻¹", form="{} ({})"),
        table(r"$M_\odot$", "parsec", r"km\,s$^{-1}$", form="{} [{}]", between="\t"),
        table("solar masses", "pc", "km per s", form="{} in {}", between=";"),
        table("msun", "pc", "kms", form="{}_{}"),
        table("M_sun", "pc", "km_s", form="{}_{}_", between=","),  # MATLAB's names
        table("Msun", "pc", "km.s", form="{}..{}.", between=","),  # and R's
        table("Msol", "pc", "(km/s)", form="{}/{}"),
        f"m[Msun] x[pc] y z vx[km/s] vy vz\n{ROW}",
        f"{header}{' '.join(spread('Msun', 'pc', 'km s-1'))}\n{ROW}",
        f"# {header}# {' '.join(spread('[Msun]', '[pc]', '[km/s]'))}\n{ROW}",
        f"name {header} {' '.join(astropy)}\n---- ---\nSun {ROW}",
        f"|{'|'.join(NAMES)}|\n|{'double|' * 7}\n|{'|'.join(astropy)}|\n{ROW}",  # IPAC
        f"|{'|'.join(NAMES)}|\n|{' double|' * 7}\n|{'|'.join(astropy)}|\n|{' null|' * 7}\n{ROW}",
        f"# {', '.join(NAMES)} (Msun, pc, km/s)\n{ROW}",
        (table("Msun", "kpc", "km/s"), "--columns=m,x[pc],y,z,vx,vy,vz"),
        (table("Msun", "leagues", "km/s"), "--columns=m,x[pc],y,z,vx,vy,vz"),
        lines("# {i} {name} of the star [{unit}]\n", astropy) + ROW,
        ecsv.format(lines("# - {{name: {name}, unit: {unit}, datatype: float64}}\n", astropy)),
        ecsv.format(lines("# - name: {name}\n#   unit: {unit}\n#   datatype: float64\n", astropy)),
        (ROW, "--columns=m[Msun],x[pc],y,z,vx[km/s],vy,vz"),
        (f"a_Msun b[pc] c d e[km/s] f g\n{ROW}", "--columns=m,x,y,z,vx,vy,vz"),
        (table("Msun", "leagues", "km/s"), "--columns=m,x[pc],y[pc],z[pc],vx,vy,vz"),
    ]
    for text, found in zip(tables, read_tables(tmp_path, tables), strict=True):
        assert found == ("", NUMBERS, "cluster", G_CLUSTER), text


def test_the_numbers_stay_and_g_follows_from_their_units(tmp_path):
    cases = {
        table("1e10 Msun", "kpc", "km/s"): ("gadget", 43007.1),
        table("10^10 M_sun/h", "h^-1 Mpc", "km/s"): ("gadget-mpc", 43.0071),
        table("Msun", "AU", "AU/yr"): ("solar", 39.476926),
        table("kg", "m", "m/s"): ("si", 6.6743e-11),
        table("Msun", "kpc", "km/s"): ("nbody", G_CLUSTER / 1000),
        table("Msun", "au", "au/d"): ("nbody", 0.01720209895**2),
        table("Msun", "pc", "pc/Myr"): ("nbody", 4.498502e-3),
        table("g", "cm", "cm/s"): ("nbody", 6.6743e-8),
        table("-", "N-body units", "code"): ("nbody", 1),
        f"# a cluster of 1e4 Msun within 2 pc\n{ROW}": ("nbody", 1),
        f"# G = 1, so a mass of 1 is 1e4 Msun, in pc and km/s\n{ROW}": ("nbody", 1),
        f"# two planets, with G = 39.48\n{ROW}": ("nbody", 39.48),
        f"# G = 39.48 N = 1\n{ROW}": ("nbody", 39.48),
        f"# G: 4.3e-3\n{ROW}": ("nbody", 4.3e-3),
        f"# G = 2\n{ROW}": ("nbody", 2),
        f"# the gravitational constant is 0.5\n{ROW}": ("nbody", 0.5),
        f"{ROW}# G = 39.48\n": ("nbody", 39.48),
        f"# MS stars in the CM frame, from my PC, in N-body units\n{ROW}": ("nbody", 1),
        f"{' '.join(NAMES)} r [pc]\n{ROW[:-1]} 9\n": ("nbody", 1),
        (table("Msun", "pc", "km/s"), "--units=nbody"): ("nbody", 1),
        (table("stone", "league", "knot"), "--units=nbody"): ("nbody", 1),
        (f"# in Msun, pc and km/s\n{ROW}", "--units=cluster"): ("cluster", G_CLUSTER),
    }
    for (text, (units, gravity)), found in zip(
        cases.items(), read_tables(tmp_path, cases), strict=True
    ):
        assert found == ("", NUMBERS, units, pytest.approx(gravity, rel=1e-6, abs=0)), text


def test_mixed_units_and_those_that_the_user_does_not_want_are_converted(tmp_path):
    cases = {
        f"m[Msun] x[pc] y[pc] z[kpc] vx[km/s] vy[m/s] vz\n{ROW}": [1, 1, 1, 1e3, 1, 1e-3, 1],
        (table("Msun", "pc", "km/s"), "--units=gadget"): spread(1e-10, 1e-3, 1),
        (table("Msun", "au", "km/s"), "--units=solar"): spread(1, 1, 1 / KM_S_IN_AU_YEAR),
        (table("Mjup", "km", "au/d"), "--units=solar"): spread(9.54594e-4, 6.684587e-9, 365.25),
        (f"m x[kpc] y z vx vy vz\n{ROW}", "--units=cluster"): spread(1, 1e3, 1),
    }
    for scales, found in zip(cases.values(), read_tables(tmp_path, cases), strict=True):
        np.testing.assert_allclose(found.rows, np.multiply(NUMBERS, scales), rtol=1e-6)


def test_units_that_cannot_be_honoured_are_refused_by_name(tmp_path):
    mcluster = "#Mass_[Msun] x_[pc] y_[pc] z_[pc] vx_[km/s] vy_[km/s] vz_[km/s]\n"
    cases = {
        table("Msun", "Rvir", "km/s"): "column x: '[Rvir]' is no unit of length",
        (table("Msun", "Rvir", "km/s"), "--units=gadget"): "'[Rvir]' is no unit of length",
        table("Msun", "mpc", "km/s"): "'[mpc]' is no unit of length",
        table("log Msun", "pc", "km/s"): "'[log Msun]' is no unit of mass",
        table("Msun", "pc", "km"): "'[km]' is no unit of velocity",
        table("1e10", "kpc", "km/s"): "'[1e10]' is no unit of mass",
        f"{' '.join(NAMES)}\nstone a b c d e f\n{ROW}": "'stone' is no unit of mass",
        table("Msun", "Mpc/h", "km/s"): "'[Mpc/h]' needs the value of h",
        f"m x[pc] y z vx[km/s] vy vz\n{ROW}": "none of mass; name the units with --columns",
        f"# masses in Msun, positions in kpc\n{ROW}": "speak of physical units",
        f"# G = 1.3e11, in Msun, km and km/s\n{ROW}": "speak of physical units",
        f"# G = 4 pi^2\n{ROW}": "a G that is no plain number; give --units",
        f"# stars brighter than G = 12.5\n{ROW}": "a G that may be a magnitude",
        f"# {' '.join(NAMES)} (log km/s)\n{ROW}": "'(log km/s)' is no unit of velocity",
        f"# positions in kpc\n{ROW}": "--columns='m[UNIT],x[kpc],y,z,vx[UNIT],vy,vz'",
        f"# lengths in AU, time in years\n{ROW}": "--columns='m[UNIT],x[AU],",
        (f"# Msun, pc, km/s\n{ROW}", "--units=gadget"): "another unit of mass than --units gadget",
        (f"# Msun, AU, AU/day\n{ROW}", "--units=solar"): "another unit of velocity",
        (f"# Msun, AU and days\n{ROW}", "--units=solar"): "another unit of velocity",
        (f"# G = 2.959e-4\n{ROW}", "--units=solar"): "state G = 0.0002959, but --units solar",
        mcluster + "0.333333 1 2 3 4 5 6\n" * 3: "give --units nbody or --units cluster",
    }
    assert misreadings(tmp_path, cases) == {}


@pytest.mark.heavy
def test_the_advice_on_units_in_comments_leads_to_their_g(tmp_path):
    comments = {
        "SI units": 6.6743e-11,
        "units = SI": 6.6743e-11,
        "cgs": 6.6743e-8,
        "masses in kilograms, positions in meters, velocities in meters per second": 6.6743e-11,
        "mass in kg, position in m, velocity in km/s": 6.6743e-17,
        "masses in Msun, positions in AU, velocities in AU/day": 0.01720209895**2,
        "astronomical units, solar masses and years": 39.476926,
        "masses in 10^5 Msun, positions in pc, velocities in km/s": 1e5 * G_CLUSTER,
        "Units: 1e10 Msun, 1 kpc, 1 km/s": 43007.1,
        "code units: 2.3e5 Msun, 2 kpc, km/s": G_CLUSTER * 2.3e5 / 2000,
        "converted from N-body units to Msun, pc, km/s": G_CLUSTER,
        "UnitLength_in_cm=100, UnitMass_in_g=1e3, UnitVelocity_in_cm_per_s=100": 6.6743e-11,
    }
    text = f"name x y z vx vy vz m\nSun {ROW[2:-1]} 2\n"
    tables = [f"# {comment}\n{text}" for comment in comments]
    tables += [text + "# Msun, pc, km/s\n", "# a long note\n" * 2000 + "# Msun, pc, km/s\n" + text]
    advice = [
        re.search("--units .*|--columns=.*", found.refusal)[0]
        .replace("units ", "units=")
        .replace("'", "")
        for found in read_tables(tmp_path, tables)
    ]
    found = read_tables(tmp_path, list(zip(tables, advice, strict=True)))
    assert [reading.rows for reading in found] == [NUMBERS] * len(tables)
    right = [*comments.values(), G_CLUSTER, G_CLUSTER]
    assert [reading.gravity for reading in found] == pytest.approx(right, rel=1e-5, abs=0)


def test_a_run_file_repeats_a_run_whose_units_are_no_named_set(run, tmp_path):
    (tmp_path / "pair").write_text(table("Msun", "kpc", "km/s") + "3 3 4 7 0 0 0\n")
    first = run(input=tmp_path / "pair", steps=0)
    assert first.summary["initial"]["potential"] == pytest.approx(-G_CLUSTER * 2 * 3 / 2000)
    succeed("nbody", first.dir / "run.ini", "--dir", tmp_path / "again")
    assert (tmp_path / "again" / "diagnostics.csv").read_bytes() == first.output()[-1]
