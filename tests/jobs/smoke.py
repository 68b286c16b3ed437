"""A job as people write them for spark-submit, in the API that every supported client has."""

import sys

import pandas as pd
import pyspark
from helpers import shout
from pyspark.errors import AnalysisException, PythonException
from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

spark = SparkSession.builder.master("local[*]").appName("smoke").getOrCreate()
spark.sparkContext.setLogLevel("ERROR")
print(".".join(pyspark.__version__.split(".")[:2]))

sales = spark.createDataFrame([("a", 1, None), ("a", 2, 1.5), ("b", 3, 2.5)], "shop string, n int, price double")
sales.write.partitionBy("shop").parquet(sys.argv[1] + "/sales")
sales = spark.read.parquet(sys.argv[1] + "/sales").fillna(0.5).withColumnsRenamed({"n": "count"}).cache()
shops = spark.sql("SELECT :name AS shop, 'north' AS region", args={"name": "a"})
joined = sales.join(shops, sales.shop == shops.shop, "left").drop(shops.shop)
ranked = joined.withColumn("rank", F.rank().over(Window.partitionBy("shop").orderBy(F.desc("count"))))
ranked.select(F.udf(shout)("shop").alias("shop"), "region", "price", "rank").orderBy("price").show()

totals = sales.groupBy("shop").applyInPandas(lambda rows: rows[["count"]].sum().to_frame("total"), "total long")
print(sorted(totals.toPandas().total))
large = spark.createDataFrame(pd.DataFrame({"n": range(200_000)}))
print(large.select(F.sum(F.pandas_udf(lambda n: n * 2, "long")("n"))).first()[0])
print(sales.select(F.transform(F.array("count"), lambda x: x + 1)).sort("count").first()[0])

try:
    sales.select("absent").collect()
except AnalysisException:
    print("no such column")
try:
    sales.select(F.udf(lambda n: 1 // 0)("count")).collect()
except PythonException as error:
    print("ZeroDivisionError" in str(error))
spark.stop()
