"""Small invented sites, in the formats that real ones come in."""

import json

import pytest

from appliance.domain.assessment import Location
from appliance.domain.places import AddressFile
from appliance.places.gazetteer import Gazetteer

POINTS = """\
Add_Number,AddNum_Suf,St_PreDir,St_Name,St_PosTyp,Inc_Muni,LandmkName,Lat,Long
251,,,ELM,Street,Millbrook,,42.0010,-71.0000
40,,,BIRCH,Lane,Millbrook,,42.0020,-71.0020
14,B,,BIRCH,Lane,Millbrook,,42.0021,-71.0021
15,,,THORNDIKE,Street,Millbrook,,42.0030,-71.0030
50,,,THORNDIKE,Street,Millbrook,,42.0035,-71.0030
114,,,THORNDIKE,Street,Millbrook,Tobin Montessori School,42.0040,-71.0030
10,,,MAIN,Street,Millbrook,,42.0050,-71.0050
12,,,MAIN,Street,Millbrook,,42.0051,-71.0050
10,,,MAIN,Street,Fairview,,42.2000,-71.2000
7,,North,CEDAR,Avenue,Millbrook,,42.0060,-71.0060
9,,South,CEDAR,Avenue,Millbrook,,42.0070,-71.0060
270,,,THIRD,Street,Millbrook,,42.0080,-71.0080
32,,,MT AUBURN,St,Millbrook,,42.0090,-71.0090
5,,,ST JOHNS,Rd,Millbrook,,42.0100,-71.0100
8,,,BROADWAY,,Millbrook,,42.0110,-71.0110
3,,,BROADWAY,Court,Millbrook,,42.0111,-71.0112
21,,,HEWS,Street,Millbrook,,42.0120,-71.0120
21,,,HUGHES,Lane,Millbrook,,42.0130,-71.0130
"""
RUIAN = """\
Kód ADM;Název obce;Název části obce;Název ulice;Typ SO;Číslo domovní;Číslo orientační;\
Znak čísla orientačního;Souřadnice Y;Souřadnice X
1;Lipov;Lipov;Masarykova třída;č.p.;922;8;;546000.00;1121500.00
2;Lipov;Lipov;Horní náměstí;č.p.;367;5;;547000.00;1121500.00
3;Lipov;Lipov;Dolní náměstí;č.p.;20;6;a;547000.00;1121800.00
4;Lipov;Hájek;Boženy Němcové;č.p.;31;4;;547500.00;1121800.00
5;Lipov;Lipov;17. listopadu;č.p.;1192;12;;546500.00;1121700.00
6;Lipov;Lipov;Na Letné;č.p.;106;3;;546500.00;1120700.00
7;Lipov;Hájek;;č.ev.;77;;;548000.00;1121000.00
8;Lipov;Lipov;Zedníkova;č.p.;62;21;;546100.00;1120100.00
"""


def block(name, kind, first, last, line):
    properties = {"St_Name": name, "St_PosTyp": kind, "IncMuni_L": "Millbrook"}
    properties |= {"FromAddr_L": first, "ToAddr_L": last, "Parity_L": "O"}
    properties |= {"FromAddr_R": 0, "ToAddr_R": 0, "Parity_R": "Z"}
    geometry = {"type": "LineString", "coordinates": line}
    return {"type": "Feature", "properties": properties, "geometry": geometry}


LINES = [
    block("Alder", "Road", 1, 99, [[-71.02, 42.02], [-71.02, 42.03]]),
    block("9th", "Street", 1, 9, [[-71.02, 42.03], [-71.01, 42.03]]),
    block("Elm", "St", 201, 299, [[-71.0, 42.0], [-71.0, 42.002]]),
]


class Site:
    def __init__(self, folder, files, **settings):
        folder.mkdir(exist_ok=True)
        for name, content in files.items():
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        sources = [AddressFile(path=folder / name, **settings) for name in files]
        self.gazetteer = Gazetteer(sources, folder / "index", ["en", "cs"])
        self.report = self.gazetteer.report[0]

    def __call__(self, language="en", mentioned=(), near=None, **parts):
        location = Location(value=" ".join(parts.values()), status="heard", parts=parts)
        return self.gazetteer.resolve(location, language=language, mentioned=mentioned, near=near)


@pytest.fixture
def site(tmp_path):
    return lambda files, **settings: Site(tmp_path, files, **settings)


@pytest.fixture(scope="session")
def county(tmp_path_factory):
    lines = json.dumps({"type": "FeatureCollection", "features": LINES})
    return Site(tmp_path_factory.mktemp("county"), {"points.csv": POINTS, "lines.geojson": lines})


@pytest.fixture(scope="session")
def ruian():
    return RUIAN


@pytest.fixture(scope="session")
def lipov(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("lipov"), {"ruian.csv": RUIAN.encode("cp1250")})
