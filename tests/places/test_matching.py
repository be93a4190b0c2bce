import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appliance.domain.assessment import Evidence, Location
from appliance.domain.turns import Turn, Word


@pytest.mark.parametrize(
    ("parts", "match", "value"),
    [
        ({"num": "251", "street": "Elm Street"}, "exact", "251 Elm Street"),
        ({"num": "251", "street": "elm"}, "exact", "251 Elm Street"),
        ({"num": "32", "street": "Mount Auburn Street"}, "exact", "32 Mt Auburn St"),
        ({"num": "5", "street": "Saint John's Road"}, "exact", "5 St Johns Rd"),
        ({"num": "270", "street": "3rd St"}, "exact", "270 Third Street"),
        ({"num": "14 b", "street": "Birch"}, "exact", "14 b Birch Lane"),
        ({"num": "8", "street": "Broad Way"}, "exact", "8 Broadway"),
        ({"street": "at 40 Birch Lane"}, "exact", "40 Birch Lane"),
        ({"street": "Forty Birch Lane"}, "exact", "40 Birch Lane"),
        ({"num": "40", "landmark": "Birch Lane"}, "exact", "40 Birch Lane"),
        ({"num": "40", "town": "Birch Lane"}, "exact", "40 Birch Lane"),
        ({"num": "32", "street": "Mount", "landmark": "Auburn Street"}, "exact", "32 Mt Auburn St"),
        ({"num": "40", "street": "Birch", "unit": "flat 2"}, "exact", "40 Birch Lane, flat 2"),
        ({"street": "9th", "cross": "Alder"}, "exact", "9th Street and Alder Road"),
        ({"street": "Alder and Ninth"}, "exact", "Alder Road and 9th Street"),
        ({"landmark": "the Tobin school"}, "near", "Tobin Montessori School"),
        ({"num": "114", "street": "Thorndyke Street"}, "near", "114 Thorndike Street"),
        ({"num": "114", "street": "Thorn Dike Streat"}, "near", "114 Thorndike Street"),
        ({"num": "40", "street": "Birch Road"}, "near", "40 Birch Lane"),
        ({"num": "7", "street": "Cedar Avenue"}, "near", "7 North Cedar Avenue"),
    ],
)
def test_a_match_takes_the_sites_spelling(county, parts, match, value):
    place = county(**parts)
    assert (place.match, place.value) == (match, f"{value}, Millbrook")
    assert place.heard == " ".join(parts.values())
    assert place.candidates[0] == place.address
    assert place.positions[0].latitude == place.latitude == pytest.approx(42, abs=0.04)


@pytest.mark.parametrize(
    ("parts", "match", "offered"),
    [
        ({"num": "215", "street": "Elm"}, "street_only", "251 Elm Street, Millbrook"),
        ({"num": "14", "street": "Birch Lane"}, "street_only", "14B Birch Lane, Millbrook"),
        ({"num": "3", "street": "Broadway"}, "street_only", "3 Broadway Court, Millbrook"),
        ({"num": "50", "street": "Alder Road"}, "street_only", "Alder Road, Millbrook"),
        ({"street": "Elm", "cross": "Alder"}, "street_only", "Alder Road, Millbrook"),
        (
            {"num": "9", "street": "North Cedar Ave"},
            "street_only",
            "7 North Cedar Avenue, Millbrook",
        ),
        ({"num": "7", "street": "East Cedar Ave"}, "none", "7 North Cedar Avenue, Millbrook"),
        ({"street": "273rd Street"}, "none", "270 Third Street, Millbrook"),
        ({"num": "40", "street": "Old Birch Lane"}, "none", "40 Birch Lane, Millbrook"),
        (
            {"num": "40", "street": "Birch", "town": "Fairview"},
            "ambiguous",
            "40 Birch Lane, Millbrook",
        ),
        (
            {"num": "40", "street": "Birch", "town": "Boston"},
            "ambiguous",
            "40 Birch Lane, Millbrook",
        ),
    ],
)
def test_anything_less_stays_as_heard_and_is_offered(county, parts, match, offered):
    place = county(**parts)
    assert (place.match, place.value) == (match, " ".join(parts.values()))
    assert offered in place.candidates[:3]


def test_a_street_that_is_not_there_is_not_found(county):
    place = county(num="40", street="Wigglesworth Avenue")
    assert (place.match, place.address, place.latitude) == ("none", None, None)


@pytest.mark.parametrize("street", ["19th Street", "90th Street", "5th Street"])
def test_a_numbered_street_is_never_taken_for_another(county, street):
    assert county(num="5", street=street).match == "none"


def test_a_street_of_two_towns_needs_the_town(county):
    assert county(street="Main Street").match == "ambiguous"
    both = county(num="10", street="Main Street")
    assert (both.match, both.latitude) == ("ambiguous", None)
    assert set(both.candidates) == {"10 Main Street, Millbrook", "10 Main Street, Fairview"}
    said = county(num="10", street="Main", town="fairview")
    assert (said.match, said.value, said.latitude) == ("exact", "10 Main Street, Fairview", 42.2)
    assert county(num="10", street="Main", town="Fairvue").match == "near"


def test_a_town_named_elsewhere_only_orders_the_candidates(county):
    place = county(num="10", street="Main Street", mentioned=["Fairview"])
    assert (place.match, place.candidates[0]) == ("ambiguous", "10 Main Street, Fairview")


def test_the_networks_fix_chooses_but_is_not_the_callers_word(county):
    place = county(num="10", street="Main Street", near=(42.21, -71.2))
    assert (place.match, place.value) == ("near", "10 Main Street, Fairview")
    assert county(num="40", street="Birch Lane", near=(42.21, -71.2)).match == "exact"


def test_a_number_in_a_range_is_placed_along_the_street(county):
    place = county(num="75", street="Alder Road")
    assert (place.match, place.kind) == ("exact", "range")
    assert (place.latitude, place.longitude) == pytest.approx((42.0275, -71.02))
    # Elm Street's houses are listed, and 215 is not one of them.
    unlisted = county(num="215", street="Elm")
    assert (unlisted.match, unlisted.kind) == ("street_only", "range")


def test_a_landmark_refines_its_street(county):
    place = county(street="Thorndike Street", landmark="Tobin Montessori School")
    assert (place.kind, place.latitude) == ("landmark", 42.004)


def test_a_typed_location_needs_no_parts(county):
    place = county.gazetteer.resolve(Location(value="10 main st, Apt 2, Fairview"), language=None)
    assert (place.match, place.value) == ("exact", "10 Main Street, Apt 2, Fairview")


def test_no_location_is_not_checked(county):
    place = county.gazetteer.resolve(Location(parts={"num": "40"}), language="en")
    assert (place.match, place.candidates) == ("unchecked", [])


def spoken(text, confidence=0.9):
    words = tuple(Word(word, at, at + 1, confidence) for at, word in enumerate(text.split()))
    return [Turn(0, "caller", text, 0, len(words), "en", words)]


@pytest.mark.parametrize(
    ("confidence", "status", "match"),
    [(0.9, "heard", "exact"), (0.2, "heard", "near"), (0.2, "confirmed", "exact")],
)
def test_a_number_that_the_recognizer_doubted_is_not_exact(county, confidence, status, match):
    evidence = [Evidence(speaker="caller", quote="15", start=0, end=1)]
    parts = {"num": "15", "street": "Thorndike"}
    heard = Location(value="15 Thorndike", status=status, evidence=evidence, parts=parts)
    place = county.gazetteer.resolve(heard, language="en", turns=spoken("15 Thorndike", confidence))
    assert (place.match, place.value) == (match, "15 Thorndike Street, Millbrook")
    assert ("50 Thorndike Street, Millbrook" in place.candidates) == (status == "heard")


def test_only_writing_tells_homophones_apart(site):
    loaded = site({"a.csv": "address\n4 Kelly St\n4 Kelley St\n"})
    assert loaded(num="4", street="Kelly Street").match == "exact"
    evidence = [Evidence(speaker="caller", quote="4 Kelly Street", start=0, end=1)]
    heard = Location(value="4 Kelly Street", status="heard", evidence=evidence)
    place = loaded.gazetteer.resolve(heard, language="en")
    assert (place.match, place.candidates) == ("ambiguous", ["4 Kelly St", "4 Kelley St"])


def test_untagged_words_are_offered_and_never_taken(county):
    turns = spoken("Someone broke in at 114 thorn dyke straight, hurry")
    place = county.gazetteer.resolve(Location(), language="en", turns=turns)
    assert (place.value, place.match) == (None, "none")
    assert place.candidates[0] == "114 Thorndike Street, Millbrook"


def test_a_number_in_other_talk_offers_nothing(county):
    turns = spoken("He's about 40, barely breathing, I paid for 8 brownies")
    assert county.gazetteer.resolve(Location(), language="en", turns=turns).candidates == []


def test_a_place_known_to_be_elsewhere_is_not_offered(county):
    turns, elsewhere = spoken("He ran off to 40 Birch Lane"), ["40 Birch Lane"]
    place = county.gazetteer.resolve(Location(), language="en", turns=turns, mentioned=elsewhere)
    assert place.candidates == []


@pytest.mark.parametrize(
    ("parts", "match", "value"),
    [
        ({"street": "na Masarykově", "num": "8"}, "exact", "Masarykova třída 8"),
        ({"street": "masarykove ulici", "num": "922/8"}, "exact", "Masarykova třída 922/8"),
        ({"street": "Masarykovy třídy", "num": "922"}, "exact", "Masarykova třída 922"),
        ({"street": "Horním náměstí 5", "town": "Lipově"}, "exact", "Horní náměstí 5, Lipov"),
        ({"street": "Dolní nám.", "num": "6a"}, "exact", "Dolní náměstí 6a"),
        ({"street": "sedmnáctého listopadu", "num": "12"}, "exact", "17. listopadu 12"),
        ({"street": "Letné", "num": "3"}, "exact", "Na Letné 3"),
        ({"town": "Hájku", "num": "31"}, "exact", "Hájek 31"),
        ({"town": "Hájek", "num": "ev. 77"}, "exact", "Hájek ev. 77"),
        ({"street": "Němcové", "num": "4"}, "near", "Boženy Němcové 4"),
        ({"street": "Mazarikově", "num": "8"}, "near", "Masarykova třída 8"),
        ({"street": "Масарыкова", "num": "8"}, "exact", "Masarykova třída 8"),
        ({"street": "Dolním náměstí", "num": "5"}, "street_only", "Dolním náměstí 5"),
        ({"street": "Štefánikově", "num": "21"}, "none", "Štefánikově 21"),
    ],
)
def test_czech(lipov, parts, match, value):
    place = lipov("cs", **parts)
    assert (place.match, place.value) == (match, value)


def test_a_foreigner_gives_a_czech_street(lipov):
    assert lipov("en", num="8", street="Masarykova Street").value == "Masarykova třída 8"


@pytest.mark.parametrize(
    ("language", "written", "said"),
    [
        ("de", "Hauptstr.", "in der Hauptstraße"),
        ("de", "Alte Poststraße", "Alten Post Strasse"),
        ("es", "Paseo de la Castellana", "paseo Castellana"),
        ("es", "Avda. América", "la avenida de America"),
        ("ro", "Bd. Ștefan cel Mare", "pe bulevardul Stefan cel Mare"),
        ("az", "Nizami küçəsi", "Nizami küçəsində"),
        ("az", "Nizami küçəsi", "Низами"),
    ],
)
def test_other_languages(site, language, written, said):
    place = site({"a.csv": f"street,number\n{written},12\n"})(language, street=said, num="12")
    assert (place.match, place.value) == ("exact", f"{written} 12")


def test_names_are_as_people_say_them(county, lipov):
    expected = {"Mount Auburn Street", "Saint Johns Road", "Tobin Montessori School", "Fairview"}
    assert expected <= set(county.gazetteer.names())
    assert {"Na Letné", "17. listopadu", "Hájek"} <= set(lipov.gazetteer.names())


def test_threads_get_their_own_answers(county):
    asked = [("251", "Elm"), ("40", "Birch")] * 20
    with ThreadPoolExecutor(2) as pool:
        places = pool.map(lambda each: county(num=each[0], street=each[1]), asked)
    assert [place.latitude for place in places] == [42.001, 42.002] * 20


STREETS = st.sampled_from(["Elm", "Birch Lane", "Thorndyke", "Main St", "Third", "Alder Road"])


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.integers(1, 300) | st.sampled_from([251, 40, 114]), STREETS)
def test_the_number_and_the_flat_are_never_changed(county, number, street):
    value = county(num=str(number), street=street, unit="flat 4C").value
    assert re.findall(r"\d+C?", value) == [str(number), "4C"]


TAGS = st.sampled_from(["num", "street", "cross", "unit", "town", "road", "marker", "landmark"])
ODD = st.sampled_from(
    ["'; DROP TABLE places; --", "9" * 40, "the", "&", "St", "²", " ", "a " * 200]
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.dictionaries(TAGS, st.text(max_size=20) | ODD | STREETS), st.sampled_from(["en", "cs", "xx"])
)
def test_any_words_get_an_answer(county, parts, language):
    place = county(language, **parts)
    assert len(place.candidates) == len(place.positions)
    assert place.match in ("exact", "near") or place.value == place.heard
    assert place.address is None or place.address in place.candidates
