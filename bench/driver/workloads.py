"""The benchmark's tables and jobs. Sluice's side of each job is in ../jobs.cpp, Polars' in polars_jobs.py."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Schema:
    """The name that queries use for a table, and its declared columns."""

    name: str
    columns: dict[str, str]
    delimiter: str = ","


INT, LONG, TEXT = "INTEGER", "BIGINT", "VARCHAR"

EMP = Schema(
    "emp",
    dict(empno=INT, ename=TEXT, job=TEXT, mgr=INT, hiredate=TEXT, sal=INT, comm=INT, deptno=INT),
)
DEPT = Schema("dept", dict(deptno=INT, dname=TEXT, addr=TEXT))
ORDERS = Schema("orders", dict(id=LONG, customer=INT, item=TEXT, quantity=INT, day=TEXT))
PAIRS = Schema("pairs", dict(id=TEXT, amount=LONG, note=TEXT))
LINES = Schema("lines", dict(line=TEXT))  # no generated line holds a comma

# By the name that the generator knows.
TABLES = {
    "emp": EMP,
    "emp_quoted": EMP,
    "emp_files": EMP,
    "emp_tiny": EMP,
    "dept": DEPT,
    "dept_tiny": DEPT,
    "flows": Schema("flows", dict(phone=TEXT, addr=TEXT, name=TEXT, flow=LONG), " "),
    "orders": ORDERS,
    "orders_zipf": ORDERS,
    "customers": Schema("customers", dict(customer=INT, name=TEXT, street=TEXT, city=TEXT, balance=INT)),
    "goods": Schema("goods", dict(item=TEXT, name=TEXT, price=INT)),
    "lines": LINES,
    "words": LINES,
    "wide": Schema("wide", {f"c{i}": TEXT if i % 2 else INT for i in range(50)}),
    **{f"pairs_{keys}": PAIRS for keys in ("sorted", "reversed", "equal", "unique", "prefix")},
}


@dataclass(frozen=True)
class Query:
    """What a job computes. `command` names it in jobs.cpp and polars_jobs.py."""

    command: str
    sql: str
    sorted_by: tuple[int, ...] = ()  # output columns


@dataclass(frozen=True)
class Workload:
    name: str
    query: Query
    tables: tuple[str, ...]


JOIN_SORT = Query("join_sort", "SELECT * FROM emp JOIN dept USING (deptno) ORDER BY addr, deptno", (9, 7))
FLOW_SUM = Query("flow_sum", "SELECT phone, sum(flow) FROM flows GROUP BY phone ORDER BY phone", (0,))
BIG_JOIN = Query("big_join", "SELECT * FROM orders JOIN customers USING (customer)")
MAP_JOIN = Query("map_join", "SELECT * FROM orders JOIN goods USING (item)")
LINE_SORT = Query("line_sort", "SELECT line FROM lines ORDER BY line", (0,))
WORD_COUNT = Query(
    "word_count",
    "SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) AS word FROM lines) GROUP BY word",
)
TOP_N = Query(
    "top_n",
    "SELECT * FROM emp QUALIFY row_number() OVER (PARTITION BY deptno ORDER BY sal DESC, empno) <= 3",
)
PAIR_SORT = Query("pair_sort", "SELECT * FROM pairs ORDER BY id", (0,))
PAIR_SUM = Query("pair_sum", "SELECT id, sum(amount) FROM pairs GROUP BY id")
WIDE_SUM = Query("wide_sum", "SELECT c4, sum(c20), max(c41) FROM wide GROUP BY c4")

JOBS = (
    Workload("join_sort", JOIN_SORT, ("emp", "dept")),
    Workload("flow_sum", FLOW_SUM, ("flows",)),
    Workload("big_join", BIG_JOIN, ("orders", "customers")),
    Workload("map_join", MAP_JOIN, ("orders", "goods")),
    Workload("line_sort", LINE_SORT, ("lines",)),
    Workload("word_count", WORD_COUNT, ("words",)),
    Workload("top_n", TOP_N, ("emp",)),
)

# Inputs on which an engine tuned for the jobs above might fall over.
CLIFFS = (
    Workload("sorted_keys", PAIR_SORT, ("pairs_sorted",)),
    Workload("reversed_keys", PAIR_SORT, ("pairs_reversed",)),
    Workload("equal_keys", PAIR_SORT, ("pairs_equal",)),
    Workload("shared_prefix", PAIR_SORT, ("pairs_prefix",)),
    Workload("zipf_join", BIG_JOIN, ("orders_zipf", "customers")),
    Workload("unique_groups", PAIR_SUM, ("pairs_unique",)),
    Workload("all_quoted", TOP_N, ("emp_quoted",)),
    Workload("small_files", TOP_N, ("emp_files",)),
    Workload("wide_rows", WIDE_SUM, ("wide",)),
)
