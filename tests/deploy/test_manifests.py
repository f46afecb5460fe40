"""What can be checked of Compose and Kubernetes with no engine and no cluster."""

import json
import os
import re
import subprocess

import kubernetes_validate
import pytest
import yaml

from tests.deploy.prometheus import DEPLOY
from tests.support import require
from urnstream.stream.cli.app import build_cli
from urnstream.stream.http.probes import CONSUMER_PORT
from urnstream.stream.service import DEFAULT_PORT

PORTS = {"consume": CONSUMER_PORT, "serve": DEFAULT_PORT}


def output_of(*command, **variables):
    return subprocess.check_output(command, env=os.environ | variables)


def compose_config(token):
    command = (require("docker-compose"), "-f", DEPLOY / "compose.yml", "config", "--format=json")
    return json.loads(output_of(*command, URNSTREAM_AUTH_TOKEN=token))


@pytest.fixture(scope="module")
def services():
    return compose_config(token="secret")["services"]


@pytest.fixture(scope="module")
def resources():
    by_kind = {}
    rendered = output_of(require("kubectl"), "kustomize", DEPLOY / "kubernetes")
    for resource in yaml.safe_load_all(rendered):
        by_kind.setdefault(resource["kind"], []).append(resource)
    return by_kind


def parse(command_line):
    """The real parser's reading of `urnstream COMMAND ...`. It raises on misuse."""
    program, name, *arguments = command_line
    assert program == "urnstream"
    return build_cli().commands[name].make_context(name, arguments)


def unknown_variables(names):
    known = {
        option.envvar for command in build_cli().commands.values() for option in command.params
    }
    return set(names) - known


def command_lines(service):
    command = service["command"]
    if command[:2] == ["sh", "-c"]:
        return [part.split() for part in re.split(r"\||&&", command[2])]
    return [command]


def test_the_real_parser_accepts_every_compose_command(services):
    ours = [service for service in services.values() if "build" in service]
    parsed = [parse(line) for service in ours for line in command_lines(service)]
    assert {context.info_name for context in parsed} == {"consume", "serve", "produce", "demo"}
    assert not unknown_variables(name for service in ours for name in service["environment"])


def test_compose_publishes_only_on_loopback_and_needs_a_token(services):
    published = [port for service in services.values() for port in service.get("ports", [])]
    assert {port["host_ip"] for port in published} == {"127.0.0.1"}
    with pytest.raises(subprocess.CalledProcessError):
        compose_config(token="")


def test_prometheus_looks_for_the_workers_where_compose_runs_them(services):
    (job,) = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())["scrape_configs"]
    ports = {target["names"][0]: target["port"] for target in job["dns_sd_configs"]}
    assert ports == {name: PORTS[services[name]["command"][1]] for name in ("query", "consumer")}


def test_kubernetes_resources_fit_their_schemas(resources):
    schemas = kubernetes_validate.latest_version()
    for kind in resources.keys() - {"ScaledObject"}:  # KEDA's schema is not part of Kubernetes
        for resource in resources[kind]:
            assert kubernetes_validate.validate(resource, schemas, strict=True)


def test_the_real_parser_accepts_every_kubernetes_command(resources):
    commands = set()
    for deployment in resources["Deployment"]:
        (container,) = deployment["spec"]["template"]["spec"]["containers"]
        commands.add(command := parse(container["args"]).info_name)
        assert container["ports"][0]["containerPort"] == PORTS[command]
    assert commands == {"consume", "serve"}
    assert not unknown_variables(resources["ConfigMap"][0]["data"])


def test_scaling_watches_the_group_that_the_consumers_join(resources):
    settings = resources["ConfigMap"][0]["data"]
    watched = resources["ScaledObject"][0]["spec"]["triggers"][0]["metadata"]
    assert watched["bootstrapServers"] == settings["URNSTREAM_KAFKA"]
    assert watched["topic"] == settings["URNSTREAM_TOPIC"]
    assert watched["consumerGroup"] == settings["URNSTREAM_GROUP"]
