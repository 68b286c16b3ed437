"""Runs the manual's examples."""

import datetime
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

TABLES = """
CREATE TABLE logs USING delta AS SELECT 'a' fingerprint, now() ts;
CREATE VIEW batch AS SELECT 'b' fingerprint, now() ts;
CREATE VIEW events AS SELECT 'ada' user, now() ts;
CREATE VIEW staff AS SELECT * FROM VALUES (1, NULL), (2, 1) t(id, boss);
CREATE VIEW sales AS SELECT 'north' shop, 2 qty, 1.5 price;
INSERT OVERWRITE DIRECTORY 'lake/events' USING parquet SELECT 'api' service, 3 latency_ms;
"""
JOB = "from pyspark.sql import SparkSession\nSparkSession.builder.getOrCreate().range(3).count()"


def examples(language):
    found = [(page, re.findall(f"```{language}\n(.*?)```", page.read_text(), re.DOTALL)) for page in PAGES]
    return [pytest.param(block, id=f"{page.stem}{i}") for page, blocks in found for i, block in enumerate(blocks)]


@pytest.fixture
def shell(binary, tmp_path):
    path = os.pathsep.join([str(binary.parent), str(ROOT / ".venv/bin"), os.environ["PATH"]])
    environment = os.environ | {"CARBIDE_HOME": str(tmp_path / "home"), "PATH": path}
    for name, text in {"tables.sql": TABLES, "query.sql": "SELECT 1", "report.sql": "SELECT 1", "job.py": JOB}.items():
        (tmp_path / name).write_text(text)

    def run(command, given=""):
        done = subprocess.run(
            command,
            shell=True,
            input=given,
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
            timeout=60,
        )
        assert done.returncode == 0, done.stdout + done.stderr

    run("carbide sql -f tables.sql")
    return run


@pytest.mark.parametrize("sql", examples("sql"))
def test_sql(shell, sql):
    shell("carbide sql", sql)


@pytest.mark.parametrize(
    "script", [each for each in examples("sh") if re.search("(?m)^carbide (?!serve)", each.values[0])]
)
def test_commands_that_end(shell, script):
    for command in re.findall("(?m)^carbide (?!serve).*", script):
        shell(command)


@pytest.mark.parametrize("code", [each for each in examples("python") if each.values[0].startswith("spark.")])
def test_python(spark, code):
    spark.sql("CREATE DATABASE IF NOT EXISTS logs")
    spark.sql("CREATE OR REPLACE VIEW logs.events AS SELECT current_date() day")
    assert eval(code, {"spark": spark, "date": datetime.date}).count() == 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    prose = re.sub("`[^`]*`", "", page.read_text())
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not heading or re.search(f"(?im)^#+ {heading.replace('-', '.')}$", linked.read_text()), heading
