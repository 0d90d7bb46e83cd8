import os
import re
import stat
import subprocess

import pytest
import trustme
from playwright.sync_api import expect

import kinact as client
from kinact_server.api.app import create_app
from kinact_server.runtime.catalogue import Catalogue
from kinact_server.runtime.service import create_service
from kinact_server.runtime.settings import Limits
from kinact_server.streams.demo import Demo
from support import COUNTS, Server, kinact, line, refusal, until

TOKEN = 'se"cr&t/+=?'
OPEN = {"/", "/workout", "/dashboard/{name}", "/dashboard/{folder}/{name}", "/healthz", "/readyz"}


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("logs") / "server.log"


@pytest.fixture(scope="module")
def locked(log):
    with log.open("w") as file, Server("--token", TOKEN, "--access-log", stderr=file) as server:
        yield server


def routes(router):
    for route in router.routes:
        if hasattr(route, "path"):
            yield from ((method, route.path) for method in getattr(route, "methods", ["socket"]))
        else:
            yield from routes(route.original_router)


def test_without_the_token_every_route_refuses_but_health_and_the_dashboard(locked):
    service = create_service(Catalogue(), "cpu", Limits(), demo=Demo())
    found = set(routes(create_app(service, TOKEN, ()).router))
    assert {"/openapi.json", "/v1/streams/{name}/watch", "/v1/demo/displace"} < {
        p for _, p in found
    }
    for method, route in found | {("GET", "/a-route-of-tomorrow")}:
        path = route.replace("{folder}/{name}", "views/stage.js").replace("{name}", "main.js")
        for query in "", "?token=wrong", "?token=%C3%A9":
            if method == "socket":
                assert (
                    refusal(locked, path[len("/v1/streams/") :] + query)["code"] == "unauthorized"
                )
            else:
                status = locked.request(method, path + query).status_code
                assert status == (200 if route in OPEN else 401), route


def test_the_token_travels_in_a_header_or_the_query_and_reaches_no_log(locked, log):
    bearer = {"Authorization": f"bearer {TOKEN}"}
    assert locked.request("GET", "/v1/models", headers=bearer).is_success
    assert locked.request("GET", "/metrics", params={"token": TOKEN}).is_success
    with locked.connect("logged?key=hush&token=se%22cr%26t/%2B=?") as socket:
        assert until(socket, "hello")
    text = log.read_text()
    assert "GET /metrics HTTP" in text
    assert "/v1/streams/logged" in text
    assert not re.search("token=|hush|cr%26t", text)


def test_clients_take_the_token_as_an_option_a_variable_or_the_link(locked, recording):
    replay = "replay", recording, "--speed", 0, "--server", locked.url
    assert "elbow_flexion_left × 2" in kinact(*replay, "--token", TOKEN).stdout
    copied = os.environ | {"KINACT_TOKEN": f" {TOKEN}\n"}
    assert "× 2" in kinact("detect", recording, "--server", locked.url, env=copied).stdout
    assert client.Client(f"{locked.url}/#token=se%22cr%26t/%2B%3D?").models()
    refused = kinact(*replay)
    assert (refused.returncode, "KINACT_TOKEN" in refused.stderr) == (1, True)
    with pytest.raises(client.KinactError, match="not this server's"):
        next(client.Client(locked.url, "wrong").events())


def test_a_page_from_elsewhere_is_refused_even_with_the_token(locked):
    headers = {"Authorization": f"Bearer {TOKEN}", "Host": "gpu.example"}
    for origin, status in ("https://gpu.example", 200), ("https://evil.example", 403):
        reply = locked.request("GET", "/v1/models", headers=headers | {"Origin": origin})
        assert reply.status_code == status


def test_a_proxy_cannot_open_a_loopback_server_that_has_no_token(http):
    reply = http.get("/v1/streams", headers={"X-Forwarded-For": "192.0.2.7"})
    assert (reply.status_code, "--token" in reply.json()["message"]) == (403, True)


def test_off_loopback_it_makes_a_token_keeps_it_and_prints_a_link(tmp_path):
    links = []
    for _ in range(2):
        with Server("--host", "0.0.0.0", env=os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}) as s:
            links.append(next(text for text in s.process.stdout if "#token=" in text).split()[-1])
            assert s.request("GET", "/v1/models").status_code == 401
            assert client.Client(links[-1]).models()
    [kept] = tmp_path.rglob("token")
    assert {link.partition("#token=")[2] for link in links} == {kept.read_text().strip()}
    assert stat.S_IMODE(kept.stat().st_mode) == 0o600


def test_tls_serves_streams_and_rest_and_an_unknown_certificate_is_named(tmp_path, recording):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "a")
    trusting = os.environ | {"SSL_CERT_FILE": str(tmp_path / "ca.pem")}
    with Server("--tls-cert", tmp_path / "a", stderr=subprocess.DEVNULL) as server:
        assert server.url.startswith("https://")
        for command in ("replay", "--speed", 0), ("detect",):
            arguments = *command, recording, "--server", server.url
            assert "elbow_flexion_left × 2" in kinact(*arguments, env=trusting).stdout
            assert "SSL_CERT_FILE" in kinact(*arguments).stderr
    assert "PEM" in kinact("serve", "--tls-cert", recording).stderr


def test_the_dashboard_asks_for_the_token_once(locked, page, frames):
    with locked.connect("ward", additional_headers={"Authorization": f"Bearer {TOKEN}"}) as sender:
        for frame in frames:
            sender.send(line(frame))
        page.goto(locked.url)
        expect(page.locator("#state")).to_contain_text("needs its token")
        for token, part, text in ("no", "#state", "not this server's"), (TOKEN, "#streams", "ward"):
            page.get_by_label("Token").fill(token)
            page.keyboard.press("Enter")
            expect(page.locator(part)).to_contain_text(text)
        page.reload()
        expect(page.locator("#counts")).to_contain_text(str(COUNTS["elbow_flexion_left"]))


def test_the_link_opens_the_dashboard_and_the_api_page_loads_nothing_from_elsewhere(locked, page):
    asked, query = [], "token=se%22cr%26t/%2B%3D"
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{locked.url}/#{query}?")
    expect(page.locator("#model")).to_have_text("exercise")
    assert "token" not in page.url
    page.goto(f"{locked.url}/docs?{query}?")
    expect(page.locator("body")).to_contain_text("/v1/classify")
    assert all(url.startswith((locked.url, "data:")) for url in asked)


def test_the_api_page_takes_a_pasted_token_and_tries_routes_with_it(locked, page):
    page.goto(f"{locked.url}/docs?token=se%22cr%26t/+=?")
    page.get_by_text("/v1/models").click()
    page.get_by_role("button", name="Try it out").click()
    with page.expect_response("**/v1/models") as response:
        page.get_by_role("button", name="Execute").click()
    assert response.value.status == 200
