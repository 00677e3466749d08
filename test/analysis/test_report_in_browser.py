import json
import shutil

import pytest

from aerial_fl.analysis.report import report_on
from aerial_fl.scenario import dump_scenario, load_scenario

webdriver = pytest.importorskip("selenium.webdriver", reason="needs selenium, from the `dev` extra")


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    driver = shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs Chromium and chromedriver on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = (
        "headless no-sandbox disable-gpu disable-dev-shm-usage disable-component-update window-size=1280,900"
    )
    for flag in (*flags.split(), "host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens a page. Afterwards, it must have logged nothing, fetched nothing and run no user's text."""
    opened = []

    def open_page(path):
        browser.get("about:blank")
        browser.get_log("performance")
        opened.append(path.as_uri())
        browser.get(path.as_uri())
        return lambda selector: browser.find_element("css selector", selector)

    yield open_page
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    urls = [
        event["params"]["request"]["url"]
        for event in events
        if event["method"] == "Network.requestWillBeSent"
    ]
    assert [url for url in urls if not url.startswith("data:")] == opened
    assert browser.execute_script("return [window.injected, document.scripts.length]") == [None, 2]


def test_the_slider_moves_every_view(browser, visit, flown, tmp_path):
    find = visit(report_on([flown.path], tmp_path / "page.html"))

    def views():
        pictures = [
            browser.execute_script("return arguments[0].toDataURL()", find(id)) for id in ("#map", "#grid")
        ]
        return [*pictures, find("#figures").text, find("#learning line").get_attribute("x1")]

    assert find("#round").text == "Round 1 of 4"
    before = views()
    find("#slider").send_keys(webdriver.Keys.ARROW_RIGHT * 2)
    assert find("#round").text == "Round 3 of 4"
    assert all(old != new for old, new in zip(before, views(), strict=True))
    record = list(flown.rounds())[2]
    assert f"{record['drones'][0]['sinr_db']:.1f} dB threshold 24.5 dB" in find("#figures").text

    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", find("#grid"))
    webdriver.ActionChains(browser).move_to_element_with_offset(find("#grid"), 100, 15).click().perform()
    assert (find("#round").text, find("#drone-heading").text) == ("Round 3 of 4", "far")
    assert find("#verdict").text == "upload lost below the SINR threshold"


def test_names_stay_text(visit, flown, odd_ids, tmp_path):
    find = visit(report_on([flown.path], tmp_path / "page.html"))
    assert find(".brand span").text == "<b>run"
    for place, name in enumerate(odd_ids):
        find(f"#drone option:nth-child({place + 1})").click()
        assert find("#drone-heading").text == name
    assert odd_ids[1] in find(".exhibits").text


def test_a_round_in_which_nobody_answered(visit, flown, tmp_path):
    shutil.copytree(flown.path, tmp_path / "run", ignore=shutil.ignore_patterns("summary.json"))
    silent = {"position_m": None, "outcome": "dead", "trust": 1, "battery_j": None, "reserve_j": 0}
    record = {"round": 1, "time_s": 0, "duration_s": 0, "wall_s": 1, "fog_m": None, "eavesdroppers_m": []}
    record["drones"] = [{"id": drone.id, **silent} for drone in flown.scenario.drones]
    (tmp_path / "run/rounds.jsonl").write_text(json.dumps(record) + "\n")
    find = visit(report_on([tmp_path / "run"]))
    assert (find("h1").text, find("#verdict").text) == ("Unfinished after 1 round.", "not heard from")


def test_a_comparison_picks_out_a_curve(visit, flown, odd_ids, tmp_path):
    for at in range(2):
        shutil.copytree(flown.path, tmp_path / str(at))
        renamed = load_scenario(flown.scenario, {"fleet.drones.3.id": f"{at}{odd_ids[0]}"})
        (tmp_path / f"{at}/scenario.yaml").write_text(dump_scenario(renamed))
    find = visit(report_on([tmp_path]))
    find("#results tbody tr:nth-child(2)").click()
    assert find("#curves").text == f"1{odd_ids[0]}"
