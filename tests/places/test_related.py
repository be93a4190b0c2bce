import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appliance.domain.assessment import Alert, Assessment, Field, IncidentType, Location
from appliance.domain.places import METRES_A_DEGREE, Place
from appliance.incident.related import MOST_LISTED, RecentCalls

TREE = "flood_storm_damage"


def about(kind, *alerts, urgency=None):
    return Assessment(
        language="en",
        type=IncidentType(value=kind),
        alerts=[Alert(kind=each) for each in alerts],
        urgency=Field(value=urgency),
    )


def said(**parts):
    return Place.unchecked(Location(value=" ".join(parts.values()), parts=parts))


def north(metres):
    return Place(value="x", kind="point", latitude=42 + metres / METRES_A_DEGREE, longitude=-71)


def test_forty_calls_are_one_group_and_the_next_is_news():
    recent = RecentCalls()
    for n in range(40):
        relation = recent.update(f"c{n}", 30 * n, north(n % 5 * 15), about(TREE, urgency="medium"))
        assert (relation.group, len(relation.calls)) == ("c0", n)
        assert not any(call.adds for call in relation.calls)
    trapped = about("trapped_person", "person_trapped", urgency="critical")
    for _ in range(2):  # and it is still news on the next revision
        first = recent.update("c40", 1200, north(20), trapped).calls[0]
        assert (first.call_id, first.why, first.metres) == ("c0", ["nearby"], 20)
        assert first.adds == ["alert:person_trapped", "type:trapped_person", "urgency:critical"]
    assert recent.update("c41", 1210, north(20), trapped).calls[0].adds == []
    assert len(recent) == 42


@pytest.mark.parametrize(
    ("one", "other", "why"),
    [
        (said(num="12", street="Oak Street"), said(num="12", street="oak"), "same address"),
        (said(num="12", street="Oak Street"), said(num="17", street="Oak St"), "nearby"),
        (said(num="12", street="Oak Street"), said(street="Oak"), "same street"),
        (said(street="Oak", cross="9th"), said(street="9th St", cross="Oak St"), "same crossing"),
        (said(landmark="the feed store"), said(landmark="feed store"), "same landmark"),
        (said(num="12", street="Oak Street"), said(num="900", street="Oak Street"), None),
        (said(num="12", street="Oak Street"), said(num="12", street="Oak Avenue"), None),
        (said(street="Oak", town="Millbrook"), said(street="Oak", town="Fairview"), None),
        (north(0), north(400), None),
    ],
)
def test_places(one, other, why):
    recent = RecentCalls()
    recent.update("a", 0, one, about(TREE))
    calls = recent.update("b", 60, other, about(TREE)).calls
    assert [call.why for call in calls] == ([[why, "same type"]] if why else [])


@pytest.mark.parametrize(
    ("first", "second", "flat", "is_grouped"),
    [
        ("chest_pain", "stroke", "flat 7", False),
        ("chest_pain", "chest_pain", "flat 7", False),
        ("chest_pain", "cardiac_arrest", "apartment 2", True),
        ("structure_fire", "smoke_or_alarm", "flat 7", True),
    ],
)
def test_flats_of_one_block(first, second, flat, is_grouped):
    recent = RecentCalls()
    recent.update("a", 0, said(num="5", street="Elm", unit="flat 2"), about(first))
    # The flat is often given last.
    assert recent.update("b", 9, said(num="5", street="Elm"), about(second)).group == "a"
    relation = recent.update("b", 9, said(num="5", street="Elm", unit=flat), about(second))
    assert (relation.group, len(relation.calls)) == (("a", 1) if is_grouped else ("b", 0))


def test_other_types_and_other_times_are_other_events():
    recent = RecentCalls()
    recent.update("tree", 0, north(0), about(TREE))
    assert recent.update("patient", 10, north(30), about("stroke")).calls == []
    assert recent.update("next door", 20, north(45), about("stroke")).calls == []
    assert recent.update("later", 3 * 3600, north(0), about(TREE)).calls == []


def test_a_corrected_call_leaves_and_the_group_keeps_its_id():
    recent = RecentCalls()
    for name in "abc":
        recent.update(name, 0, north(0), about(TREE))
    assert recent.update("a", 0, north(5000), about(TREE)).group == "a-2"
    relation = recent.update("b", 0, north(0), about(TREE))
    assert (relation.group, [call.call_id for call in relation.calls]) == ("a", ["c"])
    assert recent.update("c", 0, Place(), about(TREE)).group is None


KINDS = st.sampled_from([TREE, "stroke", "unknown", "a_sites_own_type"])


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(
        st.tuples(st.integers(0, 30), st.integers(0, 9), st.integers(0, 6), KINDS), max_size=60
    )
)
def test_it_stays_bounded_and_leaves_nothing_behind(updates):
    recent = RecentCalls(most_calls=10)
    for call, hour, block, kind in updates:
        relation = recent.update(str(call), hour * 3600, north(block * 60), about(kind))
        assert str(call) not in [each.call_id for each in relation.calls]
        assert len(relation.calls) <= MOST_LISTED
        assert len(recent) <= 10
    for call in range(31):
        recent.forget(str(call))
    assert not any(vars(recent)[name] for name in ("_calls", "_groups", "_filed"))
