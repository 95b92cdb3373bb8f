package shell

// statementHelp describes a statement, or a clause that people look up by itself.
type statementHelp struct {
	names   []string // the keywords that lead to it
	syntax  string
	help    string
	example string
}

var statementHelps = []statementHelp{
	{
		[]string{"SELECT", "WITH", "WHERE", "JOIN", "HAVING", "QUALIFY", "UNION", "EXCEPT", "INTERSECT", "LIMIT", "DISTINCT"},
		`[WITH name AS (query), …] SELECT [DISTINCT [ON (…)]] columns [FROM table {join}]
[WHERE] [GROUP BY] [HAVING] [WINDOW] [QUALIFY] {UNION | EXCEPT | INTERSECT …}
[ORDER BY] [LIMIT n] [OFFSET n] [INTO path]`,
		"Filters, pairs, groups and sorts rows, as in SQL.",
		"SELECT shop, sum(cents) AS total FROM 'sales.csv' GROUP BY shop;",
	},
	{
		[]string{"FROM", "JOIN", "GROUP", "ORDER", "ALIAS"},
		`FROM table [ALIAS (expr AS name, …)] [WHERE condition] [JOIN table …]
[GROUP BY key, …] [ORDER BY item, …] [SPLIT WHEN …] [STATE …] [EMIT …]`,
		"A co-group: merges its inputs into one sorted stream, cut into groups by key.",
		"FROM 'sales.csv' GROUP BY shop ORDER BY day;",
	},
	{
		[]string{"EMIT"},
		"EMIT column, … FOR EACH input | GROUP | GROUP (key, …)\n[HAVING condition] [LIMIT n] [INTO path]",
		"Gives a co-group's rows. Each aggregate is over the group's rows so far.",
		"FROM 'sales.csv' GROUP BY shop EMIT shop, sum(cents) AS so_far FOR EACH sales;",
	},
	{
		[]string{"SPLIT"},
		"SPLIT WHEN condition",
		"Starts a new group, within a co-group's key, at each row where the condition holds.",
		"FROM 'sales.csv' GROUP BY shop SPLIT WHEN cents > 9 EMIT shop, count(*) AS n FOR EACH GROUP;",
	},
	{
		[]string{"STATE"},
		"STATE (variable type [DEFAULT value], …)\nSET variable = value, … FOR EACH input [WHEN condition]",
		"Keeps variables from one row of a co-group's group to the next.",
		"FROM 'sales.csv' GROUP BY shop STATE (n long DEFAULT 0) SET n = n + cents FOR EACH sales EMIT shop, n FOR EACH GROUP;",
	},
	{
		[]string{"INTO"},
		"query INTO path [WITH (option = value, …)]",
		"Writes a query's rows, in the format of the path's extension. A path that ends in / is a folder.",
		"SELECT * FROM 'sales.csv' INTO 'sales.parquet';",
	},
	{
		[]string{"SOURCE"},
		"SOURCE name [(field type [NOT NULL] [DEFAULT value], …)] FROM path, … [WITH (…)]\nSOURCE name AS query",
		"Names files, or a query that runs wherever it is used.",
		"SOURCE sales FROM 'sales.csv';",
	},
	{
		[]string{"CREATE", "VIEW", "TABLE"},
		"CREATE [OR REPLACE] VIEW name AS query\nCREATE [OR REPLACE] TABLE name AS query",
		"A view names a query. A table computes its rows now, and keeps them until the session ends.",
		"CREATE TABLE large AS SELECT * FROM 'sales.csv' WHERE cents > 100;",
	},
	{
		[]string{"DROP"},
		"DROP TABLE | VIEW [IF EXISTS] name",
		"Forgets a name, and removes a table's rows.",
		"DROP TABLE IF EXISTS large;",
	},
	{
		[]string{"DESCRIBE"},
		"DESCRIBE table | query",
		"Lists the fields and their types.",
		"DESCRIBE 'sales.csv';",
	},
	{
		[]string{"SUMMARIZE"},
		"SUMMARIZE table | query",
		"Gives figures for each column, such as its range and its share of NULLs.",
		"SUMMARIZE 'sales.csv';",
	},
	{
		[]string{"PIVOT"},
		"PIVOT table ON column [IN (value, …)] [USING aggregate, …] [GROUP BY key, …]",
		"Makes a column of each value.",
		"PIVOT 'sales.csv' ON shop USING sum(cents) GROUP BY day;",
	},
	{
		[]string{"UNPIVOT"},
		"UNPIVOT table ON column, … [INTO NAME name VALUE name]",
		"Makes a row of each column.",
		"UNPIVOT 'sales.csv' ON cents INTO NAME measure VALUE amount;",
	},
	{
		[]string{"VALUES"},
		"VALUES (value, …), …",
		"A table of the rows that are written out.",
		"SELECT * FROM (VALUES (1, 'a'), (2, 'b')) t(n, letter);",
	},
	{
		[]string{"EXPLAIN", "ANALYZE"},
		"EXPLAIN [ANALYZE] query",
		"Shows the plan. With ANALYZE it runs the query, writing nothing, and adds each operator's rows and time.",
		"EXPLAIN SELECT count(*) FROM 'sales.csv';",
	},
	{
		[]string{"ASSERT"},
		"ASSERT condition [AS 'message']\nASSERT EMPTY (query) [AS 'message']",
		"Stops the script unless the condition is true, or the query has no rows.",
		"ASSERT EMPTY (SELECT * FROM 'sales.csv' WHERE cents < 0) AS 'no price is negative';",
	},
	{
		[]string{"DEFAULT"},
		"DEFAULT $name = value",
		"Gives a parameter a value, unless -p or .param has.",
		"DEFAULT $shop = 'north';",
	},
	{
		[]string{"SET"},
		"SET setting = value",
		"Changes memory, threads, temp_dir or timezone for the session.",
		"SET timezone = 'Europe/Oslo';",
	},
}
