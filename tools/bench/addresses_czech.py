"""Scores matching on inflected and misspelled Olomouc addresses, as text.

python tools/bench/addresses_czech.py DATA/addresses/olomouc-ruian.csv [--analyze]

The matcher gets each address already tagged. With --analyze, `callbox analyze` gets a sentence.
"""

import argparse
import csv
import random
import re
import tempfile
import unicodedata
import zlib
from dataclasses import dataclass
from pathlib import Path

from addresses_scoring import Found, analyze, report

from appliance.domain.assessment import Location
from appliance.domain.places import AddressFile
from appliance.places.gazetteer import Gazetteer

SIZES = {"listed": 600, "absent number": 100, "absent street": 100}
IN_FULL = {
    "nám.": "náměstí", "tř.": "třída", "nábř.": "nábřeží", "kpt.": "kapitána", "gen.": "generála",
    "pplk.": "podplukovníka", "Dr.": "doktorky", "Sv.": "svatého", "1.": "prvního", "8.": "osmého",
    "17.": "sedmnáctého", "28.": "dvacátého osmého",
}  # fmt: skip
# Written apart from the product's rules: from the name to what is said after "na" and after "do".
CASES = {
    "na": [
        ("ova$", "ově"),
        ("ina$", "ině"),
        ("ovo$", "ově"),
        ("á$", "é"),
        ("řída$", "řídě"),
        ("cesta$", "cestě"),
    ],
    "do": [
        ("ova$", "ovy"),
        ("ina$", "iny"),
        ("ovo$", "ova"),
        ("á$", "é"),
        ("řída$", "řídy"),
        ("cesta$", "cesty"),
    ],
}
SLIPS = (
    ("y", "i"), ("i", "y"), ("í", "ý"), ("s", "z"), ("z", "s"), ("w", "v"), ("d", "t"), ("t", "d"),
    ("b", "p"), ("m", "n"), ("n", "m"), ("ř", "ž"), ("ch", "h"), ("h", "ch"), ("ě", "je"),
    ("sch", "š"), ("ei", "aj"), ("ll", "l"), ("v", "f"), ("k", "g"), ("l", "r"), ("e", "a"),
)  # fmt: skip
CARRIERS = {
    "na": ("Jsme na {}, manžel nedýchá.", "Hoří byt na {}.", "Bydlím na {} a cítím plyn."),
    "do": ("Pošlete sanitku do {}.", "Přijeďte prosím do {}, někdo se sem vloupal."),
    "": ("Adresa je {}.", "{}, rychle prosím."),
}
ELSEWHERE = """Vinohradská Kounicova Údolní Cejl Křenová Bělehradská Korunní Štefánikova Nádražní
Spálená Ječná Vodičkova Opatovická Jugoslávská Chorvatská Mendlova Tábor Kotlářská Drobného
Botanická Lipová Březová Příkop Sokolovského Zborovská Plzeňská Evropská Budějovická Chodovská
Křesomyslova Koněvova Seifertova Bubenská Letenská Nuselská Hlinky Grohova Gajdošova
Merhautova Provazníkova"""


@dataclass(frozen=True)
class Case:
    truth: str
    street: str
    number: str
    said: str
    sentence: str

    def is_right(self, address: str | None) -> bool:
        street = re.escape(self.street)
        if not address:
            return False
        written = " ".join(IN_FULL.get(word, word) for word in self.street.split())
        pattern = rf"({street}|{re.escape(written)}) (\d+/)?{self.number}(,|$)"
        return bool(re.match(pattern, address, re.IGNORECASE))


def inflect(street: str, case: str) -> str:
    words = street.split()
    is_phrase = words[0] in ("Na", "U", "V", "Ve", "K", "Ke", "Za", "Pod", "Pode", "Nad", "Před")
    if not case or is_phrase or (words[1:] and not re.search("[áí] |ovo |řída", f"{street} ")):
        return street  # named after someone, and so already in the genitive
    for ending, inflected in CASES[case]:
        words = [re.sub(ending, inflected, word) for word in words]
    if words[1:] and words[1] in ("náměstí", "nábřeží"):
        words[0] = re.sub("í$", "ím" if case == "na" else "ího", words[0])
        words[0] = re.sub("é$", "ém" if case == "na" else "ého", words[0])
    return " ".join(words)


def misspell(text: str, chance: random.Random) -> str:
    style = chance.random()
    slips = [(m.start(), m.end(), to) for was, to in SLIPS for m in re.finditer(was, text)]
    if style < 0.5 and slips:
        start, end, to = chance.choice(slips)
        text = text[:start] + to + text[end:]
    elif style < 0.7:  # a letter dropped, or two swapped
        at = chance.randrange(1, len(text) - 1)
        text = text[:at] + chance.choice([text[at + 1], text[at + 1] + text[at]]) + text[at + 2 :]
    if chance.random() < 0.4:
        text = unicodedata.normalize("NFD", text).encode("ascii", "ignore").decode()
    return text


def choose_cases(path: Path, half: str) -> list[Case]:
    with path.open(encoding="cp1250", newline="") as file:
        rows = [row for row in list(csv.reader(file, delimiter=";"))[1:] if row[10]]
    taken = {(row[10], number) for row in rows for number in (row[12], row[13])}

    def is_ours(name: str) -> bool:
        return (zlib.crc32(name.encode()) % 3 == 0) == (half == "tune")

    pool = sorted({(row[10], row[13] + row[14]) for row in rows if row[13] and is_ours(row[10])})
    foreign = [n for n in ELSEWHERE.split() if is_ours(n) and all(n != row[10] for row in rows)]
    chance = random.Random(half)
    cases = []
    for truth, size in SIZES.items():
        for street, number in chance.sample(pool, size):
            while truth == "absent number" and (
                not number.isdecimal() or (street, number) in taken
            ):
                number = str(chance.randint(1, 250))
            street = chance.choice(foreign) if truth == "absent street" else street
            case = chance.choice(["na", "na", "do", ""])
            spoken = " ".join(IN_FULL.get(word, word) for word in street.split())
            said = misspell(inflect(spoken, case), chance)
            sentence = chance.choice(CARRIERS[case]).format(f"{said} {number}")
            cases.append(Case(truth, street, number, said, sentence))
    return cases


def resolve(cases: list[Case], path: Path, folder: Path) -> tuple[list[Found], list[Found]]:
    gazetteer = Gazetteer([AddressFile(path=path)], folder, ["cs"])
    heard = [
        Location(
            value=f"{case.said} {case.number}", parts={"street": case.said, "num": case.number}
        )
        for case in cases
    ]
    return [dict(each) for each in heard], [
        dict(gazetteer.resolve(h, language="cs")) for h in heard
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("addresses", type=Path, help="Olomouc's RÚIAN file")
    parser.add_argument("--half", choices=("tune", "test"), default="test")
    parser.add_argument("--analyze", action="store_true", help="through the tagger")
    options = parser.parse_args()
    cases = choose_cases(options.addresses, options.half)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.analyze:
            files = [folder / f"{at}.txt" for at in range(len(cases))]
            for file, case in zip(files, cases, strict=True):
                file.write_text(f"caller: {case.sentence}\n", "utf-8")
            matched = analyze(files, options.addresses, folder / "matched.jsonl")
            bare = [{"value": found["heard"]} for found in matched]  # text is not biased
        else:
            bare, matched = resolve(cases, options.addresses, folder)
    report([(case.truth, case.is_right) for case in cases], bare, matched)


if __name__ == "__main__":
    main()
