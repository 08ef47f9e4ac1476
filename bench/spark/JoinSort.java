import static org.apache.spark.sql.functions.col;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * join_sort in Spark's DataFrame API: EMP DEPT OUT. The column types are declared, and it sorts within each
 * city, so Spark reads the input once: neither to infer a schema nor to sample for a global order.
 */
public final class JoinSort {
  public static void main(String[] paths) {
    SparkSession spark = SparkSession.builder().appName("join_sort").getOrCreate();
    Dataset<Row> emp = spark.read()
        .schema("empno INT, ename STRING, job STRING, mgr INT, hiredate STRING, sal INT, comm INT, deptno INT")
        .csv(paths[0]);
    Dataset<Row> dept = spark.read().schema("deptno INT, dname STRING, addr STRING").csv(paths[1]);
    emp.join(dept, "deptno")
        .select("empno", "ename", "job", "mgr", "hiredate", "sal", "comm", "deptno", "dname", "addr")
        .repartition(col("addr"))
        // Spark takes a partition column out of the rows.
        .withColumn("city", col("addr"))
        .sortWithinPartitions("city", "deptno")
        .write()
        .partitionBy("city")
        .csv(paths[2]);
    spark.stop();
  }
}
