"""`rltui report -o FILE.html`, as a file and in headless Chromium."""

import base64
import json
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import rltui
from rltui.analysis.compare.ranking import Terms
from rltui.analysis.compare.tasks import find_tasks
from rltui.analysis.report import assess
from rltui.model import Code, CodeFile
from rltui.report import page as report_page
from rltui.report.content import content
from rltui.vocabulary.fingerprint import fingerprint
from tests.helpers import LONG_AGO, write
from tests.ui.world import opened

SAMPLES = Path(__file__).parents[2] / "sample_logs"
HEADLINE = "rollout/ep_rew_mean"
MARKUP = "<img src=a.png onerror=document.title=1><b>%{x}&amp;"
CLOSING = "</script><script>document.title=2</script><!--<a href=b.html>"


def logged(name, values, other="train/loss", **config):
    rows = "".join(f"{100 * at},{value},{at % 7}\n" for at, value in enumerate(values, 1))
    return {
        f"{name}/progress.csv": f"time/total_timesteps,{HEADLINE},{other}\n{rows}",
        f"{name}/config.json": json.dumps(config),
    }


def data_of(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text("utf-8"))[1])


def columns_of(line):
    return np.frombuffer(base64.b64decode(line["points"]), f"<f{line['width']}").reshape(4, -1)


@pytest.fixture
def report(call, tmp_path):
    def report(files):
        folder = files if isinstance(files, Path) else write(tmp_path / "runs", files)
        call("report", folder, "-o", tmp_path / "report.html")
        return tmp_path / "report.html"

    return report


@pytest.fixture
def browse():
    """Opens a page, and fails the test if that reports an error or asks for anything but itself."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    faults = []
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium, timeout=0).new_page()
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)

        def browse(path):
            page.on("request", lambda request: faults.append(request.url) if request.url != path.as_uri() else None)
            page.goto(path.as_uri())
            return page

        yield browse
    assert faults == []


def drawn(page, place=0):
    card = page.locator("#metrics figure").nth(place)
    card.scroll_into_view_if_needed()
    card.locator(".js-line").first.wait_for(state="attached")
    return card


def test_markup_in_names_stays_text_and_nothing_is_asked_for(report, browse, call, tmp_path):
    files = logged(MARKUP, range(50), CLOSING, **{CLOSING: MARKUP}) | logged("b", range(50), CLOSING, **{CLOSING: 1})
    call("annotate", write(tmp_path / "runs", files) / "b", "--note", CLOSING, "--tag", "<b>tag")
    page = browse(report({}))
    card = drawn(page, 1)
    card.locator(".plot").hover()
    card.locator(".value:not(:empty)").first.wait_for()
    assert card.locator("figcaption b").text_content() == CLOSING
    assert any(MARKUP in label for label in card.locator(".label").all_text_contents())
    assert MARKUP in page.locator("#runs a").all_text_contents()
    assert CLOSING in page.locator("dd").all_text_contents()
    assert page.locator("#runs .tag").all_text_contents() == ["<b>tag"]
    assert page.locator("img, image, a[href]:not([href^='#']), b b").count() == 0
    assert (page.title(), page.locator("script").count()) == ("Training report", 3)
    policy = page.locator("meta[http-equiv=Content-Security-Policy]").get_attribute("content")
    assert re.fullmatch(r"default-src 'none';.* script-src( 'sha256-\S+'){2}", policy)


def test_the_table_sorts_by_value_and_chooses_the_lines(report, browse):
    finals = {"a": 9, "b": 20000, "c": -3, "d": "nan", "e": 100}
    page = browse(report({k: v for name, top in finals.items() for k, v in logged(name, [top] * 30).items()}))
    for order in ("caebd", "beacd"):
        page.get_by_role("button", name="final").click()
        assert "".join(page.locator("#runs a").all_text_contents()) == order
    page.locator("#runs input").nth(1).check()
    card = drawn(page)
    card.get_by_text("1 of 5 runs").wait_for()
    assert card.locator(".label").all_text_contents() == ["e"]


def test_dragging_zooms(report, browse):
    page = browse(report(logged("a", range(1000))))
    plot = drawn(page).locator(".plot")
    plot.drag_to(plot, source_position={"x": 150, "y": 100}, target_position={"x": 220, "y": 100}, force=True, steps=5)
    page.wait_for_function("() => document.querySelector('#metrics .plot').layout.xaxis.range[0] > 10000")


def test_a_study_fits_a_phone_and_charts_wait_until_seen_or_printed(report, browse):
    page = browse(report(SAMPLES / "study"))
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.get_by_role("columnheader", name="normalised IQM").count() == 1
    assert page.locator("#metrics .js-line").count() == 0
    drawn(page)
    page.wait_for_function("() => document.documentElement.scrollWidth <= 390")
    page.pdf()
    assert page.locator("figure:visible:not(:has(.js-line))").count() == 0


@pytest.mark.parametrize("spike", [1e6, 1e300])
def test_thinning_keeps_a_spike_and_marks_a_nan(report, spike):
    values = np.ones(50_000)
    values[[12_345, 30_001, 40_000]] = spike, -spike, np.nan
    (line,) = data_of(report(logged("a", values)))["charts"][0]["lines"]
    x, _, low, high = columns_of(line)
    assert (len(x) < 2000, np.nanmin(low), np.nanmax(high)) == (True, -spike, spike)
    assert x[np.nanargmax(high)] == pytest.approx(1_234_600, rel=0.01)
    assert "NaN or infinity at 4M" in [label for _, label in line["marks"]]


def test_metrics_that_do_not_fit_are_named(report, monkeypatch):
    monkeypatch.setattr(report_page, "LARGEST", 0)
    monkeypatch.setattr(report_page, "_LEAST_ROOM", 20_000)
    names = [f"train/m{at}" for at in range(40)]
    rows = "".join(f"{at},{at}{f',{at}' * len(names)}\n" for at in range(1, 2000))
    data = data_of(report({"a/progress.csv": f"time/total_timesteps,{HEADLINE},{','.join(names)}\n{rows}"}))
    headline, *others = (chart["title"] for chart in data["charts"])
    assert headline.startswith(HEADLINE) and others and data["left_out"]
    assert set(names) <= {*others, *data["left_out"]}
    assert len(json.dumps(data["charts"])) < 21_000


def test_no_secret_is_in_the_file(report, call, tmp_path):
    secret = "zQ8vLk2Jx9Wm4Rt7Yp3Nc6Hb"
    files = logged("a", range(30), api_key=secret, url=f"https://me:{secret}@example.org") | logged(
        "b", range(30), lr=1
    )
    folder = write(tmp_path / "runs", files)
    call("annotate", folder / "a", "--note", f"rerun with api_key={secret}", "--title", f"password={secret}")
    text = report({}).read_text("utf-8")
    assert ("api_key" in text, secret in text) == (True, False)


def test_the_changed_lines_of_code_are_shown(tmp_path):
    runs = []
    for run, text in zip(rltui.load(SAMPLES / "sweep"), ("done = x < 1\n", "done = x < 2\n"), strict=False):
        file = CodeFile(text, text.__str__, False, fingerprint(text))
        runs.append(replace(run, code=Code("process", files={"train.py": file})))
    reports = [assess(run, LONG_AGO) for run in runs]
    report_page.save_page(tmp_path / "a.html", content(reports, LONG_AGO), reports, Terms(find_tasks(runs)), LONG_AGO)
    changed = re.findall(r'"(added|removed)">.done = x &lt; \d', (tmp_path / "a.html").read_text("utf-8"))
    assert changed == ["removed", "added"]


def test_every_sample_has_its_row(report):
    assert report(SAMPLES).read_text("utf-8").count("<tr data-run=") == len(rltui.load(SAMPLES))


def test_a_missing_library_is_named_with_the_remedy(call, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "plotly", None)
    assert ".[report]" in call("report", SAMPLES / "sweep", "-o", tmp_path / "a.html", status=2).err
    assert not (tmp_path / "a.html").exists()


async def test_the_dialog_for_saving_writes_the_runs_in_view(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with opened() as user:
        await user.press("E", "ctrl+u", *"a.html", "enter")
        user.session.saver.finish()
    assert len(data_of(tmp_path / "a.html")["labels"]) == 6
