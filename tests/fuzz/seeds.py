"""Sound inputs for each parser of parsers.c. `seeds.py FOLDER` writes them, a folder for each."""

import gzip
import io
import sys
import zipfile
from pathlib import Path

import numpy as np
import scipy.sparse as sparse

from body_files import gadget_bytes, tipsy_bytes
from sparse_files import npz_bytes, petsc_bytes

TABLE = "id,mass,x,y,z,vx,vy,vz\n7,1.5,.25,-1,0,1D-2,+3,0 # one\n9,2,1,1,1,0,0,0.5\n"
SPECTRUM = "# Matter power spectrum P(k) at redshift z=2\n# Omega_m = 0.3, h: 0.7, mnu 0\n"
SPECTRUM += "#  1:k (h/Mpc)  2:P (Mpc/h)^3\n1e-3 400\n0.1 5000.5\n2 20\n"
COLUMNS = {"m": "g"} | dict.fromkeys("xyz", "au") | dict.fromkeys(["vx", "vy", "vz"], "m / s")
BODIES = """Header@NumPart_ThisFile=d 2 3 0 0 0 0
Header@Time=d 0.5
PartType0/Coordinates=f 2 3
PartType0/Velocities=d 2 3
PartType0/Masses=d 2
PartType0/ParticleIDs=u 2
PartType1/Coordinates=d 3 3
PartType1/Velocities=d 3 3
PartType1/Masses=f 3
PartType1/ParticleIDs=i 3
"""
DIALECTS = [
    "Header@MassTable=d 0 2\nHeader@NumFilesPerSnapshot=i 2\nHeader@Redshift=d 1\n"
    "Header@BoxSize=d 9\nHeader@Omega0=d 0.3\nHeader@OmegaLambda=d 0.7\nHeader@HubbleParam=d 0.7",
    "Parameters@ComovingIntegrationOn=i 0\nParameters@UnitLength_in_cm=d 1\n"
    "Parameters@UnitMass_in_g=d 1\nParameters@UnitVelocity_in_cm_per_s=d 1\n"
    "Parameters@GravityConstantInternal=d 1\nConfig@GRAVITY_NOT_PERIODIC=s",
    "Header@Scale-factor=d 0.5\nHeader@BoxSize=d 9 9 9\nCosmology@Cosmological run=i 1\n"
    "Cosmology@Omega_cdm=d 0.3\nCosmology@Omega_lambda=d 0.7\nCosmology@h=d 0.7\n"
    "Units@Unit length in cgs (U_L)=d 3e24\nUnits@Unit mass in cgs (U_M)=d 2e33\n"
    "Units@Unit time in cgs (U_t)=d 3e19\nParameters@InitialConditions:periodic=v 1",
    "Header@Redshift=d 1\nHeader@HubbleParam=d 0.7\nHeader@BoxSize=d 9\nConfig@PERIODIC=s\n"
    "PartType1/Coordinates@to_cgs=d 3e24\nPartType1/Coordinates@h_scaling=d 0\n"
    "Parameters@Hubble=d 70\nParameters@SofteningClassOfPartType1=i 0\n"
    "Parameters@SofteningComovingClass0=d 2\nParameters@SofteningMaxPhysClass0=d 1",
    "Slabwise@FormatVersion=i 3\nSlabwise@Units=s gadget\nSlabwise@G=d 1\nSlabwise@Softening=d 1\n"
    "Slabwise@SofteningOfType=d 1 2 0 0 0 0\nHeader@BoxSize=d 0",
]
PACKED = (
    "a=i 4 3\na@scale_factor=d 0.5\na@add_offset=f 2\na@_FillValue=i 99\na@valid_range=f 0 50\n"
)
PACKED += "a@_Unsigned=s true\na@MATLAB_class=s int32"
CSR = "A/indptr=i 3:0 1 3\nA/indices=u 3:2 1 0\nA/data=f 3\n"
SPARSE_GROUPS = [
    CSR + "A@encoding-type=v csr_matrix\nA@shape=i 2 3\nA/data@scale_factor=d 2",
    CSR + "A@h5sparse_format=s csc\nA@h5sparse_shape=u 3 2\nb=d 3",
    CSR + "A/shape=i 2:4 2",
    "A/jc=u 3:0 1 3\nA/ir=u 3:2 0 1\nA/data=d 3\nA@MATLAB_sparse=u 3",
]
NBODY = "model lcdm|n 8^3|box 5Mpc|softening 1:2kpc,2:3|snapshot-at 1,2.5|wall-limit 1-02:03:04"
NBODY += "|checkpoint-every 1h30m|link-bandwidth 2GB/s|diagnostics-every 5steps|save-forces on"
SETTINGS = [
    NBODY,
    "input a #b'|dt 1e-3|gpu-ids 0,1|types 4,1|box none",
    "a x.h5:/d|b random:3x4|precision single",
]
SETTINGS += ["a poisson:2x3x4|tolerance 1e-9|max-iterations 2k|method gmres"]


def encoded(*texts):
    return [text.encode() for text in texts] + [texts[0].replace("\n", "\r\n").encode("utf-16")]


def npy(array, version):
    out = io.BytesIO()
    np.lib.format.write_array(out, array, version)
    return out.getvalue()


def zip_recipe(archive, method):
    with zipfile.ZipFile(io.BytesIO(archive)) as members:
        names = members.namelist()
        return b"\n".join(f"--{method} {name}\n".encode() + members.read(name) for name in names)


def npz_seeds(matrix):
    blocks = matrix.tobsr((2, 1))
    formats = [matrix, matrix.tocsc(), matrix.tocoo(), blocks, matrix.todia()]
    archives = [npz_bytes(each) for each in [*formats, sparse.coo_array(np.ones(2))]]
    archives += [npz_bytes(blocks, data=np.asfortranarray(blocks.data))]
    recipes = [zip_recipe(archive, "stored") for archive in archives]
    return [*recipes, zip_recipe(archives[0], "deflated"), archives[0], npz_bytes(matrix, False)]


def market(form, *lines):
    return "\n".join([f"%%MatrixMarket {form}", "% a comment", *lines])


def seeds():
    markets = encoded(
        market("matrix coordinate real symmetric", "3 3 3", "1 1 1.5", "3 2 -2e3", "1 2 1"),
        market("matrix array integer skew-symmetric", "3 3", "1", "2", "3"),
        market("vector coordinate pattern general", "4 2", "1", "4"),
    )
    pairs = [[item.split(" ", 1) for item in settings.split("|")] for settings in SETTINGS]
    grid, few = np.arange(6).reshape(2, 3), slice(None, None, 25)
    return {
        "text": encoded(
            TABLE,
            TABLE.replace(",", ";").replace(".", ","),
            'A title\n# m_kg x [kpc] y z vx (km s-1) vy vz name\n1 0 0 0 0 0 0 "a b"\n',
            "name\tm\tx\ty\tz\tvx\tvy\tvz\n\t1e10 Msun/h\tkpc/h\t\t\tkm/s\t\t\n#1" + "\t1" * 7,
            "".join(f"# Column {i + 1}: {name}\n" for i, name in enumerate(COLUMNS)) + "1 " * 7,
            "# %ECSV 1.0\n# datatype:\n"
            + "".join(f"# - {{name: {name}, unit: {unit}}}\n" for name, unit in COLUMNS.items())
            + '"'
            + '" "'.join(COLUMNS)
            + '"\n"1"'
            + " 2" * 7,
            ",0,1,2,3,4,5,6\n0" + ",0.5" * 7,
            "1\t0\t0\t0\t0\t0\t0",
        ),
        "gadget": [
            gadget_bytes(few, files=2),
            gadget_bytes(few, gizmo=True),
            gadget_bytes(few, ">", "f8", "u8", labelled=True, files=0, box=5),
        ],
        "tipsy": [
            tipsy_bytes((np.ones(4), np.eye(4, 3), np.eye(4, 3)), (1, 2, 1), **how)
            for how in [{}, {"order": "<", "padding": b""}]
        ]
        + [tipsy_bytes((np.ones(4), np.eye(4, 3), np.eye(4, 3)), (0, 2, 2), padding=b"\0\0\0\2")],
        "hdf5": [(BODIES + dialect).encode() for dialect in DIALECTS]
        + [b"a/b=f 4 3\nc=i 5", PACKED.encode()],
        "csv": encoded("1,2.5\n-3,4e2\n", ",a,b\nr,1,2\n", 'T\n"1,5";2\n3;4\n;;', "1\n2\n")
        + encoded("0,1,2\n4.0,1.0,0.5\n", '"V1" "V2"\n"1" 3 4\n', "id\ta\n0\t2\n1\t3\n"),
        "market": [*markets, gzip.compress(markets[0], mtime=0)],
        "npy": [
            npy(grid.astype("<f2"), (1, 0)),
            npy(np.asfortranarray(grid, ">i4"), (2, 0)),
            npy(np.ones(3), (3, 0)),
        ],
        "npz": npz_seeds(sparse.csr_matrix(grid)),
        "petsc": [
            petsc_bytes(sparse.csr_matrix(grid), np.ones(2), [1, 0]),
            petsc_bytes(sparse.csr_matrix(grid), integer=">i8", scalar=">f4"),
            petsc_bytes(grid),
            petsc_bytes(np.ones(3)),
        ],
        "sparse-hdf5": [group.encode() for group in SPARSE_GROUPS],
        "power": encoded(SPECTRUM, "P(k);k;modes\n4,5;0,1;1\n3;1;8\n"),
        "words": ["".join(f"--{key}={value}\0" for key, value in each).encode() for each in pairs]
        + [b"--dt\x001.25e-7\x00--n\x002M\x00--model\x00cube\x00poisson:1x2x3"],
        "run-file": encoded(
            *(
                "[run]\n" + "".join(f'{key} = "{value}" # why\n' for key, value in each)
                for each in pairs
            )
        ),
        "series": [b"step,x\n0,1\n2,3\n4,5\n6,7\n"],
    }


def write(folder, parser, inputs):
    (folder / parser).mkdir(parents=True, exist_ok=True)
    paths = [folder / parser / f"seed-{index}" for index in range(len(inputs))]
    for path, data in zip(paths, inputs, strict=True):
        path.write_bytes(data)
    return paths


if __name__ == "__main__":
    for name, sound in seeds().items():
        write(Path(sys.argv[1]), name, sound)
