"""The dialogue's logic, on spans marked as in the corpus."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appliance.domain.assessment import Evidence
from appliance.domain.findings import Findings, Passage, Span, Votes
from appliance.domain.languages import fold, language_named
from appliance.domain.turns import Turn
from appliance.extract.crf import TAGS
from appliance.extract.values import value_of
from appliance.incident.dialogue import Dialogue, advance, as_silent_line, assess
from appliance.incident.rules import load_rules
from callbox_train.corpus import parse_line

RULES = load_rules(None, None)
ENGLISH = language_named("en")


def found(marked, mixed=False, **scores):
    line = parse_line(marked)
    speaker = "unknown" if mixed else line.speaker
    spans, gap = [], 9
    for chunk in line.chunks:
        text = " ".join(chunk.words)
        if chunk.tags and (value := value_of(chunk.tags[0], text, [ENGLISH])):
            negated = bool(ENGLISH.negation.search(fold(text)))
            evidence = Evidence(speaker=speaker, quote=text)
            spans.append(Span(chunk.tags[0], value, 0.95, evidence, negated, adjoins=gap <= 2))
        gap = 0 if chunk.tags else gap + len(chunk.words)
    passage = Passage(
        line.speaker, Evidence(speaker=speaker, quote=line.text), tuple(spans), **scores
    )
    return Findings(Turn(0, speaker, line.text), (passage,))


def fold_all(findings):
    dialogue = Dialogue()
    for each in findings:
        dialogue = advance(dialogue, each, RULES)
    return dialogue


def heard(script):
    return assess(fold_all(map(found, script.split(" | "))), RULES)


@pytest.mark.parametrize(
    ("script", "value", "status"),
    [
        (
            "C: [street Alder] | C: [num 417] | C: [unit flat two] | C: [town Ely]",
            "417 Alder, flat 2, Ely",
            "heard",
        ),
        ("C: [num 417]", None, "unknown"),
        ("C: [street 9th] and [cross Alder]", "9th and Alder", "heard"),
        ("C: [road I-80], [marker mile two twelve]", "I-80, mile 212", "heard"),
        (
            "C: [num 5] [street Elm] | T: [num 5] [street Elm Street]? | C: [yes Yes]",
            "5 Elm Street",
            "confirmed",
        ),
        ("C: [num 5] [street Elm St] | C: [num 5] [street Elm Street]", "5 Elm St", "heard"),
        ("C: [num 5] [street Elm Street] | C: [street Elm Avenue]", "5 Elm Street", "conflicting"),
        ("C: [num 5] [street Elm] | T: [num 5] [street Elm]? | C: [no No]", "5 Elm", "conflicting"),
        ("C: [num 5] [street Elm] | T: [num 9] [street Elm]? | C: [no No]", "5 Elm", "heard"),
        (
            "C: [num 5] [street Elm] | T: [num 5] [street Elm]. [?br Breathing]? | C: [no No]",
            "5 Elm",
            "heard",
        ),
        (
            "C: [num 5] [street Elm] | T: [?br Breathing]? | C: [no No]. [num 8] [street Oak]",
            "5 Elm",
            "conflicting",
        ),
        ("C: [street Elm] | C: [num 8] [street Oak]", "8 Oak", "heard"),
        ("C: [num 5] [street Elm] | C: [unit flat 3], [street Oak]", "5 Elm", "conflicting"),
        ("C: [num 32] [street Elm]. Hold on a second. [num 23], [fix sorry]", "23 Elm", "heard"),
        ("C: [num 5] [street Reilly Road], [spell R-I-L-E-Y]", "5 Riley Road", "heard"),
        ("T: Are you at [num 4] [street Oak]?", None, "unknown"),
        ("T: Are you at [num 4] [street Oak]? | C: [no No]", None, "unknown"),
        ("T: Are you at [num 4] [street Oak]? | C: [unsure I don't know]", None, "unknown"),
        ("T: Are you at [num 4] [street Oak]? | C: [no No], [num 14]", "14 Oak", "heard"),
        ("T: [num 4] [street Oak]. [? Is that right]? | C: [no No]", None, "unknown"),
        ("T: [other Marion County] 911 | C: Help", None, "unknown"),
    ],
)
def test_location(script, value, status):
    location = heard(script).location
    assert (location.value, location.status) == (value, status)


def test_a_corrected_address_is_superseded_as_it_was_said():
    location = heard("C: [num 5] [street Elm], [fix no], [num 8] [street Oak]").location
    assert (location.value, location.superseded) == ("8 Oak", ["5 Elm"])


@pytest.mark.parametrize(
    ("script", "name"),
    [
        ("T: [?name Name]? | C: [name Tom] | T: [?name Surname]? | C: [name Okafor]", "Tom Okafor"),
        ("C: [name Kathy Meyer], [spell M-E-I-E-R]", "Kathy Meier"),
        ("C: [name Kathy] | T: [?name Spell your surname] | C: [spell B-R-Z-E]", "Kathy Brze"),
        ("C: [name Kathy]. He's [person Lowe], [spell L-O-E-W-E]", "Kathy"),
        ("T: This is [name Dana] | C: Please send somebody now", None),
        ("T: Is this [name Ana]? | C: [yes Yes]", "Ana"),
    ],
)
def test_caller_name(script, name):
    assert heard(script).caller_name.value == name


@pytest.mark.parametrize(
    ("script", "digits", "valid"),
    [
        (
            "C: [phone 617] | T: Okay | C: [phone 555] | T: [phone 555] | C: [phone 0142]",
            "6175550142",
            True,
        ),
        ("C: [phone 555-0142] | T: [?phone Area code]? | C: [phone 617]", "6175550142", True),
        ("C: [phone 617-555-0134], [fix sorry], [phone 0143]", "6175550143", True),
        ("C: [phone 617 555] | C: [phone 555 0142]", "6175550142", True),
        ("C: [phone 617-555-0142] | C: [phone 617-555-0142]", "6175550142", True),
        ("C: [phone 55 01]", "5501", False),
    ],
)
def test_callback(script, digits, valid):
    callback = heard(script).callback
    assert (callback.value, callback.valid) == (digits, valid)


@pytest.mark.parametrize(
    ("script", "conscious", "breathing", "alerted"),
    [
        ("T: [?ncon Is she unconscious]? | C: [yes Yes]", False, None, False),
        ("T: [?con Is he awake] and [?br breathing]? | C: [yes Yes]", True, True, False),
        ("T: [?br Is he breathing]? | C: [unsure I can't tell]", None, None, False),
        ("T: [?br Is he breathing]? | T: [? Is the door open]? | C: [no No]", None, None, False),
        (
            "C: [br- Not breathing] | T: [?nbr He's not breathing]? | C: [yes Right]",
            None,
            False,
            True,
        ),
        (
            "C: [con- Out cold], [br~ gurgling] | T: [?br Breathing]? | C: [yes Yes]",
            False,
            True,
            True,
        ),
        ("C: [con- Out cold] | T: [?brok Breathing normally]? | C: [no No]", False, None, True),
        ("C: [con+ Awake] | T: [?brok Breathing normally]? | C: [no No]", True, None, False),
    ],
)
def test_vitals(script, conscious, breathing, alerted):
    result = heard(script)
    assert (result.conscious.value, result.breathing.value) == (conscious, breathing)
    assert bool(result.alerts) == alerted


@pytest.mark.parametrize(
    ("script", "weapons"),
    [
        ("T: [?weapon Any weapons]? | C: [no No]", []),
        ("T: [?weapon Does he have a gun]? | C: [no No]", None),
        ("T: [?weapon Does he have a gun]? | C: [yes Yes]", ["gun"]),
        ("T: [?weapon Is he armed]? | C: [yes Yes], a [weapon machete]", ["machete"]),
        ("C: He [weapon shot] her with a [weapon shotgun]", ["shotgun"]),
        ("C: A [weapon gun]. Not a [noweapon gun], a [weapon knife]", ["knife"]),
        ("T: Where is the [weapon gun]?", None),
    ],
)
def test_weapons(script, weapons):
    assert heard(script).weapons.value == weapons


def votes(**logits):
    return Votes(10, {name: 10 * logit for name, logit in logits.items()})


def test_the_type_does_not_flicker_between_close_rivals():
    leanings = [(3.1, 3.0), (3.0, 3.3), (3.3, 3.0), (0.0, 9.0)]
    turns = [found("C: Help", types=votes(assault=a, robbery=b)) for a, b in leanings]
    types = [assess(fold_all(turns[:count]), RULES).type for count in range(1, 5)]
    assert [each.value for each in types] == ["assault", "assault", "assault", "robbery"]
    assert types[1].runners_up[0].value == "robbery"


def test_a_need_is_tied_to_the_place_that_it_concerns():
    turns = [
        found("C: The roof is off at [num 5] [street Elm]", flags={"shelter": 0.9}),
        found("C: They have no water at [other Ely School]", flags={"water": 0.9}),
    ]
    frames = assess(fold_all(turns), RULES).situations
    assert [(each.type, each.place, each.resolution) for each in frames] == [
        ("shelter", "5 Elm", "insufficient"),
        ("water", "Ely School", "insufficient"),
    ]


def test_questions_go_as_they_are_answered():
    shooting = found(
        "C: He's [weapon shot] at [street Elm]", types=votes(shooting_stabbing=9, injury=0)
    )
    result = assess(fold_all([shooting, found("C: He's [br+ breathing]")]), RULES)
    assert [question.key for question in result.questions] == [
        "house_number", "callback", "ongoing", "conscious", "how_many", "who",
    ]  # fmt: skip
    assert result.services == ["police", "EMS"]


def test_a_silent_line_is_not_dismissed():
    result = as_silent_line(assess(Dialogue(), RULES), RULES)
    assert (result.type.value, result.urgency.value, result.services) == (
        "silent_open_line",
        "high",
        ["police"],
    )


marked_spans = st.builds(
    "[{} {}]".format,
    st.sampled_from(TAGS),
    st.sampled_from(["215", "250", "Elm", "Oak Road", "not", "gun"]),
)
marked_lines = st.builds(
    "{}: {}".format,
    st.sampled_from("CCTO"),
    st.lists(marked_spans, min_size=1, max_size=4).map(" ".join),
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(marked_lines, max_size=10), st.booleans())
def test_whatever_is_said(lines, mixed):
    dialogue, raised = Dialogue(), []
    for line in lines:
        before = assess(dialogue, RULES)
        following = advance(dialogue, found(line, mixed), RULES)
        assert assess(dialogue, RULES) == before
        dialogue, result = following, assess(following, RULES)
        kinds = [alert.kind for alert in result.alerts]
        assert kinds[: len(raised)] == raised
        assert len(set(kinds)) == len(kinds)
        raised = kinds
        for name in ("location", "caller_name", "callback", "breathing", "conscious", "weapons"):
            field = getattr(result, name)
            assert field.value is None or (field.evidence and field.status != "unknown")
            assert field.value not in field.superseded
            assert not (mixed and field.status == "confirmed")
        result.model_dump_json(warnings="error")


def test_the_state_does_not_grow_with_the_call():
    def size(count):
        lines = (
            line
            for at in range(100, 100 + count)
            for line in (
                f"T: [num {at}] [street Elm]?",
                f"C: [no No], [num {at + 1}], [phone {at}], [name N{at}]",
            )
        )
        return len(repr(fold_all(map(found, lines))))

    assert size(400) < 1.2 * size(40)
