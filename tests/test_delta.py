"""Delta tables: random writes beside a model, with delta-rs as the other reader and writer."""

import random
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from deltalake import DeltaTable, QueryBuilder, write_deltalake
from pyspark import errors


def read_by_delta_rs(path):
    rows = QueryBuilder().register("t", DeltaTable(path)).execute("SELECT k, part, v FROM t").read_all()
    return sorted(tuple(row.values()) for row in pa.table(rows).to_pylist())


def rows_of(frame):
    return sorted(map(tuple, frame.select("k", "part", "v").collect()))


class Model:
    """Each method changes the table and the rows that it should have, which are keyed by k."""

    def __init__(self, spark, path, rng):
        self.spark, self.path, self.rng, self.rows = spark, path, rng, {}
        self.table = f"delta.`{path}`"

    def batch(self, keep=lambda key: True):
        keys = filter(keep, self.rng.sample(range(200), 25))
        rows = {key: self.rng.randrange(1000) for key in keys}
        frame = self.spark.createDataFrame([(k, k % 3, v) for k, v in rows.items()], "k long, part long, v long")
        frame.createOrReplaceTempView("batch")
        return rows, frame

    def append(self):
        rows, frame = self.batch(lambda key: key not in self.rows)
        frame.write.format("delta").mode("append").save(self.path)
        self.rows |= rows

    def replace_where(self):
        part = self.rng.randrange(3)
        rows, frame = self.batch(lambda key: key % 3 == part)
        frame.write.format("delta").mode("overwrite").option("replaceWhere", f"part = {part}").save(self.path)
        self.rows = {k: v for k, v in self.rows.items() if k % 3 != part} | rows

    def merge(self, clauses):
        rows, _ = self.batch()
        self.spark.sql(f"MERGE INTO {self.table} t USING batch s ON t.k = s.k {clauses}")
        return rows

    def insert_new(self):
        self.rows = self.merge("WHEN NOT MATCHED THEN INSERT *") | self.rows

    def upsert(self):
        self.rows |= self.merge("WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *")

    def merge_with_every_clause(self):
        batch = self.merge("""WHEN MATCHED AND s.v < 300 THEN DELETE WHEN MATCHED THEN UPDATE SET v = t.v + s.v
            WHEN NOT MATCHED AND s.v > 500 THEN INSERT * WHEN NOT MATCHED BY SOURCE AND t.v % 9 = 0 THEN DELETE""")
        kept = {k: v + batch.get(k, 0) for k, v in self.rows.items() if (batch[k] >= 300 if k in batch else v % 9)}
        self.rows = {k: v for k, v in batch.items() if v > 500 and k not in self.rows} | kept

    def update(self):
        least = self.rng.randrange(200)
        self.spark.sql(f"UPDATE {self.table} SET v = v + 1 WHERE k >= {least}")
        self.rows = {k: v + (k >= least) for k, v in self.rows.items()}

    def delete(self):
        rest = self.rng.randrange(7)
        self.spark.sql(f"DELETE FROM {self.table} WHERE v % 7 = {rest}")
        self.rows = {k: v for k, v in self.rows.items() if v % 7 != rest}

    def optimize(self):
        self.spark.sql(f"OPTIMIZE {self.table} {self.rng.choice(['', 'ZORDER BY (k, v)'])}")

    def expected(self):
        return sorted((k, k % 3, v) for k, v in self.rows.items())


@pytest.mark.parametrize(
    "layout",
    [
        "",
        "PARTITIONED BY (part) TBLPROPERTIES (delta.enableChangeDataFeed = true)",
        "TBLPROPERTIES (delta.enableDeletionVectors = true, delta.checkpointInterval = 3)",
    ],
)
def test_random_writes_match_a_model(spark, tmp_path, layout):
    rng = random.Random(layout)
    model, versions = Model(spark, str(tmp_path / "t"), rng), {}
    spark.sql(f"CREATE TABLE {model.table} (k LONG, part LONG, v LONG) USING delta {layout}")
    steps = [Model.append, Model.replace_where, Model.insert_new, Model.upsert, Model.merge_with_every_clause]
    steps = [*steps, Model.update, Model.delete, Model.optimize] * 4
    for step in [Model.append, *rng.sample(steps, len(steps))]:
        step(model)
        assert rows_of(spark.table(model.table)) == model.expected(), step.__name__
        assert read_by_delta_rs(model.path) == model.expected(), step.__name__
        versions[DeltaTable(model.path).version()] = model.expected()
    for version, rows in versions.items():
        assert rows_of(spark.sql(f"SELECT * FROM {model.table} VERSION AS OF {version}")) == rows
    spark.sql(f"RESTORE TABLE {model.table} TO VERSION AS OF {min(versions)}")
    spark.conf.set("spark.databricks.delta.retentionDurationCheck.enabled", "false")
    spark.sql(f"VACUUM {model.table} RETAIN 0 HOURS")
    assert read_by_delta_rs(model.path) == rows_of(spark.table(model.table)) == versions[min(versions)]


def test_the_change_feed_and_history_say_what_a_merge_did(spark, tmp_path):
    rows = pa.table({"k": [1, 2], "part": [0, 0], "v": [10, 20]})
    write_deltalake(tmp_path, rows, configuration={"delta.enableChangeDataFeed": "true"})
    spark.sql(f"""MERGE INTO delta.`{tmp_path}` t USING (VALUES (2, 0, 21), (3, 0, 30)) s(k, part, v) ON t.k = s.k
        WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *""")
    feed = spark.read.format("delta").options(readChangeFeed=True, startingVersion=1).load(str(tmp_path))
    changes = [(20, "update_preimage"), (21, "update_postimage"), (30, "insert")]
    assert sorted(map(tuple, feed.select("v", "_change_type").collect())) == changes
    metrics = spark.sql(f"DESCRIBE HISTORY delta.`{tmp_path}`").first().operationMetrics
    assert (metrics["numTargetRowsInserted"], metrics["numTargetRowsUpdated"]) == ("1", "1")


def test_a_broken_constraint_changes_nothing(spark, tmp_path):
    table = f"delta.`{tmp_path}`"
    spark.sql(f"CREATE TABLE {table} (k LONG NOT NULL, part LONG GENERATED ALWAYS AS (k % 3), v LONG) USING delta")
    spark.sql(f"ALTER TABLE {table} ADD CONSTRAINT positive CHECK (v > 0)")
    spark.sql(f"INSERT INTO {table} (k, v) VALUES (5, 1)")
    for bad in ("(6, 0, 1), (7, 1, -1)", "(NULL, NULL, 1)", "(6, 1, 1)"):
        with pytest.raises(errors.PySparkException, match="DELTA_"):
            spark.sql(f"INSERT INTO {table} VALUES {bad}")
    assert read_by_delta_rs(tmp_path) == [(5, 2, 1)]


def test_racing_appends_all_land(connect, remote, tmp_path):
    sessions = [connect(remote) for _ in range(4)]
    sessions[0].sql(f"CREATE TABLE delta.`{tmp_path}` (k LONG, part LONG, v LONG) USING delta")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda k: sessions[k % 4].sql(f"INSERT INTO delta.`{tmp_path}` VALUES ({k}, 0, 0)"), range(40)))
    assert read_by_delta_rs(tmp_path) == [(k, 0, 0) for k in range(40)]
