"""Times a suite on Iceberg tables beside plain Parquet, both written by the server from the same data."""

import argparse
import statistics
import tempfile
from pathlib import Path

import seaweed
from engines import Connect
from run import measure, tables_in


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("url", help="the server's")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--s3", metavar="URL", help="keep the tables in the store that serve_s3.py has at this address")
    args = parser.parse_args()
    engines = {"iceberg": Connect(args.url), "parquet": Connect(args.url)}
    with tempfile.TemporaryDirectory() as folder:
        root = f"s3://{seaweed.BUCKET}{folder}" if args.s3 else folder
        for kind, engine in engines.items():
            if args.s3:
                engine.reach(args.s3)
            for table, path, file_format in tables_in(args.data):
                engine.register(table, path, file_format)
                if file_format == "parquet":
                    keys = {child.name.split("=")[0] for child in Path(path).glob("*=*")}
                    writer = engine.spark.table(table).write.format(kind).option("compression-codec", "snappy")
                    writer.partitionBy(*keys).save(f"{root}/{kind}/{table}")
                    engine.register(table, f"{root}/{kind}/{table}", kind)
        ratios = []
        for query in sorted(args.suite.glob("*.sql")):
            row = measure(dict(engines), query, args.runs)
            ratios.append(float(row["iceberg"]) / float(row["parquet"]))
            print(f"{query.stem:<26}{row['iceberg']:>10.3f}{row['parquet']:>10.3f}  {ratios[-1]:.2f}", flush=True)
    print(f"Iceberg takes {statistics.geometric_mean(ratios):.2f} times as long as Parquet (geometric mean)")


if __name__ == "__main__":
    main()
