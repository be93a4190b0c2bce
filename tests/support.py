"""Real programs and sounds for the tests."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from appliance.cli.demo import SAMPLE_CALL
from appliance.ingest.recording import read_blocks
from appliance.runtime.recipes import shipped

CALLBOX = str(Path(sys.executable).with_name("callbox"))
RATE = 16_000


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def audio_of(path, rate=RATE):
    """Channels by samples."""
    return np.concatenate(list(read_blocks(path, rate)), axis=1)


def sample_call(rate=RATE):
    return audio_of(SAMPLE_CALL, rate)


def probe(number, rate=RATE):
    return audio_of(shipped("probe") / f"check-{number}.flac", rate)[0]


def silence(seconds, rate=RATE):
    return np.zeros(round(seconds * rate), np.float32)


def espeak(text, folder, voice="en-us", speed=150):
    path = folder / "espeak.wav"
    subprocess.run(["espeak-ng", "-v", voice, "-s", str(speed), "-w", path, text], check=True)
    return audio_of(path)[0]


class Mosquitto:
    def __init__(self, folder):
        folder.mkdir()
        self.folder = folder
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._process = None
        self._clients = []

    def start(self, *lines):
        head = [f"user {getpass.getuser()}", f"listener {self.port} 127.0.0.1"]
        config = self.folder / "mosquitto.conf"
        config.write_text("\n".join([*head, *(lines or ["allow_anonymous true"]), ""]))
        program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        self._process = subprocess.Popen([program, "-c", config], stderr=subprocess.DEVNULL)
        wait_for(lambda: is_listening(self.port))
        return self

    def stop(self):
        for client in self._clients:
            client.disconnect()
            client.loop_stop()
        if self._process:
            self._process.terminate()
            self._process.wait()

    def subscribe(self):
        inbox, subscribed = Inbox(), []
        client = Client(CallbackAPIVersion.VERSION2)
        client.on_message = lambda _client, _data, message: inbox.append(message)
        client.on_subscribe = lambda *_: subscribed.append(True)
        client.connect("127.0.0.1", self.port)
        client.subscribe("callbox/#", qos=1)
        client.loop_start()
        self._clients.append(client)
        wait_for(lambda: subscribed)
        return inbox


class Inbox(list):
    def of(self, kind):
        return [json.loads(each.payload) for each in list(self) if each.topic.endswith(f"/{kind}")]

    def finals(self):
        return [incident for incident in self.of("incident") if incident["final"]]

    def states(self):
        return [status["state"] for status in self.of("status")]
