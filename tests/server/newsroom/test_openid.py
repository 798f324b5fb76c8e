"""Signing in through a mock provider that runs on this machine."""

import json
import secrets
import sys
import time
from base64 import b64encode, urlsafe_b64encode
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl

import httpx
import pytest
from joserfc import jwt
from joserfc.jwk import RSAKey
from playwright.sync_api import expect
from real_parts import Server

from dateline.errors import InputError
from dateline.server.runtime.launch import check_settings
from dateline.site.config import load_config
from dateline.store.site_store import Store

SECRET = "the-clients-secret"
KEY, OTHER_KEY = (RSAKey.generate_key(2048, {"kid": "1"}) for _ in range(2))
ANA = {"sub": "7", "email": "Ana@news.example", "email_verified": True}


class Provider(BaseHTTPRequestHandler):
    """It signs in Ana. A test can add `claims` for the ID token and `userinfo`, as JSON, to the request for a code."""

    asked = {}

    def do_GET(self):
        url, issuer = httpx.URL(self.path), f"http://{self.headers['host']}"
        if url.path == "/authorize":
            self.asked[code := secrets.token_hex()] = dict(url.params)
            back = httpx.URL(url.params["redirect_uri"], params={"code": code, "state": url.params["state"]})
            return self.answer({}, 302, location=str(back))
        if url.path == "/userinfo":
            return self.answer(json.loads(bytes.fromhex(self.headers["authorization"].removeprefix("Bearer "))))
        if url.path == "/keys":
            return self.answer({"keys": [KEY.as_dict(private=False)]})
        paths = {"authorization_endpoint": "authorize", "token_endpoint": "token", "userinfo_endpoint": "userinfo"}
        addresses = {name: f"{issuer}/{path}" for name, path in (paths | {"jwks_uri": "keys"}).items()}
        return self.answer({"issuer": issuer, "id_token_signing_alg_values_supported": ["RS256"], **addresses})

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode()))
        asked = self.asked.pop(form["code"], {})
        challenge = urlsafe_b64encode(sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=")
        is_client = self.headers["authorization"] == f"Basic {b64encode(f'dateline:{SECRET}'.encode()).decode()}"
        is_same = (asked.get("code_challenge"), asked.get("redirect_uri")) == (challenge, form["redirect_uri"])
        if not (is_client and is_same):
            return self.answer({"error": "invalid_grant", "error_description": form["code"]}, 400)
        now, issuer = int(time.time()), f"http://{self.headers['host']}"
        claims = ANA | {"iss": issuer, "aud": "dateline", "iat": now, "exp": now + 600, "nonce": asked["nonce"]}
        claims = {name: v for name, v in (claims | json.loads(asked.get("claims", "{}"))).items() if v is not None}
        token = jwt.encode({"alg": "RS256", "kid": "1"}, claims, OTHER_KEY if "other_key" in asked else KEY)
        access = asked.get("userinfo", json.dumps(claims)).encode().hex()
        return self.answer({"access_token": access, "token_type": "Bearer", "id_token": token})

    def answer(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in (headers | {"content-type": "application/json"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as provider:
        Thread(target=provider.serve_forever, daemon=True).start()
        server = Server(tmp_path_factory.mktemp("openid"))
        server.env |= {
            "DATELINE_OPENID__ISSUER": f"http://127.0.0.1:{provider.server_port}",
            "DATELINE_OPENID__CLIENT_ID": "dateline",
            "DATELINE_OPENID__CLIENT_SECRET": SECRET,
            "DATELINE_OPENID__REDIRECT_URL": f"{server.url}/newsroom/openid-return",
        }
        with Store(server.data) as store:
            store.editors.add("ana@news.example", "administrator", None)
        try:
            server.start()
            yield server
        finally:
            server.kill()
            provider.shutdown()


def way_back(client, **changes):
    """The address to which the provider sends the browser."""
    there = httpx.URL(client.get("openid", follow_redirects=False).headers["location"])
    changes = {name: json.dumps(value) for name, value in changes.items()}
    return httpx.get(there.copy_merge_params(changes), trust_env=False).headers["location"]


def is_in(client):
    return client.get("account").url.path == "/newsroom/account"


ANSWERS = [
    ({}, 200),
    ({"claims": {"email": None}, "userinfo": ANA}, 200),
    ({"claims": {"email_verified": None, "xms_edov": True}}, 200),
    ({"claims": {"email_verified": "true"}}, 200),
    ({"claims": {"email": "unlisted@news.example"}}, 403),
    ({"claims": {"email": "ａna@news.example"}}, 403),
    ({"claims": {"email_verified": False}}, 403),
    ({"claims": {"email_verified": None}}, 403),
    ({"claims": {"email": None}, "userinfo": ANA | {"sub": "8"}}, 502),
    ({"claims": {"nonce": "another"}}, 502),
    ({"claims": {"aud": "another"}}, 502),
    ({"claims": {"iss": "https://another.example"}}, 502),
    ({"claims": {"exp": 1}}, 502),
    ({"other_key": True}, 502),
]


@pytest.mark.parametrize("case", range(len(ANSWERS)))
def test_only_a_sound_token_for_a_listed_and_confirmed_address_gets_in(site, stranger, case):
    (changes, status), client = ANSWERS[case], stranger(f"192.0.2.{100 + case}")
    assert (client.get(way_back(client, **changes)).status_code, is_in(client)) == (status, status == 200)
    if changes == {"claims": {"email_verified": None}}:
        assert "have it send the claims email and email_verified" in site.log


def test_the_way_back_works_once_and_only_in_the_browser_that_left(site, stranger):
    client, other, copy = (stranger("192.0.2.31") for _ in range(3))
    back = way_back(client)
    copy.cookies.update(client.cookies)
    way_back(other)
    assert (other.get(back).status_code, is_in(other)) == (403, False)
    assert (client.get(back).status_code, is_in(client)) == (200, True)
    assert (copy.get(back).status_code, is_in(copy)) == (502, False)
    assert "invalid_grant" in site.log
    kept = site.log.encode() + b"".join(file.read_bytes() for file in site.data.rglob("*") if file.is_file())
    assert not any(secret.encode() in kept for secret in (SECRET, httpx.URL(back).params["code"]))


def test_having_no_password_is_not_an_empty_one(stranger):
    assert stranger("192.0.2.33").submit("sign-in", name="ana@news.example", password="").status_code == 401


@pytest.mark.parametrize("wrong", [{"issuer": "http://id.example"}, {"redirect_url": "https://news.example/"}])
def test_unsafe_or_mistaken_settings_are_refused_without_the_secret(wrong):
    right = {"issuer": "https://id.example", "redirect_url": "https://news.example/newsroom/openid-return"}
    right |= {"client_id": "dateline", "client_secret": SECRET}
    assert SECRET not in repr(load_config(None, openid=right))
    with pytest.raises(InputError, match=next(iter(wrong))) as error:
        load_config(None, openid=right | wrong)
    assert SECRET not in str(error.value)


def test_a_server_without_the_extra_says_how_to_install_it(monkeypatch):
    provider = {"issuer": "https://id.example", "redirect_url": "https://news.example/newsroom/openid-return"}
    monkeypatch.setitem(sys.modules, "authlib", None)
    with pytest.raises(InputError, match="--extra openid"):
        check_settings(load_config(None, openid=provider | {"client_id": "dateline", "client_secret": SECRET}))


def test_on_a_phone_an_administrator_signs_in_and_adds_a_viewer(site, browser):
    with browser.new_context(viewport={"width": 375, "height": 740}, timezone_id="Asia/Kolkata") as context:
        context.set_default_timeout(90_000)
        page = context.new_page()
        page.goto(f"{site.url}/newsroom/editors")
        page.get_by_text("Sign in with your work account").click()
        page.get_by_label("Name or email address").fill("Bo Lind")
        page.get_by_role("combobox", name="Role", exact=True).select_option("viewer")
        page.get_by_label("Signs in with").select_option(label="A password")
        page.get_by_role("button", name="Add").click()
        password = page.locator("#password").inner_text()
        expect(page.locator("#log li").first).to_contain_text("Added bo lind as a viewerana@news.example")
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        page.get_by_role("link", name="Account").click()
        page.get_by_role("button", name="Sign out").click()
        page.get_by_label("Name or email address").fill("Bo Lind")
        page.get_by_label("Password").fill(password)
        page.keyboard.press("Enter")
        page.get_by_role("navigation").get_by_text("Rules").click()
        expect(page.get_by_role("button", name="Take down")).to_be_disabled(timeout=60_000)
