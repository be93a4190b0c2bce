"""The real daemon, the real models and Mosquitto."""

import json
import re
import subprocess
from uuid import uuid4

import jsonschema
import numpy as np
import pytest
from support import CALLBOX, as_frames, probe, silence, wait_for

from appliance.cli.demo import SAMPLE_CALL

SMOKE = np.concatenate([probe(6, 8000), silence(0.8, 8000)])


@pytest.fixture
def inbox(environment, mosquitto):
    environment.setenv("CALLBOX_MQTT__URL", mosquitto.url)
    return mosquitto.start().subscribe()


def words(incident):
    return " ".join(turn["text"] for turn in incident["transcript"])


def test_a_call_reaches_a_subscriber_while_it_is_still_going(serve, inbox):
    daemon = serve()
    command = [CALLBOX, "call", SAMPLE_CALL, "--to", f"audiosocket://127.0.0.1:{daemon.caller}"]
    command += ["--operator-to", f"audiosocket://127.0.0.1:{daemon.operator}"]
    call_id = subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    (final,) = wait_for(inbox.finals)
    assert (final["call_id"], final["test"], final["language"]) == (call_id, True, "en")
    assert final["location"]["value"] == "427 Maple Street, Springfield"
    assert final["location"]["status"] == "confirmed"
    assert final["callback"]["value"] == "6175550142"
    assert (final["urgency"]["value"], final["breathing"]["value"]) == ("critical", False)
    assert re.search("collapsed|not breathing", final["summary"]["value"])
    summaries = [each["summary"]["evidence"] for each in inbox.of("incident")]
    assert {cited["speaker"] for evidence in summaries for cited in evidence} == {"caller"}
    assert (final["gaps"], final["skipped"]) == ([], [])

    # Place, type and name were out before the last turn was.
    last_turn = next(n for n, m in enumerate(inbox) if b"chest compressions." in m.payload)
    early = [json.loads(m.payload) for m in inbox[:last_turn] if m.topic.endswith("/incident")][-1]
    assert early["location"]["value"].startswith("427 Maple Street")
    assert early["type"]["value"] == "cardiac_arrest"
    assert early["caller_name"]["value"] == "Laura Bennett"
    assert early["transcript"] is None

    revisions = [incident["revision"] for incident in inbox.of("incident")]
    assert revisions == list(range(1, len(revisions) + 1))
    assert [alert["kind"] for alert in inbox.of("alert")] == ["possible_cardiac_arrest"]
    for kind in ("incident", "transcript", "alert", "status"):
        schema = json.loads(subprocess.check_output([CALLBOX, "schema", kind]))
        validator = jsonschema.Draft202012Validator(schema)
        for message in inbox.of(kind):
            validator.validate(message)
    assert daemon.manager.recv(99) == b"WATCHDOG=1"
    assert not any(word in daemon.log.read_text() for word in ("Maple", "Laura", "ERROR"))


def test_a_malformed_frame_ends_only_its_own_call_and_loses_nothing(serve, inbox):
    daemon, good, bad = serve(), uuid4(), uuid4()
    with daemon.dial(good) as good_line, daemon.dial(bad) as bad_line:
        bad_line.sendall(as_frames(probe(6, 8000)) + b"\x77\x00\x01x")
        (first,) = wait_for(inbox.finals)
        good_line.sendall(as_frames(probe(5, 8000)) + b"\x00\x00\x00")
        wait_for(lambda: len(inbox.finals()) == 2)
    assert (first["call_id"], first["test"]) == (str(bad), False)
    assert "upstairs window" in words(first)
    assert "send an ambulance" in words(inbox.finals()[1])


def test_sigterm_publishes_open_calls_and_says_stopped(serve, inbox, mosquitto):
    daemon = serve()
    with daemon.dial(uuid4()) as line:
        line.sendall(as_frames(SMOKE))
        wait_for(lambda: inbox.of("transcript"))
        assert daemon.stop() == 0
    assert "upstairs window" in words(wait_for(inbox.finals)[0])
    latecomer = mosquitto.subscribe()
    assert wait_for(latecomer.states) == ["stopped"]
    assert len(latecomer) == 1, "only the status is retained"


def test_calls_taken_with_the_broker_down_survive_a_kill(environment, serve, mosquitto):
    environment.setenv("CALLBOX_MQTT__URL", mosquitto.url)
    daemon = serve()
    with daemon.dial(uuid4()) as line:
        line.sendall(as_frames(SMOKE) + b"\x00\x00\x00")
        wait_for(lambda: "ended at revision" in daemon.log.read_text())
    daemon.kill()
    inbox = mosquitto.start().subscribe()
    daemon = serve()
    assert "upstairs window" in words(wait_for(inbox.finals)[0])
    daemon.kill()
    wait_for(lambda: inbox.states()[-1] == "lost")


def test_a_reused_uuid_a_stalled_line_and_a_full_box(environment, serve, inbox):
    environment.setenv("CALLBOX_LIMITS__CALLS", "2")
    daemon, identity = serve(), uuid4()
    with daemon.dial(identity) as first, daemon.dial(identity):
        first.sendall(as_frames(probe(5, 8000)))
        assert first.recv(3) == b"\x10\x01\x40", "silence keeps Asterisk from giving up"
        wait_for(lambda: any("ambulance" in line["text"] for line in inbox.of("transcript")))
        with daemon.dial(uuid4()) as refused:
            assert refused.recv(1) == b""
        wait_for(lambda: "capacity" in inbox.of("status")[-1]["faults"])
    wait_for(lambda: len(inbox.finals()) == 2)
    assert len({final["call_id"] for final in inbox.finals()}) == 2
    assert all(final["gaps"][0]["speaker"] == "caller" for final in inbox.finals())
    wait_for(lambda: inbox.states()[-1] == "ready")


def test_a_call_box_a_context_message_and_a_silent_line(
    environment, serve, inbox, mosquitto, tmp_path
):
    (tmp_path / "site.toml").write_text(
        """[site]
        name = "s"
        node = "n"
        call_boxes = [{ number = "617 555 0100", place = "Town hall, lift 2" }]"""
    )
    daemon, early, late = serve("--config", tmp_path / "site.toml"), uuid4(), uuid4()
    wait_for(inbox.states)

    def tell(identity, payload):
        mosquitto.publish(f"callbox/v1/s/n/calls/{identity}/context", payload)

    def latest(identity):
        return [each for each in inbox.of("incident") if each["call_id"] == str(identity)][-1]

    tell(early, '{"number": "+16175550100"}')
    with daemon.dial(early) as lift, daemon.dial(late) as mobile:
        wait_for(lambda: len(inbox.of("incident")) >= 2)
        tell(late, "not JSON")
        tell(late, '{"number": "555-0142", "location": {"latitude": 42.37, "longitude": -71.11}}')
        wait_for(lambda: latest(late)["network"] and latest(early)["network"])
        lift.sendall(as_frames(silence(11, 8000)) + b"\x00\x00\x00")
        mobile.sendall(b"\x00\x00\x00")
        wait_for(lambda: len(inbox.finals()) == 2)
    assert latest(early)["location"]["value"] == "Town hall, lift 2"
    assert latest(late)["location"]["latitude"] == 42.37
    assert latest(late)["callback"]["value"] == "5550142"
    assert latest(late)["type"]["value"] == "unknown", "no audio is not silence"
