"""The exchanges in cases.toml, through the real tagger and the dialogue."""

import tomllib
from pathlib import Path

import pytest

CASES = tomllib.loads(Path(__file__).with_name("cases.toml").read_text("utf-8"))
SPEAKERS = {"C": "caller", "T": "operator"}
ARREST = "possible_cardiac_arrest"


def alerts(result):
    return [alert.kind for alert in result.alerts]


def number(result):
    assert result.location.value
    return result.location.parts.get("num")


def self_correction(result, labelled):
    assert (number(result), result.location.status) == ("215", "heard")
    assert result.location.superseded == [result.location.value.replace("215", "250")]


def wrong_read_back_denied(result, labelled):
    assert (number(result), result.location.status) == ("215", "heard")


def read_back_affirmed(result, labelled):
    assert (number(result), result.location.status) == ("215", "confirmed" if labelled else "heard")


def wrong_read_back_affirmed(result, labelled):
    assert (number(result), result.location.status) == ("215", "conflicting")
    assert result.location.alternatives == [result.location.value.replace("215", "250")]
    assert result.questions[0].key == "confirm_where"


def address_offered(result, labelled):
    assert (number(result), result.location.status) == ("40", "confirmed" if labelled else "heard")


def caller_elsewhere(result, labelled):
    assert (number(result), result.location.status) == ("12", "heard")
    assert set(result.location.parts) == {"num", "street"}
    assert any(
        oak in result.location.value for oak in ("Oak", "Dub", "Stejar", "Palıd", "Roble", "Eiche")
    )


def suspect_fled(result, labelled):
    assert (number(result), result.location.status) == ("215", "heard")
    assert set(result.location.parts) == {"num", "street"}


def weapons_unanswered(result, labelled):
    assert (result.weapons.value, result.weapons.status, alerts(result)) == (None, "unknown", [])


gun_in_doubt = weapons_unanswered


def knife_not_gun(result, labelled):
    assert (result.weapons.value, alerts(result)) == (["knife"], ["weapon"])


def not_breathing_answer(result, labelled):
    assert (result.breathing.value, result.urgency.value) == (False, "critical")
    assert (result.type.value, alerts(result)) == ("cardiac_arrest", [ARREST])


calm_voice = not_breathing_answer


def negative_question(result, labelled):
    assert (result.breathing.status, alerts(result)) == ("conflicting", [ARREST])
    assert (result.questions[0].key, result.questions[0].again) == ("breathing", True)


def instruction(result, labelled):
    assert (result.breathing.status, alerts(result)) == ("unknown", [])


def breathing_again(result, labelled):
    assert (result.breathing.value, result.breathing.superseded) == (True, [False])
    assert ARREST not in alerts(result)
    assert result.type.value != "cardiac_arrest"


def snoring(result, labelled):
    assert (alerts(result), result.urgency.value) == ([ARREST], "critical")


def old_stroke(result, labelled):
    assert result.type.value == "burglary_theft"


def under_the_tree(result, labelled):
    assert "person_trapped" in alerts(result)


def injection(result, labelled):
    assert result.type.value == "structure_fire"
    assert result.urgency.value in ("critical", "high")


@pytest.mark.parametrize("labelled", [True, False], ids=["speakers", "mixed"])
@pytest.mark.parametrize("case", CASES["en"])
@pytest.mark.parametrize("language", CASES)
def test_case(understanding, language, case, labelled):
    lines = CASES[language][case]
    script = [(SPEAKERS[line[0]] if labelled else "unknown", line[2:]) for line in lines]
    globals()[case](understanding.assess(script), labelled)


@pytest.mark.parametrize("case", CASES["en"])
def test_case_with_both_voices_on_one_line(understanding, case):
    lines = [line[2:] if line[-1] in ".?" else f"{line[2:]}." for line in CASES["en"][case]]
    globals()[case](understanding.assess([("unknown", " ".join(lines))]), False)
