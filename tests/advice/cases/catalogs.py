"""Mistakes in using and extending catalogs."""

import hashlib

from advice.actions import put
from advice.files import FILES
from advice.following import Case, Cure

PETS_CHECKSUM = hashlib.sha256(FILES["pets.txt"].encode()).hexdigest()
# Tests run offline, so this address is never contacted.
ADDRESS = "https://example.invalid/pets.txt"
REMOTE = {
    "catalog.yaml": f"remote: {{kind: corpus, address: '{ADDRESS}', sha256: '{PETS_CHECKSUM}'}}",
    "downloads/saved.txt": FILES["pets.txt"],
    "elsewhere/birds.txt": FILES["birds.txt"],
}
CATALOG = put("catalog.yaml")
READ_REMOTE = "ingest remote && frequency cat"
SHARED = (
    "ingest pets.txt && count pets && catalog publish pets site && "
    "catalog add shared site/pets.zarr --kind store"
)

CASES = [
    Case(
        [CATALOG, "ingest remote"],
        "… Try again when it can be had, or put the file in a folder and run: "
        "«corpusstore catalog fetch remote --from» FOLDER",
        Cure(f"{{0}} downloads && {READ_REMOTE}", frequency=[6]),
        files=REMOTE,
    ),
    Case(
        [CATALOG, "catalog fetch"],
        "Name the entries to fetch, or give «--from» a folder to search.",
        Cure(f"!! {{0}} downloads && {READ_REMOTE}", frequency=[6]),
        files=REMOTE,
    ),
    Case(
        [CATALOG, "catalog fetch remote --from downloads/saved.txt"],
        "… is not a folder; give «--from» the folder that holds the files.",
        Cure(f"catalog fetch remote {{0}} downloads && {READ_REMOTE}", frequency=[6]),
        files=REMOTE,
    ),
    Case(
        [CATALOG, "catalog fetch remote --from elsewhere"],
        "elsewhere does not hold remote, whole and unchanged; for the address, see: "
        "«corpusstore catalog list remote»",
        Cure("{0}", address=[ADDRESS]),
        files=REMOTE,
    ),
    Case(
        [CATALOG, "catalog fetch remot"],
        "No catalog has the name remot; see: «corpusstore catalog list»",
        Cure("{0}", like=[CATALOG, "catalog list"]),
        files=REMOTE,
    ),
    Case(
        "ingest 'lab.yaml#pest'",
        "lab.yaml has no entry pest; see: «corpusstore catalog list --catalog lab.yaml»",
        Cure("{0} pets", kind=["corpus"], status=["here"]),
        files={"lab.yaml": "pets: {kind: corpus, address: pets.txt}"},
    ),
    Case(
        f"{SHARED} && catalog fetch shared",
        "shared is a store that is read where it lies; use «--store shared», or for a copy run: "
        "«corpusstore copy shared shared.zarr»",
        Cure("contexts cat {0}", count=[6, 6]),
        Cure("{1} && contexts cat --store shared.zarr", count=[6, 6]),
    ),
    Case(
        f"{SHARED} && ingest shared",
        "shared is a store entry of the catalog; give «--store shared».",
        Cure("contexts cat {0}", count=[6, 6]),
    ),
    Case(
        "catalog add mine pets.txt --kind text",
        "«--kind» must be one of «corpus», …, not 'text'.",
        Cure("catalog add mine pets.txt {0} {1} && ingest mine && frequency cat", frequency=[6]),
    ),
    Case(
        "catalog add mine pets.txt --kind corpus && catalog add mine birds.txt --kind corpus",
        "catalog.yaml already has mine; choose another name, or add «--replace».",
        Cure("!! {0} && ingest mine && frequency the", frequency=[7]),
    ),
    Case(
        "catalog add mine old.txt --kind corpus --reader cp1252",
        "Give «--reader» as KEY=VALUE, such as «encoding=cp1252».",
        Cure(
            "catalog add mine old.txt --kind corpus {0} {1} && ingest mine && frequency café",
            frequency=[1],
        ),
        files={"old.txt": "café noir\n".encode("cp1252")},
    ),
    Case(
        "catalog add one pets.txt --kind corpus --reader tokens=letters && "
        "catalog add two birds.txt --kind corpus --reader tokens=words && ingest one two",
        "The catalog entries differ in --tokens; ingest them one at a time.",
        Cure("ingest one && ingest two && frequency the", frequency=[11, 7]),
    ),
]
