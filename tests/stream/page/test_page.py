"""The page in real Chromium, filled by real workers. Any console error fails a test."""

import re

import pytest
from playwright.sync_api import expect

from tests.support import Process, free_port

HOSTILE = ["<script>alert(1)</script>", '"><img/src=x/onerror=alert(1)>', "&lt;b&gt;", "w" * 5000]


def start(store, *options, port=0, env=None):
    return Process("run", "--store", store, "--port", port, *options, env=env)


def learn(worker, *texts):
    worker.ready().ask("/v1/events", {"texts": texts})


def row(page, bars, token):
    return page.locator(f"{bars} li").filter(has=page.get_by_text(token, exact=True))


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """The worked example, at order 1."""
    with start(tmp_path_factory.mktemp("store"), "--theta", 2) as worker:
        learn(worker, "the the the dog bit man")
        yield worker


@pytest.fixture(scope="module")
def contexts(tmp_path_factory):
    with start(
        tmp_path_factory.mktemp("store"), "--tokenizer", "whitespace", "--order", 3
    ) as worker:
        learn(worker, *["disk ok"] * 30, "disk full", *HOSTILE, "\x1b[31m\u202eabc")
        yield worker


def test_the_page_fills_from_a_worker(page, example):
    page.goto(example.url)
    expect(page.locator("#status")).to_have_text("Up to date")
    expect(page.locator("#model")).to_contain_text("n = 6 tokens · 4 types")
    expect(page.locator("#mass")).to_have_text("25%")
    expect(row(page, "#commonest", "the")).to_contain_text("37.5%9.90–71%")
    expect(page.locator("#newest li")).to_have_text(["man", "bit", "dog", "the"])
    expect(page.locator("#shards td").first).to_have_text("local")
    expect(page.locator("#by-size path")).to_have_count(2)


def test_a_chart_reads_out_the_point_under_the_pointer(page, example):
    page.goto(example.url)
    expect(page.locator("#by-size path.mass")).to_be_visible()
    page.locator("#by-size svg").hover(position={"x": 1, "y": 50})
    expect(page.locator("#by-size figcaption .mass")).to_have_text("mass 66.7%")  # 2/(2+1)


def test_the_scratch_urn_gives_the_worked_values_and_leaves_the_model_alone(page, example):
    page.goto(example.url)
    new = row(page, "#urn-bars", "new")
    expect(new).to_contain_text("100%")
    for word in ["the", "the", "the", "dog"]:
        page.locator("#urn").get_by_role("button", name=word).click()
    page.get_by_label("Words of your own").fill("bit man")
    page.keyboard.press("Enter")
    expect(new).to_contain_text("25%2/8")
    expect(row(page, "#urn-bars", "the")).to_contain_text("37.5%3/8")

    page.locator("#theta").fill("20")
    expect(new).to_contain_text("76.9%")
    page.get_by_role("button", name="Reset").click()
    expect(page.locator("#urn-bars li")).to_have_text(["new100%20/20"])
    assert example.ask("/v1/stats")["n"] == 6


def test_an_order_1_model_scores_and_suggests_without_context(page, example):
    page.goto(example.url)
    page.get_by_label("Text to score").fill("the cat")
    expect(page.locator("#scored .token")).to_have_text(["the", "cat"])
    expect(page.locator("#verdict")).to_contain_text("1 token never seen")
    expect(page.locator("#next li").first).to_contain_text("the37.5%")


def test_tokens_are_coloured_by_surprise_and_a_suggestion_can_be_taken(page, contexts):
    page.goto(contexts.url)
    box = page.get_by_label("Text to score")
    box.fill("disk melted")
    expect(page.locator("#scored .token")).to_have_text(["disk", "melted", "end"])
    familiar, unseen, _ = page.locator("#scored li").evaluate_all(
        "tokens => tokens.map(token => +token.style.getPropertyValue('--surprise'))"
    )
    assert familiar < 0.1 < 0.9 < unseen

    box.fill("disk")
    expect(page.locator("#next .token").first).to_have_text("ok")
    page.locator("#next").get_by_role("button", name="full").click()
    expect(box).to_have_value("disk full")


def test_hostile_tokens_appear_as_text(page, contexts):
    page.goto(contexts.url)
    markup = HOSTILE[:3]
    page.get_by_label("Text to score").fill(" ".join(markup))
    page.get_by_label("Words of your own").fill(" ".join(markup))
    page.keyboard.press("Enter")
    for panel in ("#commonest", "#newest", "#scored", "#urn-bars"):
        for token in markup:
            expect(row(page, panel, token)).to_have_count(1)
    expect(page.locator("#newest")).to_contain_text(r"\u{1b}[31m\u{202e}abc")
    expect(page.locator("main :is(script, img)")).to_have_count(0)


@pytest.mark.parametrize("width", [320, 900, 1440])
def test_long_tokens_never_widen_the_page(page, contexts, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(contexts.url)
    expect(page.locator("#newest")).to_contain_text("wwww")
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_an_empty_model_fills_then_surges_then_goes_stale(page, tmp_path):
    store, status = tmp_path / "store", page.locator("#status")
    with start(store) as worker:
        page.goto(worker.ready().url)
        expect(status).to_have_text("Waiting for events")
        expect(page.locator("#mass")).to_have_text("100%")
        expect(page.locator("body")).not_to_contain_text(re.compile("NaN|undefined|null"))

        learn(worker, *["all is well"] * 30_000)
        expect(status).to_have_text("Up to date")
        learn(worker, *(f"failure{number}" for number in range(10_000)))
        expect(page.locator("#notice")).to_contain_text("Novelty surge. 100% of the latest 10K")
        expect(page.locator("#by-time circle.observed")).to_be_visible()

        store.rename(tmp_path / "elsewhere")
        expect(status).to_have_text("Answers are stale")
        expect(page.locator("#notice")).to_contain_text(str(store))
        page.close()


def test_the_page_outlives_a_restart_and_draws_the_curve_at_once(page, console_errors, tmp_path):
    port = free_port()
    with start(tmp_path, port=port) as worker:
        learn(worker, "the the the dog bit man")
        page.goto(worker.url)
        curve = page.locator("#by-size path.forecast").get_attribute("d")
    expect(page.locator("#status")).to_have_text("No answer")
    expect(page.locator("#model")).to_contain_text("n = 6 tokens")

    with start(tmp_path, port=port):
        expect(page.locator("#status")).to_have_text("Up to date")
        page.reload()
        expect(page.locator("#by-size path.forecast")).to_have_attribute("d", curve)
        page.close()
    console_errors[:] = [error for error in console_errors if "Failed to load" not in error]


def test_the_page_asks_for_a_bearer_token_and_remembers_it(page, console_errors, tmp_path):
    with start(tmp_path, env={"URNSTREAM_AUTH_TOKEN": "sesame"}) as worker:
        page.goto(worker.ready().url)
        box = page.get_by_label("This worker needs its bearer token")
        box.fill("barley")
        box.press("Enter")
        expect(page.locator("#refusal")).to_have_text("The worker refused that token.")
        box.fill("sesame")
        box.press("Enter")
        expect(page.locator("#urn-bars")).to_contain_text("100%")
        page.reload()
        expect(page.locator("#status")).to_have_text("Waiting for events")
        page.close()
    console_errors[:] = [error for error in console_errors if "401" not in error]
