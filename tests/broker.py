"""One real Apache Kafka broker on loopback. `python -m tests.broker` runs a throwaway one."""

import base64
import hashlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import platformdirs
from kafka import KafkaAdminClient

POM = Path(__file__).with_name("broker.pom.xml")
PROGRAMS = ("java", "keytool", "mvn")
USER, PASSWORD = "reader", "a-throwaway-password"
STARTUP_SECONDS = 180

PROPERTIES = """
process.roles=broker,controller
node.id=1
log.dirs={folder}/log
controller.quorum.voters=1@127.0.0.1:{controller}
controller.listener.names=CONTROLLER
inter.broker.listener.name=PLAINTEXT
listeners={listeners},CONTROLLER://127.0.0.1:{controller}
advertised.listeners={listeners}
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL
ssl.keystore.type=PKCS12
ssl.keystore.location={folder}/broker.p12
ssl.keystore.password={password}
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256
listener.name.sasl_ssl.plain.sasl.jaas.config={security}.plain.PlainLoginModule required \
user_{user}="{password}";
listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config={security}.scram.ScramLoginModule required;
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
share.coordinator.state.topic.replication.factor=1
share.coordinator.state.topic.min.isr=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=3000
log.cleaner.backoff.ms=200
log.cleaner.dedupe.buffer.size=8388608
log.index.size.max.bytes=1048576
"""


def classpath():
    """Kafka's jars, which Maven fetches once into the user's cache."""
    digest = hashlib.sha256(POM.read_bytes()).hexdigest()[:12]
    jars = platformdirs.user_cache_path("urnstream") / f"kafka-{digest}"
    if not jars.exists():
        print(f"Fetching Apache Kafka into {jars}", file=sys.stderr)
        jars.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        partial = Path(tempfile.mkdtemp(dir=jars.parent))
        run(
            "mvn",
            "-q",
            "-B",
            "-f",
            POM,
            "dependency:copy-dependencies",
            f"-DoutputDirectory={partial}",
        )
        with suppress(OSError):  # another process got there first
            partial.rename(jars)
        shutil.rmtree(partial, ignore_errors=True)
    return f"{jars}/*"


def java(*arguments, heap="512m"):
    """The command that runs a class, or a source file, with Kafka's jars."""
    quiet = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
    return ["java", f"-Xmx{heap}", "-XX:+UseSerialGC", quiet, "-cp", classpath(), *arguments]


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def free_ports(count):
    with ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


class Broker:
    """Listens in plain text at `address`, with TLS at `tls_address` and SASL at `sasl_address`.

    As a context manager it runs in a temporary folder. It can be stopped and started meanwhile.
    """

    def __init__(self, port=None):
        spare, tls, sasl, self._controller_port = free_ports(4)
        self.port = port or spare
        self.address, self.tls_address, self.sasl_address = (
            f"127.0.0.1:{number}" for number in (self.port, tls, sasl)
        )
        self.process = None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="urnstream-kafka-"))
        self.certificate = self.folder / "broker.pem"
        self._properties = self.folder / "server.properties"
        try:
            self._make_certificate()
            self._format()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        self.stop(signal.SIGKILL)
        shutil.rmtree(self.folder)

    def start(self):
        log = self.folder / "broker.log"
        with log.open("a") as output:
            command = java("kafka.Kafka", self._properties)
            self.process = subprocess.Popen(command, stdout=output, stderr=output)
        deadline = time.monotonic() + STARTUP_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.1)
        raise RuntimeError(f"Kafka did not start:\n{log.read_text()[-4000:]}")

    def stop(self, how=signal.SIGTERM):
        if self.process:
            self.process.send_signal(how)
            self.process.wait()

    def admin(self):
        return closing(KafkaAdminClient(bootstrap_servers=self.address))

    def create_topic(self, partitions=1, name=None, configs=None):
        """Returns the topic's name, which is a fresh one unless given."""
        name = name or f"topic-{uuid.uuid4().hex[:8]}"
        topic = {"num_partitions": partitions, "replication_factor": 1, "configs": configs or {}}
        with self.admin() as admin:
            admin.create_topics({name: topic}, wait_for_metadata=True)
        return name

    def _make_certificate(self):
        keystore = ["-keystore", self.folder / "broker.p12", "-storepass", PASSWORD]
        subject = ["-dname", "CN=broker", "-ext", "san=ip:127.0.0.1"]
        run("keytool", "-genkeypair", "-keyalg", "EC", *subject, *keystore)
        self.certificate.write_text(run("keytool", "-exportcert", "-rfc", *keystore))

    def _format(self):
        listeners = f"PLAINTEXT://{self.address},SSL://{self.tls_address}"
        self._properties.write_text(
            PROPERTIES.format(
                folder=self.folder,
                listeners=f"{listeners},SASL_SSL://{self.sasl_address}",
                controller=self._controller_port,
                security="org.apache.kafka.common.security",
                user=USER,
                password=PASSWORD,
            )
        )
        cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        scram = f"SCRAM-SHA-256=[name={USER},password={PASSWORD}]"
        options = [f"--cluster-id={cluster}", "-c", self._properties, "--add-scram", scram]
        run(*java("-XX:TieredStopAtLevel=1", "kafka.tools.StorageTool", "format", *options))


def main():
    if missing := [program for program in PROGRAMS if not shutil.which(program)]:
        sys.exit(f"Kafka needs Java 17 or later and Maven. Not found: {', '.join(missing)}")
    port = int(os.environ.get("KAFKA_PORT") or 9092)
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        sys.exit(f"Cannot listen on port {port} ({error.strerror}). Set KAFKA_PORT to another.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), Broker(port) as broker:
        print(f"Kafka is ready at {broker.address}. Ctrl-C stops and erases it.", flush=True)
        sys.exit(broker.process.wait())


if __name__ == "__main__":
    main()
