from pathlib import Path

import pytest

from appliance.domain.errors import CallboxError
from appliance.domain.languages import known_languages
from appliance.incident.rules import load_rules
from callbox_train.corpus import read_calls

ROOT = Path(__file__).parents[2]
TYPES, KEYWORDS = ROOT / "config/types.example.toml", ROOT / "config/keywords.example.toml"


@pytest.fixture
def at_the_site(understanding):
    return lambda *script: understanding.assess(script, load_rules(TYPES, KEYWORDS))


def test_a_type_is_renamed(at_the_site):
    result = at_the_site(("caller", "My house is on fire"))
    assert (result.type.value, result.type.code) == ("building_fire", "F-STRUCT")
    assert result.services == ["fire", "EMS", "gas utility"]


def test_types_are_merged(at_the_site):
    for text in ("My car is on fire", "The grass is on fire"):
        assert at_the_site(("caller", text)).type.value == "other_fire"


def test_keywords_lead_to_an_added_type_across_a_pause(at_the_site):
    result = at_the_site(("caller", "My uncle sank in the Grain"), ("caller", "bin, hurry"))
    assert (result.type.value, result.urgency.value) == ("grain_bin_rescue", "critical")
    assert result.type.evidence[0].quote == "Grain bin,"


def test_keywords_raise_one_alert_and_not_from_the_call_taker(at_the_site):
    assert at_the_site(("operator", "Is it chlorine?")).keywords == []
    result = at_the_site(("caller", "It smells of chlorine"), ("caller", "Chlorinated, yes"))
    assert [alert.kind for alert in result.alerts] == ["site_hazard"]


@pytest.mark.parametrize(
    ("types", "keywords", "message"),
    [
        ("[structure_fyre]\nname = 'x'", "", "did you mean structure_fire"),
        ("[stroke]\nservice = ['EMS']", "", "did you mean services"),
        ("[stroke]\nurgency = 'urgent'", "", r"\[stroke\] urgency: .*'critical'"),
        ("stroke = 'CVA'", "", r"put its keys under \[stroke\]"),
        ("[stroke", "", "line 1|end of document"),
        ("[lift]", "[a]\nwords = ['lift']\ntype = 'lift'", "services: Field required"),
        ("", "[a]\nwords = ['x']\ntype = 'strok'", "did you mean stroke"),
        ("", "[a]\nwords = ['*']", r"\[a\] words"),
        ("", "[a]\nwords = 'x, y'", r"\[a\] words: .*list"),
    ],
)
def test_a_faulty_file_gets_one_line(tmp_path, types, keywords, message):
    (tmp_path / "types").write_text(types)
    (tmp_path / "keywords").write_text(keywords)
    with pytest.raises(CallboxError, match=message) as error:
        load_rules(tmp_path / "types", tmp_path / "keywords")
    assert "\n" not in str(error.value)


def test_a_file_saved_on_windows(tmp_path):
    (tmp_path / "types").write_text(TYPES.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert load_rules(tmp_path / "types", KEYWORDS) == load_rules(TYPES, KEYWORDS)


def test_every_language_has_every_question():
    assert len({frozenset(each.questions) for each in known_languages().values()}) == 1


def test_the_corpus_is_well_formed_and_its_types_are_known():
    calls = [call for part in (ROOT / "tools/train/corpus").glob("*/") for call in read_calls(part)]
    assert {call.type for call in calls} == load_rules(None, None).types.keys() - {
        "silent_open_line"
    }
