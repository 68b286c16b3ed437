"""The history, its alerts and the web UI."""

import json
import os
import re
import shutil
import subprocess
import threading
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from pyspark import errors

DEDUPLICATE = "SELECT count(*) FROM (SELECT DISTINCT * FROM parquet.`logs` WHERE {})"


@pytest.fixture
def carbide(binary, tmp_path):
    def run(*arguments):
        environment = os.environ | {"CARBIDE_HOME": str(tmp_path / "home")}
        result = subprocess.run(
            [binary, *arguments], capture_output=True, text=True, cwd=tmp_path, env=environment, check=False
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


def add_logs(carbide, day, rows):
    columns = ", ".join(f"concat('{name}-', xxhash64(id, {day}, '{name}')) AS {name}" for name in "abcd")
    carbide(
        "sql", "-e", f"INSERT OVERWRITE DIRECTORY 'logs/day={day}' USING parquet SELECT {columns} FROM range({rows})"
    )


def only_alert(carbide, slow_runs):
    """Gives the job a baseline, and returns the one alert that its next runs raise."""

    def deduplicate(condition="day < 2", *flags):
        carbide("sql", "--conf", "spark.app.name=dedup", *flags, "-e", DEDUPLICATE.format(condition))

    for run in range(6):
        deduplicate(f"day < 2 AND day <> {-run}")
    # A busy machine may have made one of them slow.
    earlier = len(json.loads(carbide("history", "alerts", "--format", "json")))
    slow_runs(deduplicate)
    alerts = json.loads(carbide("history", "alerts", "--format", "json"))
    assert len(alerts) == earlier + 1, alerts
    assert alerts[0]["message"] in carbide("sql", "--format", "json", "-e", "SELECT message FROM system.alerts")
    return alerts[0], [cause["kind"] for cause in alerts[0]["causes"]]


@pytest.fixture
def webhook():
    received = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/hunter2", received
        server.shutdown()


def test_too_little_memory_raises_one_alert(carbide, webhook):
    address, received = webhook
    add_logs(carbide, 1, 2_500_000)
    flags = ["--memory", "64m", "--conf", f"carbide.alerts.webhook={address}"]
    alert, causes = only_alert(carbide, lambda run: [run("day < 2", *flags) for _ in range(2)])
    assert (alert["stage"], causes) == ("HashAggregate", ["spill", "memory"])
    assert "began to spill" in alert["message"]
    assert "to 64.0 MiB" in alert["message"]
    assert [posted["message"] for posted in received] == [alert["message"]]
    assert "hunter2" not in carbide("sql", "-e", "SELECT settings FROM system.queries")


def test_lost_pruning_raises_one_alert(carbide):
    add_logs(carbide, 1, 100_000)
    add_logs(carbide, 2, 4_000_000)
    _, causes = only_alert(carbide, lambda run: [run("day < 2 OR a <> b") for _ in range(2)])
    assert causes[0] == "pruning"


def test_growth_raises_one_alert(carbide):
    add_logs(carbide, 1, 100_000)
    _, causes = only_alert(carbide, lambda run: [add_logs(carbide, 1, 4_000_000), run(), run()])
    assert causes == ["input"]


def test_the_history_is_a_table(carbide):
    carbide("sql", "--conf", "spark.app.name=mine", "-e", "SELECT id % 3, count(*) FROM range(100) GROUP BY 1")
    sql = """SELECT q.rows, q.status, s.rows FROM system.queries q JOIN system.stages s USING (query_id)
        WHERE name = 'HashAggregate'"""
    assert carbide("sql", "--format", "csv", "-e", sql).splitlines()[1:] == ["3,succeeded,3"]
    (run,) = json.loads(carbide("history", "--app", "mine", "--format", "json"))
    assert "partial_count(1)" in carbide("history", run["id"][:8])


@pytest.fixture
def ui(serve, connect, tmp_path, monkeypatch):
    monkeypatch.setenv("CARBIDE_HOME", str(tmp_path / "home"))
    with serve("--ui", "127.0.0.1:0") as (process, address):
        spark = connect(address)
        yield spark, process.stderr.readline().split()[-1]
        spark.stop()


def fetch(url, data=None, **headers):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(urllib.request.Request(url, data, headers)) as response:
        return response.read().decode()


def test_other_sites_are_refused(ui):
    _, site = ui
    for data, headers in [(None, {"Host": "other.invalid"}), (b"", {"Origin": "http://other.invalid"})]:
        with pytest.raises(urllib.error.HTTPError, match="403"):
            fetch(site + "/queries/x/cancel", data, **headers)


def test_a_running_query_can_be_cancelled(ui):
    spark, site = ui
    with ThreadPoolExecutor() as pool:
        endless = pool.submit(spark.sql("SELECT bit_xor(xxhash64(id)) FROM range(1000000000000)").collect)
        while not (button := re.search(r'action="(/queries/.*?/cancel)"', fetch(site))):
            assert not endless.done()
        fetch(site + button[1], b"", Origin=site)
        with pytest.raises(errors.PySparkException, match="cancelled"):
            endless.result()
    assert 'carbide_queries_total{app="",status="cancelled"} 1' in fetch(site + "/metrics")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_browser_shows_every_page_with_text_as_text(ui, tmp_path):
    spark, site = ui
    spark.conf.set("spark.app.name", "<i>app</i>")
    for _ in range(2):
        spark.sql("SELECT '<script>1</script>' AS `<u>`, count(*) FROM range(9) a JOIN range(9) b USING (id)").collect()

    def render(path):
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        command = ["chromium", *flags, offline, f"--user-data-dir={tmp_path}/browser", "--dump-dom", site + path]
        page = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout
        assert "<nav>" in page
        assert not re.search(r"<(script|i|u)>|(src|href)=\"(https?:)?//", page)
        return page

    query = render(re.search(r'href="(/queries/.*?)"', render("/"))[1])
    assert "&lt;script&gt;1&lt;/script&gt;" in query
    assert "BroadcastHashJoin</text>" in query
    assert "<circle" in render(re.search(r'href="(/jobs/.*?)"', query)[1])
    assert "Plan B" in render(re.search(r'href="(/compare.*?)"', query)[1].replace("&amp;", "&"))
    for path, words in {"/jobs": "&lt;i&gt;app", "/alerts": "Nothing has slowed", "/settings": "--memory"}.items():
        assert words in render(path)


def test_the_rewrites_of_a_statement_are_one_query(carbide, tmp_path):
    rows = "SELECT id, id % 20 AS p FROM range(1000)"
    carbide("sql", "-e", f"CREATE TABLE t USING delta PARTITIONED BY (p) AS {rows}; INSERT INTO t {rows}; OPTIMIZE t")
    recorded = "SELECT query_id, status FROM system.queries WHERE text = 'OPTIMIZE t' AND plan = ''"
    (run,) = map(json.loads, carbide("sql", "--format", "json", "-e", recorded).splitlines())
    assert run["status"] == "succeeded"
    assert "OPTIMIZE t" in carbide("history", run["query_id"])
    assert len(json.loads(carbide("history", "--format", "json"))) < 10
