"""The journal, the outbox and MQTT."""
