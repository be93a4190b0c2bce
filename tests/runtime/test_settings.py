import re
from pathlib import Path

import pytest

from appliance.config import Address, Settings, load_settings
from appliance.domain.errors import CallboxError

EXAMPLE = Path(__file__).parents[2] / "config" / "callbox.toml"


def load(tmp_path, text):
    file = tmp_path / "callbox.toml"
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_settings(file)


def test_the_example_changes_nothing_and_every_line_of_it_is_valid(tmp_path):
    assert load_settings(EXAMPLE) == Settings()
    settings = load(tmp_path, re.sub(r"(?m)^# (\w+ = )", r"\1", EXAMPLE.read_text()))
    assert settings.audiosocket.operator_listen == Address("127.0.0.1", 9093)
    assert settings.mqtt.ca_file == tmp_path / "ca.pem"


def test_listeners_default_to_loopback():
    assert Settings().audiosocket.listen.host == "127.0.0.1"


def test_variables_override_the_file(tmp_path, monkeypatch):
    monkeypatch.setenv("CALLBOX_LLM__ENABLED", "false")
    monkeypatch.setenv("CALLBOX_SITE__LANGUAGES", "CS, de")
    monkeypatch.setenv("CALLBOX_STORE__PATH", "here.db")
    monkeypatch.setenv("CALLBOX_MQTT__URL", "")
    settings = load(tmp_path, '[llm]\nenabled = true\n[mqtt]\nurl = "mqtt://a"')
    assert not settings.llm.enabled
    assert settings.site.languages == ("cs", "de")
    assert settings.store.path == Path.cwd() / "here.db"
    assert settings.mqtt.url is None


def test_a_file_saved_on_windows_in_other_letter_case_reads_the_same(tmp_path):
    text = '\ufeffProfile = "CPU-Fast"\r\n\r\n[AudioSocket]\r\nListen = " [::1]:7000 "\r\n'
    settings = load(tmp_path, text)
    assert (settings.profile, settings.audiosocket.listen) == ("cpu-fast", ("::1", 7000))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[mqtt]\nulr = "mqtt://a"', "unknown setting mqtt.ulr. Did you mean mqtt.url?"),
        ('[site]\nprofile = "cpu"', "Did you mean profile?"),
        ("[mqqt]\nurl = 1", "Did you mean mqtt?"),
        ('profile = "fast"', "'cpu-fast'"),
        ('[mqtt]\nurl = "broker:1883"', "mqtt://HOST:PORT"),
        ('[mqtt]\nurl = "mqtt://a"\nca_file = "ca.pem"', "mqtts://"),
        ('[audiosocket]\nlisten = "9092"', "HOST:PORT"),
        ('[site]\nname = "a/#"', "MQTT topics"),
        ('mqtt = "mqtt://a"', "it is a section"),
        ("profile = cpu", "line 1"),
        ('profile = "cpu"'.encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_bad_setting_is_named_with_its_cure(tmp_path, text, message):
    with pytest.raises(CallboxError, match=re.escape(message)):
        load(tmp_path, text)


def test_a_bad_variable_is_named(monkeypatch):
    monkeypatch.setenv("CALLBOX_LLM__ENABLE", "no")
    with pytest.raises(CallboxError, match=r"CALLBOX_LLM__ENABLE: .* Did you mean llm.enabled"):
        load_settings()


def test_a_password_is_never_shown(tmp_path):
    with pytest.raises(CallboxError) as error:
        load(tmp_path, '[mqtt]\nurl = "http://box:hunter2@a"')
    assert "hunter2" not in str(error.value)
