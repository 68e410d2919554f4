"""The built book, opened in headless Chromium from localhost."""

import os
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urldefrag

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
FACTS = """async () => {
  if (window.MathJax) await MathJax.startup.promise;
  const all = selector => [...document.querySelectorAll(selector)];
  await Promise.allSettled(all("img").map(image => image.decode()));
  return {
    ids: all("[id]").map(element => element.id),
    links: all("a[href]").map(link => link.href),
    equations: all("mjx-container").length,
    faults: {
      "unset equations": all(".math").filter(math => !math.querySelector("mjx-container")).map(math => math.innerText),
      "bad equations": all("mjx-merror").map(error => error.title),
      "broken images": all("img").filter(image => !image.naturalWidth).map(image => image.src),
      "no alternative text": all("article img").filter(image => !/ .* /.test(image.alt)).map(image => image.src),
      "no caption": all("article img").filter(image => !image.closest("figure")?.querySelector("figcaption"))
        .map(image => image.alt),
      "error output": all(".stderr, .traceback").map(output => output.innerText),
      "sideways scrolling": document.documentElement.scrollWidth > innerWidth ? [document.body.scrollWidth] : [],
    },
  };
}"""

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")


class Silent(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def built(book, tmp_path_factory):
    """By `make book`, with no data and an empty cache."""
    folder = tmp_path_factory.mktemp("book")
    environment = {name: value for name, value in os.environ.items() if name != "REPROLIB_DATA"}
    command = ["make", "--old-file=install", "book", f"BIN={Path(sys.executable).parent}", f"BUILD={folder}"]
    environment["REPROLIB_CACHE"] = str(folder / "cache")
    run = subprocess.run(command, cwd=book.parent, env=environment, capture_output=True, text=True)
    assert run.returncode == 0 and "WARNING" not in run.stdout + run.stderr, run.stdout + run.stderr
    assert not (folder / "cache/runs").exists(), "It trained."
    return folder / "_build/html"


@pytest.fixture(scope="module")
def site(built):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Silent, directory=built)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def tab(site):
    """A phone's tab that lets no request leave the site, and a list of what went wrong in it."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page, faults = browser.new_page(viewport={"width": 390, "height": 800}), []
        page.route(lambda url: not url.startswith(site), lambda route: route.abort())
        page.on("request", lambda request: request.url.startswith(site) or faults.append(f"outside: {request.url}"))
        page.on("response", lambda reply: reply.status < 400 or faults.append(f"{reply.status}: {reply.url}"))
        page.on("console", lambda message: message.type != "error" or faults.append(f"{page.url}: {message.text}"))
        page.on("pageerror", lambda error: faults.append(f"{page.url}: {error}"))
        yield page, faults
        browser.close()


def test_every_page_is_whole(built, site, tab, book):
    (page, faults), seen = tab, {}
    names = [file.relative_to(built).as_posix() for file in sorted(built.glob("book/**/*.html"))]
    assert len(names) == len([*book.glob("**/*.md"), *book.glob("chapters/*/*.ipynb")])
    for name in [*names, "genindex.html", "search.html"]:
        page.goto(site + name)
        seen[name] = facts = page.evaluate(FACTS)
        faults += [f"{name}: {kind}: {found}" for kind, found in facts["faults"].items() if found]
        assert facts["equations"] >= 5 or "chapters/" not in name
    for name, facts in seen.items():
        for address, fragment in {urldefrag(unquote(link)) for link in facts["links"] if link.startswith(site)}:
            target = address.removeprefix(site)
            if not (built / target).is_file() or (fragment and fragment not in seen[target]["ids"]):
                faults.append(f"{name}: broken link to {target}#{fragment}")
    assert faults == []


def test_the_scorecard_links_each_claim_to_its_figure(site, tab):
    page, faults = tab
    page.goto(site)
    links = page.locator(".scorecard th a")
    expect(links).to_have_count(27)
    links.get_by_text("W5").click()
    expect(page.locator("figure:target figcaption")).to_contain_text("W5:")
    assert faults == []


def test_search_finds_attention(site, tab):
    page, faults = tab
    page.goto(f"{site}search.html?q=attention")
    expect(page.locator("#search-results li a", has_text="CPRFA").first).to_be_visible(timeout=30_000)
    assert faults == []
