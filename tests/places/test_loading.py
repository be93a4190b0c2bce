import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import ValidationError

from appliance.domain.errors import CallboxError
from appliance.domain.places import AddressFile
from appliance.places.gazetteer import Gazetteer

POINT = {"type": "Point", "coordinates": [-71.5, 42.25]}
FEATURE = {"type": "Feature", "properties": {"number": 12, "street": "Oak St"}, "geometry": POINT}
CLEAN = "number,street,lat,lon\n12,Oak St,42.25,-71.5\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.upper(),
        "House No.;Street;Latitude;Longitude\n12;Oak St;42,25;-71,5\n",
        "Streets\nExported today, by us\n\n" + CLEAN.replace("\n", "\n,,,\n"),
        " number , street , lat , lon \n 12.0 , Oak  St , 42.25 , -71.5 \n",
        "number,street name,street type,y,x\n12,Oak,St,42.25,-71.5\n",
        "address,lat,lon\n12 Oak St,42.25,-71.5\n",
        "LON,LAT,NUMBER,STREET,UNIT,CITY,HASH\n-71.5,42.25,12,OAK ST,1,,a\n"
        "-71.5,42.25,12,OAK ST,2,,b\n",
        "ADD_NUMBER,ST_NAME,ST_POSTYP,A3,LAT,LONG\n12,Oak,St,<Null>,42.25,-71.5\n",
        json.dumps({"type": "FeatureCollection", "features": [FEATURE]}, indent=2),
        "\ufeff" + json.dumps(FEATURE) + "\n" + json.dumps(FEATURE),
    ],
)
def test_one_address_however_it_is_saved(site, content):
    loaded = site({"addresses.txt": content})
    place = loaded(num="12", street="Oak Street")
    assert (place.match, place.candidates) == ("exact", ["12 Oak St"])
    assert (place.latitude, place.longitude) == (42.25, -71.5)
    assert loaded.report.skipped == []


@pytest.mark.parametrize("encoding", ["cp1250", "utf-8"])
def test_ruian(site, ruian, encoding):
    place = site({"a.csv": ruian.encode(encoding)})("cs", street="Horní náměstí", num="5")
    assert place.address == "Horní náměstí 367/5, Lipov"
    assert (place.latitude, place.longitude) == pytest.approx((49.594, 17.251), abs=0.003)


@pytest.mark.parametrize("number", ["1,240", "1.240", "1 240", "1240.0"])
def test_numbers_that_a_spreadsheet_formatted(site, number):
    content = (
        f"number;street;from;to;lat;lon\n{number};Oak St;;;42.25° N;71,5 W\n;Elm St;2;{number};;\n"
    )
    loaded = site({"a.csv": content})
    place = loaded(num="1240", street="Oak")
    assert (place.address, place.latitude, place.longitude) == ("1240 Oak St", 42.25, -71.5)
    assert loaded(num="1238", street="Elm").match == "exact"


def test_a_street_type_alone_is_no_street(site):
    loaded = site({"a.csv": "Add_Number,St_Name,St_PosTyp\n1,Oak,Street\n2,,Street\n"})
    assert [fault.line for fault in loaded.report.skipped] == [3]


def test_geonames(site):
    rows = [
        ["1", "Harbour Hotel", "", "The Harbour Inn,港", "1.28", "103.83", "S", "HTL", "SG"],
        ["2", "Kampong Baru", "", "", "1.3", "103.9", "P", "PPL", "SG"],
    ]
    loaded = site({"SG.txt": "".join("\t".join(row + [""] * 10) + "\n" for row in rows)})
    assert (loaded.report.format, loaded.report.counts) == (
        "GeoNames",
        {"landmarks": 1, "towns": 1},
    )
    assert loaded(landmark="the Harbour Inn").value == "Harbour Hotel"
    assert loaded(town="Kampong Baru").latitude == 1.3


def test_a_headerless_master_list_and_its_landmarks(site):
    master = "7,56,1/2,HOWARD,ST,,56-1/2 Howard St,,,1-5,5-2\n8,9,,GRAY,GDNS,E,9 Gray Gdns E,,,,\n"
    landmarks = "poi_id,address_id,Point_of_interest_name\n1,7,Ames Hall\n"
    loaded = site({"landmarks.csv": landmarks, "master.csv": master})
    assert loaded(num="56 1/2", street="Howard").address == "56-1/2 Howard St"
    assert loaded(num="9", street="Gray Gardens East").match == "exact"
    assert loaded(landmark="Ames Hall").address == "Ames Hall, 56-1/2 Howard St"


def test_a_plain_list(site):
    loaded = site({"a.txt": "12 Oak St, Millbrook, MA 02139\n3 Elm Rd, Fairview\n"})
    assert loaded(num="12", street="Oak").address == "12 Oak St, Millbrook"


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("Hs,Weg,E,N\n", {"number": "hs", "street": "Weg", "x": "E", "y": "N"}),
        ("", {"number": 1, "street": 2, "x": 3, "y": 4}),
    ],
)
def test_a_column_map_with_its_own_encoding_system_and_town(site, header, columns):
    content = f"{header}12,Mühlweg,500000,5538631\n".encode("cp1252")
    loaded = site(
        {"a.csv": content}, columns=columns, crs="EPSG:32632", encoding="cp1252", town="Au"
    )
    place = loaded("de", street="Mühlweg", num="12")
    assert place.address == "Mühlweg 12, Au"
    assert (place.latitude, place.longitude) == pytest.approx((50, 9), abs=1e-4)


def test_a_spreadsheet_of_streets_landmarks_and_markers(site):
    content = (
        "Street,From,To,Landmark,Aliases,Milepost\nMemorial Drive,1,99,,,\n"
        ",,,Feed Store,Hank's; the co-op,\nI-80,,,,,212\n"
    )
    loaded = site({"a.csv": content}, aliases={"Mem Drive": "Memorial Dr"})
    assert loaded(num="21", street="Mem Drive").value == "21 Memorial Drive"
    assert loaded(landmark="Hank's").value == "Feed Store"
    marker = loaded(road="Interstate 80 westbound", marker="mile marker 212")
    assert (marker.match, marker.kind) == ("exact", "marker")
    assert "westbound" in marker.value
    assert loaded(road="I-80", marker="mile marker 213").match == "street_only"
    assert loaded(road="I-81", marker="mile marker 212").match == "none"


def test_one_address_in_two_spots_is_ambiguous(site):
    loaded = site({"a.csv": CLEAN + "12,Oak St,42.35,-71.5\n"})
    assert loaded(num="12", street="Oak St").match == "ambiguous"


def test_each_skipped_row_has_its_line_and_reason(site):
    loaded = site(
        {"a.csv": CLEAN + "\n14,,1,1\nmany,Oak St,1,1\n1,Oak, St,1,1\n16,Oak St,north,\n"}
    )
    assert [(fault.line, fault.reason[:14]) for fault in loaded.report.skipped] == [
        (4, "no street or l"),
        (5, "a house number"),
        (6, "more cells tha"),
    ]
    assert [fault.line for fault in loaded.report.warnings] == [7]
    assert loaded.report.counts == {"addresses": 2}
    assert loaded(num="16", street="Oak").latitude is None


@pytest.mark.parametrize(
    ("content", "settings", "cause"),
    [
        ("", {}, "empty"),
        ("number,street\n", {}, "no row holds a place"),
        ("a,b\n1,2\n", {}, r"no column is known .*a, b"),
        (CLEAN, {"columns": {"street": "Road"}}, "no column Road"),
        (CLEAN.encode("utf-16"), {}, "not utf-8 text"),
        ("street\nMühlweg\n".encode("cp1252"), {}, "not utf-8 text"),
        (b"PK\x03\x04", {}, "Excel"),
        ('{"features": [{"properties": {"street": "Oak', {}, "not valid JSON"),
        ('number,street\n1,"Oak St\n2,Elm St\n', {}, "line 2 .* quotation"),
        ("street,x,y\nOak St,760000,2960000\n", {}, "line 2 are not degrees"),
        ("street,x,y\nOak St,760000,2960000\n", {"crs": "EPSG:0"}, "no known coordinate system"),
        (CLEAN, {"aliases": {"The Ave": "Elm Ave"}}, "no street or landmark"),
        (CLEAN, {"language": "xx"}, "no rules for the language"),
    ],
)
def test_a_file_that_cannot_be_understood_names_the_cause(site, tmp_path, content, settings, cause):
    with pytest.raises(CallboxError, match=cause) as error:
        site({"a.csv": content}, **settings)
    assert "\n" not in str(error.value)
    assert [path.name for path in (tmp_path / "index").iterdir()] == ["addresses.lock"]


def test_a_missing_file_and_bad_settings(tmp_path):
    with pytest.raises(CallboxError, match="no such file"):
        Gazetteer([AddressFile.model_validate(str(tmp_path / "a.csv"))], tmp_path, ["en"])
    for settings in ({"encoding": "klingon"}, {"colums": {}}, {"columns": {"stret": "a"}}):
        with pytest.raises(ValidationError):
            AddressFile(path="a.csv", **settings)


def test_the_index_is_built_once_and_again_when_needed(tmp_path):
    (tmp_path / "site").mkdir()
    file = tmp_path / "site" / "a.csv"
    file.write_text(CLEAN)

    def names(_=None):
        return Gazetteer([AddressFile(path=file.parent)], tmp_path, ["en"]).names()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(names, range(2))) == [["Oak Street"]] * 2
    (index,) = tmp_path.glob("*.sqlite")
    built = index.stat().st_mtime_ns
    assert names() == ["Oak Street"]
    assert index.stat().st_mtime_ns == built
    index.write_bytes(index.read_bytes()[:5000])
    assert names() == ["Oak Street"]
    file.write_text(CLEAN.replace("Oak", "Alder"))
    assert names() == ["Alder Street"]
