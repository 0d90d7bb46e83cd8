"""The wheel and the containers' files. No Docker engine is needed."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from support import ROOT, Server, free_port, need


@pytest.fixture(scope="module")
def services():
    alone, docker = shutil.which("docker-compose"), shutil.which("docker")
    command = [alone] if alone else [docker, "compose"]
    need(command[0] and not subprocess.call([*command, "version"]), "docker compose")

    def resolved(*options):
        text = subprocess.check_output([*command, *options, "config", "--format", "json"], cwd=ROOT)
        return json.loads(text)["services"]

    return resolved


def test_compose_starts_only_the_demo_and_only_on_loopback(services):
    [(name, demo)] = services().items()
    assert (name, [port["host_ip"] for port in demo["ports"]]) == ("demo", ["127.0.0.1"])


def test_only_the_demo_takes_pictures_without_tls(services):
    everything = services("--profile", "*")
    assert [name for name, each in everything.items() if "unencrypted" in str(each)] == ["demo"]


def test_compose_serves_the_users_own_folder_of_models_which_git_ignores(services):
    [mount] = [each for each in services()["demo"]["volumes"] if each["target"] == "/models"]
    assert (mount["source"], mount["read_only"]) == (str(ROOT / "my_models"), True)
    assert subprocess.call(["git", "check-ignore", "my_models/mine.safetensors"], cwd=ROOT) == 0


def test_the_temporary_folder_has_a_size_and_triton_loads_from_elsewhere(services):
    gpu = services("--profile", "gpu")["gpu"]
    assert gpu["tmpfs"] == ["/tmp:size=4g,mode=1777"]
    [home] = [each["target"] for each in gpu["volumes"] if each["type"] == "volume"]
    for variable in "TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR":
        assert f"{variable}={home}/" in (ROOT / "docker/Dockerfile").read_text()


def test_compose_agrees_with_the_dockerfile_and_nginx(services):
    everything = services("--profile", "*")
    stages = re.split(r"(?m)^FROM \S+ AS ", (ROOT / "docker/Dockerfile").read_text())
    not_root = {stage.split()[0] for stage in stages if "\nUSER 10001" in stage}
    assert {each["build"]["target"] for each in everything.values() if "build" in each} == not_root
    upstream = re.findall(r"server (\w+):8000", (ROOT / "docker/nginx.conf").read_text())
    assert upstream == list(everything["cluster"]["depends_on"])
    assert {name for name, each in everything.items() if "ports" in each} == {
        "demo",
        "gpu",
        "cluster",
    }


@pytest.mark.timeout(600)
def test_the_wheel_runs_the_demo_in_a_clean_environment_as_the_cpu_image_does(tmp_path):
    need(os.environ.get("CI"), "CI=true, as it downloads every dependency")
    subprocess.run(["sh", ROOT / "docker/install.sh", tmp_path / "env", "cpu"], check=True)
    port, models = free_port(), tmp_path / "models"
    models.mkdir()
    settings = {"HOME": tmp_path, "KINACT_HOST": "0.0.0.0", "KINACT_MODELS": models}
    settings |= {"KINACT_PORT": str(port), "KINACT_TOKEN": "", "KINACT_ALLOW_ORIGIN": ""}
    options = {"program": [tmp_path / "env/bin/kinact"], "env": settings, "cwd": tmp_path}
    health = [sys.executable, ROOT / "docker/health.py"]
    with Server("--no-browser", "--speed", 5, command="demo", port=port, **options) as server:
        link = next(text for text in server.process.stdout if "#token=" in text)
        assert any("repetition 1" in text for text in server.process.stdout)
        reply = server.request("GET", f"/v1/models?{link.strip().partition('#')[2]}").json()
        assert [model["name"] for model in reply["models"]] == ["everyday", "exercise"]
        package = ROOT / "server/kinact_server"
        for file in package.glob("dashboard/**/*.*"):
            reply = server.request("GET", f"/{file.relative_to(package).as_posix()}")
            assert reply.content == file.read_bytes()
        assert subprocess.call(health, env=settings) == 0
    assert subprocess.call(health, env=settings, stderr=subprocess.DEVNULL) == 1
