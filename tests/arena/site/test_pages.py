"""The site's pages, in a browser."""

import contextlib
import re
import shutil
import socket
import subprocess
import textwrap
import zipfile
from pathlib import Path

import pytest
from helpers import ENVIRONMENT, after, needs_sandbox, run_arena, wait_until, write
from sites import BOT, new_league, serving

from arena.league.submitting import withdraw

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = needs_sandbox
NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")


@pytest.fixture(autouse=True)
def _patience(browser):
    """A page may wait for a check, or for an agent to be compiled."""
    expect.set_options(timeout=120_000)


def upload(page, path):
    page.set_input_files("#file", path)
    page.click("#upload button")


def sign_in(page, site, token):
    page.goto(f"{site.url}/submit")
    page.fill("#token", token)


def test_a_teams_page_says_what_is_true_from_a_refusal_to_a_withdrawal(page):
    tokens = new_league()
    message = page.locator("#message")
    with serving() as site:
        sign_in(page, site, tokens["red"])
        upload(page, write("zürich 1.py", "def choose(turn):\n    raise KeyError('<i>oops</i>')\n"))
        expect(message).to_have_text("Your last upload was refused, and you have no bot in play.")
        expect(page.locator("#team pre").first).to_contain_text("KeyError: '<i>oops</i>'")
        assert page.input_value("#file") == ""  # so the mended file is asked for again
        upload(page, write("zürich 1.py", BOT.format(name="red")))
        expect(message).to_have_text("Your bot is entered, and in play as number 1.")
        page.click("text=Standings")
        expect(page.locator('#standings [data-name="red"] .interval')).to_be_visible()
        expect(page.locator("#output")).to_contain_text("the secret of red")
        withdraw(Path("class"), "red")
        page.go_back()
        expect(message).to_contain_text("withdrawn")


def test_a_slow_upload_shows_how_much_of_it_has_been_sent(browser):
    tokens = new_league(agents=[])
    with serving() as site, browser.new_page() as page:
        sign_in(page, site, tokens["red"])
        network = page.context.new_cdp_session(page)
        network.send("Network.enable")
        slow = {"offline": False, "latency": 0, "downloadThroughput": -1}
        network.send("Network.emulateNetworkConditions", slow | {"uploadThroughput": 100_000})
        upload(page, write("bot.py", textwrap.dedent(BOT) + "# padding\n" * 300_000))
        expect(page.locator("#message")).to_have_text(re.compile(r"^Sending bot.py… [1-9]\d?%$"))
        assert site.json("/api/team", tokens["red"])["uploads"] == []
        network.send("Network.emulateNetworkConditions", slow | {"uploadThroughput": -1})
        expect(page.locator("#message")).to_contain_text("is entered")


def test_the_bots_in_a_zip_are_offered_and_options_reach_the_one_that_is_chosen(page):
    tokens = new_league()
    with zipfile.ZipFile("two.zip", "w") as archive:
        archive.writestr("fast.py", "def choose(turn): 1 / 0")
        archive.writestr("slow.py", "def choose(turn, pick=99): return turn.legal[pick]")
    with serving() as site:
        sign_in(page, site, tokens["red"])
        page.fill("#options", "pick=0")
        upload(page, "two.zip")
        expect(page.locator("#choices button")).to_have_text(["file=fast.py", "file=slow.py"])
        page.click("text='file=slow.py'")
        expect(page.locator("#message")).to_contain_text("is entered")


def test_pages_outlast_a_restart_and_keep_what_the_reader_opened(page):
    tokens = new_league(agents=["greedy"])
    slow_to_start = "import time\ntime.sleep(0.5)\n" + textwrap.dedent(BOT)
    with serving() as site:
        sign_in(page, site, tokens["red"])
        for number in (1, 2):
            upload(page, write("bot.py", f"raise KeyError({number})" + textwrap.dedent(BOT)))
            expect(page.locator("#team pre").first).to_contain_text(f"KeyError: {number}")
        page.reload()
        earlier = page.locator("#team details", has_text="KeyError: 1")
        earlier.locator("summary").click()
        upload(page, write("bot.py", slow_to_start))
        expect(page.locator("#message")).to_contain_text("being checked")
    expect(page.locator("#connection")).to_be_visible()
    with serving(site.port):
        expect(page.locator("#message")).to_contain_text("is entered")
        expect(page.locator("#connection")).to_be_hidden()
        expect(earlier.locator("pre")).to_be_visible()


def test_forfeits_arrive_with_their_count_and_no_reload(page):
    tokens = new_league(agents=["greedy"], games=4, book=str(write("book.txt", "a1 g7 b3\n")))
    source = (
        "def choose(turn):\n    assert turn.history[:3] != [{}, {}, {}]\n    return turn.legal[0]"
    )
    with serving() as site:
        sign_in(page, site, tokens["red"])
        upload(page, write("bot.py", source.format(*after("isolation", "a1 g7 b3").history)))
        expect(page.locator("[data-key=Forfeits] h3")).to_contain_text("4 crash")


def test_the_standings_carry_on_after_a_first_request_that_fails(page):
    new_league(agents=["random", "greedy"])
    with serving() as site:
        page.route("**/api/games?*", lambda route: route.abort(), times=1)
        page.route("**/results", lambda route: route.abort(), times=1)
        page.goto(site.url)
        expect(page.locator("#game-list a")).to_have_count(2)
        expect(page.locator("#viewer")).to_be_visible()


def start_game(page, site, game, agent="random"):
    page.goto(f"{site.url}/play")
    expect(page.locator("#table:not(.busy)")).to_be_visible()
    page.select_option("#game", game)
    page.select_option("#agent", agent)
    page.click("#new-game button")
    expect(page.locator("#table:not(.busy)")).to_be_visible()


def move(page, target):
    target.click()
    expect(page.locator("#table:not(.busy)")).to_be_visible()


def test_a_visitors_game_outlasts_a_reload_and_back_and_is_played_to_its_end(page):
    new_league("isolation:rows=5,cols=5")
    with serving() as site:
        start_game(page, site, "isolation")
        move(page, page.locator(".legal").first)
        board = page.inner_html("#board")
        for leave in (page.reload, lambda: (page.click("text=Standings"), page.go_back())):
            leave()
            expect(page.locator("#message")).to_contain_text("Your move")
            assert page.inner_html("#board") == board
            assert (page.input_value("#game"), page.input_value("#agent")) == (
                "isolation",
                "random",
            )
        while page.locator(".legal").count():
            move(page, page.locator(".legal").first)
        expect(page.locator("#message")).to_contain_text(re.compile("You (win|lose)"))


def test_jass_shows_its_bids_without_scrolling_and_each_finished_trick(page):
    new_league()
    page.set_viewport_size({"width": 1280, "height": 800})
    with serving() as site:
        start_game(page, site, "jass")
        offered = set(page.locator("#agent option").all_text_contents())
        assert {"determinized", "expert"} <= offered and not offered & {"solver", "rave", "tabular"}
        while not page.locator("#calls button").count():  # until it is the visitor who bids
            move(page, page.locator("#new-game button"))
        for shown in (page.locator("#calls"), page.locator("#board")):
            expect(shown).to_be_in_viewport(ratio=1)
        move(page, page.locator("#calls button").first)
        page.evaluate(
            """() => {
                const count = (kind) => document.querySelectorAll(`#board .${kind}`).length;
                window.seen = [];
                new MutationObserver(() => seen.push([count("card"), count("back")]))
                    .observe(document.getElementById("board"), { childList: true });
            }"""
        )
        move(page, page.locator(".legal").first)
        assert [8 + 4, 3 * 8] in page.evaluate("seen")  # a hand and a trick, and three hands' backs


@contextlib.contextmanager
def behind_nginx(site):
    """The address of the site behind a proxy with TLS, under a path."""
    key = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    subprocess.run(
        [*key.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    temporary = (f"{kind}_temp_path .;" for kind in "client_body proxy fastcgi uwsgi scgi".split())
    write(
        "nginx.conf",
        f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{ access_log off; {" ".join(temporary)} server {{
            listen 127.0.0.1:{port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
            location /class/ {{ proxy_pass {site.url}/; client_max_body_size 20m; }}
        }} }}
        """,
    )
    with subprocess.Popen([NGINX, "-p", Path.cwd(), "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            wait_until(Path("nginx.pid").exists)
            yield f"https://127.0.0.1:{port}/class/"
        finally:
            nginx.kill()


@pytest.mark.skipif(not NGINX, reason="nginx is not installed")
def test_the_site_works_behind_a_proxy_with_tls_under_a_path(browser):
    tokens = new_league()
    with (
        serving() as site,
        behind_nginx(site) as url,
        browser.new_page(ignore_https_errors=True) as page,
    ):
        trusting = ENVIRONMENT | {"SSL_CERT_FILE": "cert.pem", "ARENA_TOKEN": tokens["blue"]}
        assert (
            "certificate"
            in run_arena(
                "submit", write("bot.py", BOT), "--league", url, "--token", "x", status=2
            ).stderr
        )
        assert "is entered" in run_arena("submit", "bot.py", "--league", url, env=trusting).stdout
        page.goto(url)
        page.click("nav >> text=Submit")
        page.fill("#token", tokens["red"])
        upload(page, "bot.py")
        expect(page.locator("#message")).to_contain_text("is entered")
        page.click("nav >> text=Standings")
        expect(page.locator("#game-list a")).to_have_count(6)
        page.click("nav >> text=Play")
        expect(page.locator("#message")).to_contain_text("Your move")
