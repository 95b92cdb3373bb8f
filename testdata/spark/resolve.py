"""What resolve.pql does, in Spark SQL."""

import sys

from pyspark.sql import SparkSession

url_map, visits, out = sys.argv[1:]
spark = SparkSession.builder.getOrCreate()
spark.read.csv(url_map, "nonCanonicalUrl string, canonicalUrl string", sep="\t").createTempView("m")
spark.read.csv(visits, "url string, timestamp long, ip string", sep="\t").createTempView("r")
query = "SELECT canonicalUrl, timestamp, ip FROM r LEFT JOIN m ON url = nonCanonicalUrl ORDER BY url, timestamp"
spark.sql(query).write.csv(out, mode="overwrite", sep="\t")
