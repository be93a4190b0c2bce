"""One connection to the broker, as coroutines.

Each is used once and never reconnects, so that nothing lingers in paho's own queue.
"""

import asyncio
import contextlib
import ssl
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from appliance.config import Address, Mqtt
from appliance.domain.errors import CallboxError

_KEEPALIVE_SECONDS = 10
_CONNECT_SECONDS = 5


class BrokerError(CallboxError):
    """The broker is away or says no, which may pass."""


class _WrongProtocol(BrokerError):
    pass


class Broker:
    """Where the broker is and how to get in. A bad file fails here, not at each attempt."""

    def __init__(self, settings: Mqtt) -> None:
        url = urlsplit(settings.url or f"mqtt://127.0.0.1:{settings.embedded_port}")
        secure = url.scheme == "mqtts"
        self.address = Address(url.hostname or "", url.port or (8883 if secure else 1883))
        self.username = settings.username or unquote(url.username or "") or None
        self.password = unquote(url.password or "") or None
        if settings.password:
            self.password = settings.password.get_secret_value()
        self.tls: ssl.SSLContext | None = None
        key = "password_file"
        try:
            if settings.password_file:
                self.password = settings.password_file.read_text("utf-8-sig").rstrip("\r\n")
            if secure:
                key = "ca_file"
                self.tls = ssl.create_default_context(cafile=settings.ca_file)
                if settings.cert_file:
                    key = "cert_file"
                    self.tls.load_cert_chain(settings.cert_file, settings.key_file)
        except (OSError, ValueError) as error:
            raise CallboxError(
                f"Cannot use mqtt.{key}, {getattr(settings, key)}: "
                f"{getattr(error, 'strerror', 'it is not UTF-8 text')}. Check the file."
            ) from error

    async def connect(self, will: tuple[str, str] | None = None) -> "Connection":
        """Speaks MQTT 5, which reports a denied publish, where the broker does."""
        try:
            return await Connection(self, MQTTProtocolVersion.MQTTv5, will).open()
        except _WrongProtocol:
            return await Connection(self, MQTTProtocolVersion.MQTTv311, will).open()


class Connection:
    def __init__(
        self, broker: Broker, protocol: MQTTProtocolVersion, will: tuple[str, str] | None
    ) -> None:
        self.protocol = "5" if protocol == MQTTProtocolVersion.MQTTv5 else "3.1.1"
        self.closed = asyncio.Event()
        self._address = broker.address
        self._loop = asyncio.get_running_loop()
        # By packet id; 0 is the answer to the connection itself.
        self._answers: dict[int, asyncio.Future[ReasonCode | None]] = {}
        self._client = client = Client(
            CallbackAPIVersion.VERSION2, protocol=protocol, reconnect_on_failure=False
        )
        client.connect_timeout = _CONNECT_SECONDS
        if broker.username:
            client.username_pw_set(broker.username, broker.password)
        if broker.tls:
            client.tls_set_context(broker.tls)
        if will:
            client.will_set(*will, qos=1, retain=True)
        # An exception would kill paho's thread, so its callbacks only hand over to the loop.
        client.on_connect = lambda _c, _u, _f, code, _p: self._soon(self._answer, 0, code)
        client.on_publish = lambda _c, _u, id, code, _p: self._soon(self._answer, id, code)
        client.on_subscribe = lambda _c, _u, id, codes, _p: self._soon(self._answer, id, codes[0])
        client.on_disconnect = lambda *_: self._soon(self._lost)

    async def open(self) -> "Connection":
        answer = self._expect(0)
        try:
            await asyncio.to_thread(self._client.connect, *self._address, _KEEPALIVE_SECONDS)
            self._client.loop_start()
            code = await asyncio.wait_for(answer, _CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            await self.close()
            reason = getattr(error, "verify_message", None) or getattr(error, "strerror", None)
            raise BrokerError(
                f"Cannot reach the broker at {self._address}: {reason or 'no answer'}. "
                "Start it, or check mqtt.url and mqtt.ca_file."
            ) from error
        if code is not None and not code.is_failure:
            return self
        await self.close()
        # An older broker names the protocol as its reason, or just hangs up.
        if code is None or code.getName() == "Unsupported protocol version":
            raise _WrongProtocol(
                f"The broker at {self._address} hung up. Check mqtt.url, and whether it wants TLS."
            )
        raise BrokerError(
            f"The broker at {self._address} refused the login: {code}. "
            "Check mqtt.username and the password."
        )

    def publish(
        self, topic: str, payload: str, *, retain: bool = False
    ) -> asyncio.Future[ReasonCode | None]:
        """Sends at QoS 1. The result is the broker's answer, or None if the connection ended."""
        return self._expect(self._client.publish(topic, payload, 1, retain).mid)

    def publish_once(self, topic: str, payload: str) -> None:
        """Sends at QoS 0, unless the broker is behind."""
        if not self._client.want_write():
            self._client.publish(topic, payload)

    async def subscribe(self, topic: str, receive: Callable[[str, bytes], None]) -> None:
        def hand_over(_client: Client, _data: object, message: MQTTMessage) -> None:
            self._soon(receive, message.topic, message.payload)

        self._client.message_callback_add(topic, hand_over)
        code = await self._expect(self._client.subscribe(topic, 1)[1] or 0)
        if code is None or code.is_failure:
            raise BrokerError(f"The broker refused a subscription to {topic}. Check its ACL.")

    async def close(self) -> None:
        self._client.disconnect()
        await asyncio.to_thread(self._client.loop_stop)
        self._lost()

    def _expect(self, packet: int) -> asyncio.Future[ReasonCode | None]:
        answer = self._answers[packet] = self._loop.create_future()
        if self.closed.is_set():
            self._answer(packet, None)
        return answer

    def _answer(self, packet: int, code: ReasonCode | None) -> None:
        if (answer := self._answers.pop(packet, None)) and not answer.done():
            answer.set_result(code)

    def _lost(self) -> None:
        self.closed.set()
        for packet in list(self._answers):
            self._answer(packet, None)

    def _soon(self, callback: Callable[..., None], *arguments: Any) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(callback, *arguments)
