"""Delta's own Python API, and DataFrame.mergeInto."""

import pytest
from delta.tables import DeltaTable
from pyspark import errors
from pyspark.sql import functions as F


def rows(table):
    return sorted(map(tuple, table.toDF().collect()))


@pytest.fixture
def table(spark, tmp_path):
    builder = DeltaTable.create(spark).location(str(tmp_path / "t")).addColumn("k", "BIGINT", nullable=False)
    builder.addColumn("v", "STRING", comment="the value").property("delta.appendOnly", "false").execute()
    spark.sql(f"INSERT INTO delta.`{tmp_path}/t` VALUES (1, 'a'), (2, 'b'), (3, 'c')")
    return DeltaTable.forPath(spark, str(tmp_path / "t"))


def test_rows_are_changed(spark, table):
    batch = spark.createDataFrame([(2, "B"), (3, None), (4, "D")], "k long, v string")
    merge = table.alias("t").merge(batch.alias("s"), "t.k = s.k").whenMatchedDelete(batch.v.isNull())
    merge = merge.whenMatchedUpdateAll().whenNotMatchedInsert(values={"k": "s.k", "v": F.lower("s.v")})
    assert merge.whenNotMatchedBySourceUpdate(set={"v": "'old'"}).execute().first().num_affected_rows == 4
    assert rows(table) == [(1, "old"), (2, "B"), (4, "d")]
    table.update(F.col("k") > 1, {"v": F.concat("v", F.lit("!"))})
    table.delete("k = 4")
    assert rows(table) == [(1, "old"), (2, "B!")]
    assert [row.operation for row in table.history(3).collect()] == ["DELETE", "UPDATE", "MERGE"]
    table.restoreToVersion(1)
    assert rows(table) == [(1, "a"), (2, "b"), (3, "c")]


def test_a_dataframe_merges_itself(spark, table):
    spark.sql(f"CREATE TABLE merged USING delta LOCATION '{table.detail().first().location}'")
    batch = spark.createDataFrame([(3, "C"), (4, "D")], "k long, v string").alias("s")
    batch.mergeInto("merged", F.expr("merged.k = s.k")).whenMatched().updateAll().whenNotMatched().insertAll().merge()
    assert rows(DeltaTable.forName(spark, "merged")) == [(1, "a"), (2, "b"), (3, "C"), (4, "D")]
    spark.sql("DROP TABLE merged")


def test_upkeep(spark, table, tmp_path):
    assert table.optimize().executeZOrderBy("k").first().metrics.numFilesAdded == 1
    table.addFeatureSupport("deletionVectors")
    table.vacuum()
    assert "deletionVectors" in table.detail().first().tableFeatures
    with pytest.raises(errors.UnsupportedOperationException, match="generate"):
        table.generate("symlink_format_manifest")

    spark.range(3).withColumn("p", F.lit(7)).write.partitionBy("p").parquet(str(tmp_path / "plain"))
    assert not DeltaTable.isDeltaTable(spark, str(tmp_path / "plain"))
    assert rows(DeltaTable.convertToDelta(spark, f"parquet.`{tmp_path}/plain`", "p INT")) == [(0, 7), (1, 7), (2, 7)]
