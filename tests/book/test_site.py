"""Every page of the built site, in Chromium. `make site` builds it."""

import re
import shutil
import unicodedata
from decimal import Decimal

import pytest
from PIL import Image, ImageDraw
from sphinx_external_toc.parsing import parse_toc_yaml

import mptlib as mpt
from book.tools import ROOT

SITE = ROOT / "_build" / "html"
PAGES = [re.sub(r"(\.\w+)?$", ".html", name, count=1) for name in parse_toc_yaml(ROOT / "_toc.yml")]


@pytest.fixture(scope="module")
def site(serve, unavailable):
    if not SITE.exists():
        unavailable("the site is not built: run `make site`")
    return serve(SITE)


@pytest.fixture
def faults(visit, inspect):
    def faults(home, name):
        page = visit(home, name)
        page.add_style_tag(content="* { transition: none !important; animation: none !important }")
        page.evaluate("document.querySelectorAll('article details').forEach(d => d.open = true)")
        found = []
        for check in "maths", "markup", "images", "links", "sideways", "legibility":
            found += inspect(page, check)
        page.set_viewport_size({"width": 360, "height": 740})
        page.evaluate("Object.assign(document.documentElement.dataset, {theme: 'dark'})")
        page.evaluate("new Promise(requestAnimationFrame)")
        return found + inspect(page, "sideways") + inspect(page, "legibility") + page.faults

    return faults


@pytest.mark.parametrize("name", [*PAGES, "search.html"])
def test_page(site, faults, name):
    found = faults(site, name)
    assert not found, "\n".join(found)


def test_every_check_can_fail(site, serve, faults, tmp_path):
    shutil.copytree(SITE, tmp_path, dirs_exist_ok=True)
    clear = Image.new("RGBA", (200, 200))
    ImageDraw.Draw(clear).line((50, 0, 200, 200), "black", 9)
    clear.save(tmp_path / "book" / "clear.png")
    planted = {
        "maths error: Missing superscript": r'<div class="math">\[x^\]</div>',
        "maths error: \\nosuch": r'<div class="math">\[\nosuch\]</div>',
        "raw markup: $x$": "<p>$x$</p>",
        "raw markup: **bold**": "<p>**bold**</p>",
        "outside request": f'<script src="{site}/_static/doctools.js"></script>',  # another port
        "script error": "<script>nosuch()</script>",
        "missing": '<link rel="stylesheet" href="gone.css">',
        "gone.html": '<a href="gone.html">a page</a>',
        "#gone": '<a href="../search.html#gone">an anchor</a>',
        "broken image": '<img src="gone.png" alt="Gone">',
        "no alt text": '<img src="clear.png" alt="clear.png">',
        "faint figure": '<img src="clear.png" alt="Black on clear" style="background: none">',
        "faint text: Black": '<p style="color: black">Black</p>',
        "cut off: Wide": '<p style="width: 500px">Wide</p>',
        "scrolls sideways": "<style>body { min-width: 400px }</style>",
    }
    page = tmp_path / "book" / "explorer.html"
    html = page.read_text("utf-8").replace("</article>", "".join(planted.values()) + "</article>")
    page.write_text(html, "utf-8")
    found = "\n".join(faults(serve(tmp_path), "book/explorer.html"))
    assert [fault for fault in planted if fault not in found] == []


def test_front_door_leads_to_the_first_page(site, visit):
    page = visit(site, "search.html")
    page.goto(site, wait_until="commit")
    page.wait_for_url(f"{site}/{PAGES[0]}")


def test_search(site, visit):
    page = visit(site, PAGES[0])
    page.locator(".search-button__button:visible").first.click()
    page.locator("input[name=q]:visible").fill("corner")
    page.keyboard.press("Enter")
    page.wait_for_url("**/search.html?q=corner")
    page.locator("#search-results a[href*='explorer.html']").first.click()
    page.wait_for_selector("#risk-explorer svg")
    assert page.faults == []


def test_explorer_follows_its_sliders_and_the_library(site, visit):
    page = visit(site, "book/explorer.html")
    assert page.locator("article h1").inner_text().startswith("Explorer")
    page.wait_for_function("""() => {
        const svg = document.querySelector("#risk-explorer svg");
        return Math.abs(svg.viewBox.baseVal.width - svg.clientWidth) < 2;
    }""")  # drawn at the size that it is shown

    def drawn():
        parts = [".risk", "circle", ".floor"]
        return [page.locator(f"svg .finite {part}").evaluate("e => e.outerHTML") for part in parts]

    moves = {"Tests m": "Right", "Tail index": "Right", "Family": "Right", "Difficulty": "Left"}
    for label, key in moves.items():
        before = drawn()
        page.get_by_label(label).press(f"Arrow{key}")
        assert all(old != new for old, new in zip(before, drawn(), strict=True)), label

    regime = mpt.Regime(mpt.Pareto(gamma=5), C=0.3)
    model = regime.model(p=1000**-0.5)
    best = mpt.best_alpha(model, 1000)
    expected = [
        *(best, regime.optimal_alpha),
        *(model.bfdr_floor, regime.bfdr_floor),
        *(mpt.exact_bh(model, 1000, best).rates.risk, regime.risk),
        *(model.rates(model.oracle_threshold()).risk, regime.risk),
    ]
    shown = page.locator("#risk-explorer tbody td").all_inner_texts()
    plain = (unicodedata.normalize("NFKC", text).replace(" × 10−", "e-") for text in shown)
    for text, value in zip(plain, expected, strict=True):
        last_digit = 10.0 ** Decimal(text).as_tuple().exponent
        assert float(text) == pytest.approx(value, abs=0.6 * last_digit)
    assert page.faults == []


def test_explorer_draws_every_stop(site, visit):
    broken = visit(site, "book/explorer.html").evaluate("""() => {
        const sliders = [...document.querySelectorAll("#risk-explorer input")], broken = [];
        function sweep([slider, ...rest]) {
            for (let stop = 0; stop <= slider.max; stop++) {
                slider.value = stop;
                if (rest.length) { sweep(rest); continue; }
                slider.dispatchEvent(new Event("input", {bubbles: true}));
                if (/NaN|undefined|Infinity/.test(slider.closest("#risk-explorer").innerHTML))
                    broken.push(sliders.map(s => s.value).join());
            }
        }
        sweep(sliders);
        return broken;
    }""")
    assert broken == []
