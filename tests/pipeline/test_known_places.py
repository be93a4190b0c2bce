import pytest

from appliance.config import CallBox
from appliance.domain.assessment import Callback
from appliance.domain.incident import Network
from appliance.domain.places import Place
from appliance.incident import known

LIFT = Place(value="Town hall, 5 Oak Street", address="5 Oak St", latitude=42.0, longitude=-71.0)


def said(value, **more):
    return Place(value=value, heard=value, status="heard", **more)


@pytest.mark.parametrize(
    ("spoken", "status"),
    [
        (Place(), "confirmed"),
        (said("town hall"), "confirmed"),
        (said("5 Oak", address="5 Oak St"), "confirmed"),
        (said("7 Oak Street", latitude=42.0001, longitude=-71.0), "conflicting"),
        (said("Mill Road"), "conflicting"),
    ],
)
def test_a_call_box_keeps_its_place_and_shows_a_spoken_one_beside_it(spoken, status):
    place = known.at_call_box(spoken, LIFT)
    assert (place.value, place.source, place.status) == (LIFT.value, "call_box", status)
    assert place.alternatives == [spoken.value] * (status == "conflicting")


@pytest.mark.parametrize(
    ("spoken", "value", "status"),
    [
        (Place(), "42.0, -71.0", "heard"),
        (said("12 Elm Street"), "12 Elm Street", "heard"),
        (said("12 Elm Street", latitude=42.001, longitude=-71.0), "12 Elm Street", "heard"),
        (said("12 Elm Street", latitude=42.1, longitude=-71.0), "12 Elm Street", "conflicting"),
    ],
)
def test_the_network_fills_in_but_never_overrides(spoken, value, status):
    network = Network(latitude=42, longitude=-71, radius_metres=200)
    fix = Place(value="42.0, -71.0", latitude=42, longitude=-71)
    place = known.with_network(spoken, network, fix)
    assert (place.value, place.status) == (value, status)


def test_a_spoken_number_stays_first():
    network, spoken = Network(number="+1 617 555 0100"), Callback(value="5550142", status="heard")
    assert known.callback(spoken, network).alternatives == ["16175550100"]
    assert known.callback(Callback(value="6175550100"), network).alternatives == []


def test_a_box_is_found_by_number_before_source_and_never_by_a_numbers_end():
    boxes = [
        CallBox(source="AudioSocket", place="any"),
        CallBox(number="100", place="extension"),
        CallBox(number="617 555 0100", place="post"),
    ]
    found = [
        known.find_call_box(boxes, ["audiosocket"], number).place
        for number in ("+16175550100", "100", "+12125550100", None)
    ]
    assert found == ["post", "extension", "any", "any"]
