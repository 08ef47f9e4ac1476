"""Polars' side of the jobs, run by the peers' own Python: polars_jobs.py JOB INPUT... OUT"""

import sys
from collections.abc import Callable

import polars as pl

from workloads import INT, JOBS, LONG, TABLES, TEXT, Schema

TYPES = {INT: pl.Int32, LONG: pl.Int64, TEXT: pl.String}


def scan(path: str, schema: Schema) -> pl.LazyFrame:
    columns = {name: TYPES[kind] for name, kind in schema.columns.items()}
    return pl.scan_csv(path, has_header=False, separator=schema.delimiter, schema=columns)


def join_sort(emp: pl.LazyFrame, dept: pl.LazyFrame) -> pl.LazyFrame:
    return emp.join(dept, on="deptno").sort("addr", "deptno")


def flow_sum(flows: pl.LazyFrame) -> pl.LazyFrame:
    return flows.group_by("phone").agg(pl.col("flow").sum()).sort("phone")


def big_join(orders: pl.LazyFrame, customers: pl.LazyFrame) -> pl.LazyFrame:
    return orders.join(customers, on="customer")


def map_join(orders: pl.LazyFrame, goods: pl.LazyFrame) -> pl.LazyFrame:
    return orders.join(goods, on="item")


def line_sort(lines: pl.LazyFrame) -> pl.LazyFrame:
    return lines.sort("line")


def word_count(lines: pl.LazyFrame) -> pl.LazyFrame:
    return lines.select(word=pl.col("line").str.split(" ")).explode("word").group_by("word").len()


def top_n(emp: pl.LazyFrame) -> pl.LazyFrame:
    best = pl.all().top_k_by(["sal", "empno"], k=3, reverse=[False, True])
    columns = emp.collect_schema().names()
    return emp.group_by("deptno").agg(best).explode(pl.exclude("deptno")).select(columns)


QUERIES: list[Callable[..., pl.LazyFrame]] = [join_sort, flow_sum, big_join, map_join, line_sort, word_count, top_n]


def main() -> None:
    name, *inputs, output = sys.argv[1:]
    job = next(job for job in JOBS if job.name == name)
    frames = [scan(path, TABLES[table]) for path, table in zip(inputs, job.tables)]
    query = next(query for query in QUERIES if query.__name__ == name)
    query(*frames).sink_csv(
        output, include_header=False, maintain_order=bool(job.query.sorted_by), engine="streaming"
    )


if __name__ == "__main__":
    main()
