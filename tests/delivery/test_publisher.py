import asyncio
import contextlib
import sqlite3
import subprocess

import pytest
from support import wait_for

from appliance.config import Mqtt, Site
from appliance.delivery.embedded import embedded_broker
from appliance.delivery.mqtt import Broker, BrokerError
from appliance.delivery.publisher import Publisher
from appliance.delivery.store import Record, Store
from appliance.domain.errors import CallboxError
from appliance.runtime.health import Health


def records(*numbers):
    return [Record("call", "incident", str(number)) for number in numbers]


def publish(store, url, scenario):
    async def main():
        health = Health()
        publisher = Publisher(store, Broker(Mqtt(url=url)), Site(name="s", node="n"), health)
        await scenario(publisher, health)
        await publisher.close(30)

    asyncio.run(main())


async def until(condition):
    await asyncio.to_thread(wait_for, condition)


@pytest.fixture
def store(tmp_path):
    with contextlib.closing(Store(tmp_path / "callbox.db")) as store:
        yield store


def test_a_backlog_arrives_whole_and_in_order(store, mosquitto):
    store.append(records(*range(150)))
    inbox = mosquitto.start().subscribe()

    async def scenario(publisher, _):
        await publisher.commit(records(150))
        await until(lambda: len(inbox) == 151)

    publish(store, mosquitto.url, scenario)
    assert inbox.of("incident") == list(range(151))
    assert {(m.topic, m.qos) for m in inbox} == {("callbox/v1/s/n/calls/call/incident", 1)}
    assert store.outbox(0, 10) == {}


def test_delivery_resumes_when_the_broker_returns(store, mosquitto):
    mosquitto.start()

    async def scenario(publisher, health):
        await publisher.connected.wait()
        mosquitto.stop()
        await until(lambda: "broker" in health.faults)
        await publisher.commit(records(1))
        assert len(store.outbox(0, 10)) == 1
        mosquitto.start()
        await publisher.connected.wait()
        assert not health.faults

    publish(store, mosquitto.url, scenario)
    assert store.outbox(0, 10) == {}


def test_a_denied_message_stays_in_the_outbox(store, mosquitto):
    (mosquitto.folder / "acl").write_text("topic read #\n")
    mosquitto.start("allow_anonymous true", f"acl_file {mosquitto.folder / 'acl'}")

    async def scenario(publisher, health):
        await publisher.commit(records(1))
        await until(lambda: "Not authorized" in health.faults.get("publish", ""))

    publish(store, mosquitto.url, scenario)
    assert list(store.outbox(0, 10).values()) == records(1)


def test_a_message_goes_out_when_the_disk_is_full(store, mosquitto):
    inbox = mosquitto.start().subscribe()
    store._db.execute("PRAGMA max_page_count = 1")

    async def scenario(publisher, health):
        await publisher.commit(records("9" * 4000 + " " * 100_000))
        assert "full" in health.faults["store"]
        await until(lambda: inbox)

    publish(store, mosquitto.url, scenario)
    assert len(inbox) == 1


def connect(settings):
    async def main():
        connection = await Broker(settings).connect()
        await connection.close()
        return connection.protocol

    return asyncio.run(main())


def test_an_older_broker_gets_mqtt_3():
    async def main():
        async with embedded_broker(0) as port:
            return await asyncio.to_thread(connect, Mqtt(embedded_port=port))

    assert asyncio.run(main()) == "3.1.1"


def test_tls_and_a_login(mosquitto):
    cert, key, logins = (mosquitto.folder / name for name in ("cert.pem", "key.pem", "logins"))
    command = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=broker"]
    command += ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    subprocess.run(["mosquitto_passwd", "-b", "-c", logins, "box", "p@ss"], check=True)
    mosquitto.start(f"certfile {cert}", f"keyfile {key}", f"password_file {logins}")
    (mosquitto.folder / "password").write_text("p@ss\n")
    url = f"mqtts://box@127.0.0.1:{mosquitto.port}"

    assert connect(Mqtt(url=url, ca_file=cert, password_file=mosquitto.folder / "password")) == "5"
    with pytest.raises(BrokerError, match="refused the login"):
        connect(Mqtt(url=url, ca_file=cert, password="wrong"))
    with pytest.raises(BrokerError, match=r"self.signed certificate"):
        connect(Mqtt(url=url, password="p@ss"))
    with pytest.raises(BrokerError, match="wants TLS"):
        connect(Mqtt(url=mosquitto.url))


def test_the_store_is_private_and_has_one_owner(store, tmp_path):
    store.append(records(1))
    assert {path.stat().st_mode & 0o777 for path in tmp_path.glob("callbox.db*")} == {0o600}
    with pytest.raises(CallboxError, match="Another callbox"):
        Store(tmp_path / "callbox.db")


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("CREATE TABLE theirs (x)", "another program's database"),
        ("PRAGMA application_id = 1128419160; PRAGMA user_version = 99", "store format 99"),
    ],
)
def test_a_store_that_is_not_this_releases_is_left_untouched(tmp_path, script, message):
    path = tmp_path / "other.db"
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.executescript(script)
    before = path.read_bytes()
    with pytest.raises(CallboxError, match=message):
        Store(path)
    assert path.read_bytes() == before
