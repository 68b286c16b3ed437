"""The command line, as a shell uses it."""

import csv
import json
import re
import signal
import subprocess

import pytest


@pytest.fixture
def carbide(binary):
    def run(*arguments, stdin=""):
        return subprocess.run(
            [binary, *arguments], input=stdin, capture_output=True, text=True, timeout=60, check=False
        )

    return run


def test_statements_come_from_an_argument_a_file_or_standard_input(carbide, tmp_path):
    script = (
        "SET x = 2; -- a comment; with a semicolon\nCREATE TEMP VIEW v AS SELECT ';' AS s;\nSELECT s, ${x} n FROM v;"
    )
    (tmp_path / "script.sql").write_text(script)
    for done in (
        carbide("sql", "-e", script),
        carbide("sql", "-f", tmp_path / "script.sql"),
        carbide("sql", stdin=script),
    ):
        assert (done.returncode, done.stderr) == (0, "")
        assert done.stdout == "+---+---+\n|s  |n  |\n+---+---+\n|;  |2  |\n+---+---+\n"


def test_csv_and_json(carbide):
    sql = r"""SELECT 'a,"b"\n' AS `x,y`, NULL AS n, '' AS e, array(1.5D, double('NaN')) AS a,
        map(1, DATE '2024-01-02') AS m"""
    text = carbide("sql", "--format", "csv", "-e", sql).stdout
    assert ',,"",' in text
    assert list(csv.DictReader(text.splitlines(keepends=True))) == [
        {"x,y": 'a,"b"\n', "n": "", "e": "", "a": "[1.5, NaN]", "m": "{1 -> 2024-01-02}"}
    ]
    assert json.loads(carbide("sql", "--format", "json", "-e", sql).stdout) == {
        "x,y": 'a,"b"\n',
        "n": None,
        "e": "",
        "a": [1.5, "NaN"],
        "m": {"1": "2024-01-02"},
    }


def test_an_error_stops_the_script_and_shows_its_place(carbide):
    done = carbide("sql", "--format", "csv", "-e", "SELECT 1 a;\nSELECT 2 b; SELECT nope FROM range(1); SELECT 3")
    assert (done.returncode, done.stdout) == (1, "a\n1\nb\n2\n")
    message, line, mark = done.stderr.splitlines()
    assert "[UNRESOLVED_COLUMN.WITH_SUGGESTION]" in message
    assert "(line 2, pos 19)" in message
    assert mark.index("^") == line.index("nope")


def test_tables_and_settings(carbide, tmp_path):
    (tmp_path / "orders.csv").write_text("shop,amount\na,1\nb,2\n")
    flags = ["--table", f"orders={tmp_path / 'orders.csv'}", "--conf", "spark.sql.ansi.enabled=false"]
    sql = "SELECT sum(amount) s, 1 / 0 q FROM orders"
    done = carbide("sql", *flags, "--memory", "256m", "--threads", "2", "--format", "json", "-e", sql)
    assert json.loads(done.stdout) == {"s": 3, "q": None}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("sql --python absent-python", "--python"),
        ("sql --ray auto", "--ray"),
        ("sql --shuffle-dir shuffle", "--shuffle-dir"),
        ("sql --memory lots", "--memory"),
        ("sql --threads 0", "--threads"),
        ("sql --format xml", "--format"),
        ("sql --table t", "NAME=PATH"),
        ("sql --table t=absent.parquet", "PATH_NOT_FOUND"),
        ("sql --conf spark.sql.ansi.enabled=maybe", "true or false"),
        ("sql -f absent.sql", "absent.sql"),
        ("serve --listen 127.0.0.1:0 --ui on", "--ui"),
        ("serve --listen 15002", "loopback"),
    ],
)
def test_bad_flags_are_refused_by_name(carbide, arguments, cause):
    done = carbide(*arguments.split())
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr


def test_results_stream_and_a_closed_pipe_ends_the_query_quietly(binary):
    command = [binary, "sql", "--format", "csv", "-e", "SELECT * FROM range(100000000000000)"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert [process.stdout.readline() for _ in range(3)] == ["id\n", "0\n", "1\n"]
            process.stdout.close()
            assert process.wait(timeout=30) == -signal.SIGPIPE
            assert process.stderr.read() == ""
        finally:
            process.kill()


def test_ctrl_c_cancels(binary):
    command = [binary, "sql", "--format", "json", "-e", "SELECT 1; SELECT max(id % 7) FROM range(100000000000000)"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=30) == 130
            assert "OPERATION_CANCELED" in process.stderr.read()
        finally:
            process.kill()


def test_the_demo_reads_little_of_its_lake_and_removes_it(carbide, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    done = carbide("demo")
    assert (done.returncode, done.stderr) == (0, "")
    for words in "|service", "BroadcastHashJoin", "PartitionFilters", "PushedFilters":
        assert words in done.stdout
    assert 0 < float(re.search(r"on disk \((.+)%\)", done.stdout)[1]) < 15
    assert not list(tmp_path.iterdir())


def test_a_long_result_is_printed_in_order(carbide):
    sql = "SELECT id, repeat('x', IF(id BETWEEN 9000 AND 12000, 900, 1)) s FROM range(200000)"
    lines = carbide("sql", "--format", "csv", "-e", sql).stdout.splitlines()
    assert lines == ["id,s", *(f"{i},{'x' * (900 if 9000 <= i <= 12000 else 1)}" for i in range(200000))]
