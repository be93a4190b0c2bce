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

import av
import numpy as np
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from appliance.cli.demo import SAMPLE_CALL
from appliance.domain.audio import to_pcm16
from appliance.ingest.recording import read_blocks
from appliance.ingest.wire import audiosocket as wire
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


def write_audio(path, channels, rate=RATE, codec="pcm_s16le", container=None):
    layout = "mono" if len(channels) == 1 else "stereo"
    with av.open(path, "w", format=container) as file:
        stream = file.add_stream(codec, rate=rate, layout=layout)
        samples = np.ascontiguousarray(channels, np.float32)
        frame = av.AudioFrame.from_ndarray(samples, format="fltp", layout=layout)
        frame.sample_rate = rate
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def sample_call(rate=RATE):
    return audio_of(SAMPLE_CALL, rate)


def probe(number, rate=RATE):
    return audio_of(shipped("probe") / f"check-{number}.flac", rate)[0]


def silence(seconds, rate=RATE):
    return np.zeros(round(seconds * rate), np.float32)


def spanish(prompt):
    """A real voice, from Debian's asterisk-core-sounds-es-wav."""
    return audio_of(Path(f"/usr/share/asterisk/sounds/es_MX_f_Allison/{prompt}.wav"))[0]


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

    def publish(self, topic, payload):
        self._clients[0].publish(topic, payload, qos=1).wait_for_publish(30)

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


class Daemon:
    def __init__(self, environment, log, options):
        self.caller, self.operator = free_port(), free_port()
        self.log = log
        self.manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.manager.bind(f"\0callbox-test-{self.caller}")
        self.manager.settimeout(60)
        environment.setenv("NOTIFY_SOCKET", f"@callbox-test-{self.caller}")
        environment.setenv("CALLBOX_AUDIOSOCKET__LISTEN", f"127.0.0.1:{self.caller}")
        environment.setenv("CALLBOX_AUDIOSOCKET__OPERATOR_LISTEN", f"127.0.0.1:{self.operator}")
        with log.open("wb") as file:
            self.process = subprocess.Popen([CALLBOX, "serve", *options], stderr=file)
        assert self.manager.recv(99) == b"READY=1"

    def dial(self, identity, port=None):
        line = socket.create_connection(("127.0.0.1", port or self.caller), timeout=60)
        line.sendall(bytes(wire.Frame(wire.IDENTITY, identity.bytes)))
        return line

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.manager.close()


def as_frames(samples):
    """8 kHz audio as AudioSocket frames of 20 ms."""
    pieces = (samples[at : at + 160] for at in range(0, len(samples), 160))
    return b"".join(bytes(wire.Frame(wire.AUDIO_8K, to_pcm16(piece))) for piece in pieces)
