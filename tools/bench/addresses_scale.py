"""Times a made-up county of a million addresses: python tools/bench/addresses_scale.py FOLDER

The first run writes the file and builds the index. Run it again for the other figures.
"""

import argparse
import csv
import random
import resource
import statistics
import time
from pathlib import Path

TOWNS = 200
HOUSES = 25  # on a street
LOOKUPS = 400
TYPES = ("St", "St", "Ave", "Rd", "Rd", "Ln", "Dr", "Ct", "Pl", "Way")
ENDINGS = ("", "", "", "wood", "field", "ton", "dale", "view", " Hill", " Park", "brook", "ford")


def write(path: Path, addresses: int) -> None:
    from faker.providers.person import en_GB, en_IE, en_US

    chance = random.Random(0)
    names = sorted({name for each in (en_GB, en_IE, en_US) for name in each.Provider.last_names})
    towns = [f"{name}ville" for name in chance.sample(names, TOWNS)]
    # Every town has its Main Street, so some names stand for hundreds of streets.
    streets = {(town, f"{name} St") for town in towns for name in ("Main", "Oak", "Church", "1st")}
    while len(streets) < addresses // HOUSES:
        name = f"{chance.choice(names)}{chance.choice(ENDINGS)} {chance.choice(TYPES)}"
        streets.add((chance.choice(towns), name))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["LON", "LAT", "NUMBER", "STREET", "UNIT", "CITY", "HASH"])
        for town, street in sorted(streets):
            longitude, latitude = chance.uniform(-72, -71), chance.uniform(42, 43)
            for number in chance.sample(range(1, chance.choice([40, 200, 2000])), HOUSES):
                writer.writerow(
                    [
                        f"{longitude + number / 1e5:.6f}",
                        f"{latitude:.6f}",
                        number,
                        street,
                        "",
                        town,
                        "",
                    ]
                )


def questions(path: Path) -> list[tuple[dict[str, str], str]]:
    """Half are misspelled, half name the town, and a tenth have a number that is not there."""
    chance = random.Random(1)
    asked = []
    with path.open("rb") as file:
        for _ in range(LOOKUPS):
            file.seek(chance.randrange(path.stat().st_size - 200))
            file.readline()
            _, _, number, street, _, town, _ = next(csv.reader([file.readline().decode()]))
            parts = {"num": number if chance.random() < 0.9 else "9999", "street": street}
            if chance.random() < 0.5:
                parts["street"] = street[:2] + chance.choice("aeinr") + street[3:]
            if chance.random() < 0.5:
                parts["town"] = town
            asked.append((parts, f"{number} {street}, {town}"))
    return asked


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the file and its index are kept")
    parser.add_argument("--addresses", type=int, default=1_000_000)
    options = parser.parse_args()
    path = options.folder / f"county-{options.addresses}.csv"
    if not path.exists():
        options.folder.mkdir(parents=True, exist_ok=True)
        write(path, options.addresses)

    started = time.perf_counter()
    # Imported here so that it counts towards being ready.
    from appliance.domain.assessment import Location
    from appliance.domain.places import AddressFile
    from appliance.places.gazetteer import Gazetteer

    gazetteer = Gazetteer([AddressFile(path=path)], options.folder, ["en"])
    print(gazetteer.report[0])
    print(f"Ready in {time.perf_counter() - started:.2f} s")
    times, right = [], []
    for parts, truth in questions(path):
        location = Location(value=" ".join(parts.values()), parts=parts)
        started = time.perf_counter()
        place = gazetteer.resolve(location, language="en")
        times.append(1000 * (time.perf_counter() - started))
        if parts["num"] != "9999":
            right.append(truth.lower() in [each.lower() for each in place.candidates[:3]])
    slow = statistics.quantiles(times, n=20)[-1]
    print(f"Look-up: mean {statistics.fmean(times):.1f} ms, 95% within {slow:.1f} ms")
    print(f"Right in the top three: {statistics.fmean(right):.1%}")
    started = time.perf_counter()
    print(f"{len(gazetteer.names()):,} names in {time.perf_counter() - started:.2f} s")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
