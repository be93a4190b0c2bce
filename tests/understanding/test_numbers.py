import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from unicode_rbnf import RbnfEngine

from appliance.domain.languages import known_languages, language_named
from appliance.extract.crf import TAGS
from appliance.extract.numbers import read_number, write_in_digits
from appliance.extract.spelling import read_spelling
from appliance.extract.values import starts_again, value_of

LANGUAGES = known_languages()
SPELLERS = {code: RbnfEngine.for_language(code) for code in LANGUAGES}
quick = settings(derandomize=True, deadline=None, max_examples=150)


@pytest.mark.parametrize(
    ("language", "said", "digits"),
    [
        ("en", "4-1-7", "417"),
        ("en", "four seventeen", "417"),
        ("en", "forty-one oh seven", "4107"),
        ("en", "twelve hundred", "1200"),
        ("en", "a hundred and six", "106"),
        ("en", "two thousand, three hundred", "2300"),
        ("en", "twenty, five", "205"),
        ("en", "10,412", "10412"),
        ("en", "double four seven", "447"),
        ("en", "for 17", "417"),
        ("en", "221B", "221B"),
        ("en", "eighteen and a half", "18 1/2"),
        ("en", "eight hundred five five five", "800555"),
        ("cs", "pětadvacet", "25"),
        ("cs", "dvě stě patnáct lomeno čtyři", "215/4"),
        ("cs", "šest set dva tři sta deset", "602310"),
        ("cs", "patnáctka", "15"),
        ("ro", "două sute cinșpe", "215"),
        ("ro", "12 bis", "12 bis"),
        ("az", "on iki", "12"),
        ("az", "12-də", "12"),
        ("az", "sıfır əlli beş", "055"),
        ("es", "cuatro quince", "415"),
        ("de", "zwo eins fünf", "215"),
        ("de", "dreißig vier", "304"),
        ("de", "siebzehn a", "17A"),
    ],
)
def test_spoken_forms(language, said, digits):
    assert read_number(said, language_named(language).numbers) == digits


@pytest.mark.parametrize("language", LANGUAGES)
@quick
@given(number=st.integers(0, 99_999))
def test_reads_what_cldr_spells(language, number):
    words = SPELLERS[language].format_number(number).text
    assert read_number(words, LANGUAGES[language].numbers) == str(number)


@pytest.mark.parametrize("language", LANGUAGES)
@quick
@given(digits=st.text("0123456789", min_size=1, max_size=12))
def test_reads_digit_by_digit(language, digits):
    words = " ".join(SPELLERS[language].format_number(int(digit)).text for digit in digits)
    assert read_number(words, LANGUAGES[language].numbers) == digits


@quick
@given(st.sampled_from(TAGS), st.text(max_size=40))
def test_any_text_has_a_value(tag, text):
    assert isinstance(value_of(tag, text, list(LANGUAGES.values())), str)


def test_numbers_among_words():
    numbers = language_named("en").numbers
    assert write_in_digits("lot twenty-two", numbers) == "lot 22"
    assert write_in_digits("County Road O", numbers) == "County Road O"


@pytest.mark.parametrize(
    ("said", "at"),
    [("13 1338", 1), ("39, 39", 1), ("250 215", 1), ("nineteen nineteen", None), ("41 07", None)],
)
def test_a_number_said_again_is_not_one_long_number(said, at):
    assert starts_again(said.split(), [language_named("en")]) == at


@pytest.mark.parametrize(
    ("language", "said", "word"),
    [
        ("en", "K-O-W-A-L", "Kowal"),
        ("en", "B as in boy, R, A, Y", "Bray"),
        ("en", "T, U, double L, Y", "Tully"),
        ("en", "hotel alpha india lima", "Hail"),
        ("en", "R-E-I-D, one word", "Reid"),
        ("cs", "Ř jako řeka, E, H, Á, K", "Řehák"),
        ("es", "be de Barcelona, a, ele, de, o", "Baldo"),
        ("de", "Martha Anton Ida Emil Richard", "Maier"),
    ],
)
def test_spelling(language, said, word):
    assert read_spelling(said, language_named(language)) == word


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_house_keeps_any_letter(language):
    numbers = [f"24{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    read = [value_of("num", number, [LANGUAGES[language]]) for number in numbers]
    assert read == [number.upper() for number in numbers]
