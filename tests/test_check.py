"""carbide check, and the findings that it shares with EXPLAIN ANALYZE and the UI."""

import json
import subprocess
import sys

import pytest

SETUP = """
INSERT OVERWRITE DIRECTORY 'customers' USING parquet
  SELECT CAST(id AS INT) AS customer, CAST(id AS STRING) AS code FROM range(5000);
CREATE TABLE events USING parquet PARTITIONED BY (day) LOCATION '{0}/events' AS
  SELECT CAST(id % 5000 AS INT) AS customer, xxhash64(id) AS noise,
    sha2(CAST(id AS STRING), 256) AS tag, CAST(id % 4 AS INT) AS day
  FROM range(400000);
CREATE TABLE crumbs USING parquet PARTITIONED BY (part) LOCATION '{0}/crumbs' AS SELECT id, id AS part FROM range(600);
CREATE TABLE logs USING delta LOCATION '{0}/logs' TBLPROPERTIES (delta.dataSkippingNumIndexedCols = 1)
  AS SELECT noise, tag FROM events;
CREATE VIEW customers AS SELECT * FROM parquet.`{0}/customers`;
"""
HEALTHY = "SELECT code, count(*) FROM events JOIN customers USING (customer) WHERE day = 1 AND noise > 0 GROUP BY code"


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    return tmp_path_factory.mktemp("lake")


@pytest.fixture(scope="module")
def carbide(binary, lake):
    def run(command, *arguments):
        own = ["--conf", f"spark.carbide.catalog.dir={lake}/catalog", "--python", sys.executable]
        return subprocess.run(
            [binary, command, *own, *arguments], capture_output=True, text=True, cwd=lake, check=False
        )

    made = run("sql", "-e", SETUP.format(lake))
    assert made.returncode == 0, made.stderr
    return run


def check(carbide, *arguments):
    result = carbide("check", "--format", "json", *arguments)
    return result.returncode, json.loads(result.stdout)


def kinds(report, severity="warning"):
    return {f["kind"] for query in report["queries"] for f in query["findings"] if f["severity"] == severity}


def test_a_healthy_query_is_clean(carbide):
    assertions = "--require-partition-filter --require-pushed noise --join broadcast --max-scan 30% --no-udf"
    status, report = check(carbide, "-e", HEALTHY, *assertions.split())
    assert (status, kinds(report), kinds(report, "note")) == (0, set(), set())


@pytest.mark.parametrize(
    ("kind", "sql"),
    [
        ("full-scan", "SELECT sum(noise) FROM events"),
        ("unpushed-filter", "SELECT noise FROM logs WHERE upper(tag) = 'AB'"),
        ("unpushed-filter", "SELECT noise FROM logs WHERE rand() < 0.1"),
        ("nested-loop-join", "SELECT * FROM events e, customers c WHERE day = 1 AND tag LIKE concat(code, '%')"),
        ("mismatched-keys", "SELECT * FROM events e JOIN customers c ON e.customer = c.code WHERE day < 3"),
        ("ignored-hint", "SELECT /*+ BROADCAST(nobody) */ * FROM customers"),
        ("small-files", "SELECT * FROM crumbs"),
        ("distinct-should-merge", "CREATE TABLE unique USING parquet AS SELECT DISTINCT * FROM logs"),
        (
            "merge-key-without-statistics",
            """MERGE INTO logs USING (SELECT 1L AS noise, code AS tag FROM customers) s ON logs.tag = s.tag
            WHEN NOT MATCHED THEN INSERT *""",
        ),
    ],
)
def test_each_finding_is_flagged(carbide, kind, sql):
    status, report = check(carbide, "-e", sql)
    assert (status, kind in kinds(report)) == (1, True), report


@pytest.mark.parametrize(
    ("kind", "script"),
    [
        ("warning [spill]", "SET spark.carbide.operatorMemory=2000000; EXPLAIN ANALYZE SELECT DISTINCT * FROM logs"),
        ("note [outside-codegen]", "EXPLAIN ANALYZE SELECT upper(code) FROM customers"),
        (
            "[skew]",
            """SET spark.sql.adaptive.advisoryPartitionSizeInBytes=64k;
            EXPLAIN ANALYZE SELECT /*+ SHUFFLE_HASH(c) */ tag
            FROM events e JOIN customers c ON if(day > 0, 0, e.customer) = c.customer""",
        ),
        (
            "warning [malformed-rows]",
            "CREATE TEMP VIEW v (n INT) USING csv OPTIONS (path 'bad.csv'); EXPLAIN ANALYZE SELECT n FROM v",
        ),
    ],
)
def test_a_run_finds_what_a_plan_cannot(carbide, lake, kind, script):
    (lake / "bad.csv").write_text("1\nx\n")
    result = carbide("sql", "-e", script)
    assert kind in result.stdout.partition("== Findings ==")[2], result.stdout + result.stderr


@pytest.mark.parametrize("flags", ["--require-pushed tag", "--join merge", "--max-scan 10%", "--max-scan 1MB"])
def test_a_failed_assertion_is_named(carbide, flags):
    result = carbide("check", "-e", HEALTHY, *flags.split())
    assert (result.returncode, f"failed {flags.split()[0]}" in result.stdout) == (1, True), result.stdout


def test_all_that_cannot_run_is_listed(carbide):
    status, report = check(carbide, "-e", "SELECT xpath('a', 'b'); SELECT nothing; SELECT reflect('a', 'b')")
    assert (status, len(report["unsupported"]), len(report["errors"])) == (2, 2, 1)
    assert carbide("check", "--join", "sideways", "-e", "SELECT 1").returncode == 2


def test_markdown_keeps_the_query_as_text(carbide):
    text = carbide("check", "--format", "markdown", "-e", "SELECT '\n```\n<img>' FROM customers").stdout
    assert "````sql\nSELECT '\n```\n<img>' FROM customers\n````" in text


JOB = """
from pyspark.sql import SparkSession, functions as F
spark = SparkSession.builder.getOrCreate()
events = spark.table("events").withColumn("short", F.udf(lambda tag: tag[:3])("tag"))
print(events.where("day = 1").count())
events.write.parquet("out")
spark.read.parquet("out").groupBy("short").count().write.saveAsTable("counts")
spark.sql("INSERT INTO counts SELECT * FROM counts")
for statement in ("DELETE FROM logs WHERE noise > 0", "OPTIMIZE logs", "DROP TABLE crumbs", "TRUNCATE TABLE events"):
    spark.sql(statement)
"""


def test_a_job_is_planned_and_changes_nothing(carbide, lake):
    (lake / "job.py").write_text(JOB)
    before = {path: path.stat().st_mtime_ns for path in lake.rglob("*")}
    status, report = check(carbide, "job.py", "--no-udf", "--require-partition-filter")
    failed = {text.partition(":")[0] for query in report["queries"] for text in query["failed"]}
    assert (status, report["errors"], failed) == (1, [], {"--no-udf", "--require-partition-filter"})
    assert "python-udf" in kinds(report)
    assert {path: path.stat().st_mtime_ns for path in lake.rglob("*")} == before
