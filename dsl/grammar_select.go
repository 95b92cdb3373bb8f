package dsl

type selectRule struct {
	Recursive *labelRule  `parser:"( 'WITH' ( (?= 'RECURSIVE' (Word | Soft | Quoted)) @@ )?"`
	With      []withRule  `parser:"  @@ ( ',' @@ )*"`
	First     termRule    `parser:"  @@ | @@ )"`
	Rest      []setOpRule `parser:"@@*"`
	Order     []sortRule  `parser:"( 'ORDER' 'BY' @@ ( ',' @@ )* )?"`
	Limit     *exprRule   `parser:"( 'LIMIT' @@ )?"`
	Offset    *exprRule   `parser:"( 'OFFSET' @@ )?"`
	Target    *filesRule  `parser:"( 'INTO' @@ )?"`
}

type withRule struct {
	node
	Name  nameRule  `parser:"@@ 'AS'"`
	Query queryRule `parser:"'(' @@ ')'"`
}

type setOpRule struct {
	Operation string   `parser:"@('UNION' | 'EXCEPT' | 'INTERSECT')"`
	All       bool     `parser:"( @'ALL' | 'DISTINCT' )?"`
	Term      termRule `parser:"@@"`
}

type termRule struct {
	node
	Block   *blockRule   `parser:"  @@"`
	Query   *queryRule   `parser:"| '(' @@ ')'"`
	CoGroup *coGroupRule `parser:"| @@"`
}

type blockRule struct {
	node
	Distinct bool         `parser:"'SELECT' @'DISTINCT'?"`
	Columns  []columnRule `parser:"@@ ( ',' @@ )*"`
	From     *tableRule   `parser:"( 'FROM' @@"`
	Joins    []joinRule   `parser:"  @@* )?"`
	Where    *exprRule    `parser:"( 'WHERE' @@ )?"`
	GroupBy  []exprRule   `parser:"( 'GROUP' 'BY' @@ ( ',' @@ )* )?"`
	Having   *exprRule    `parser:"( 'HAVING' @@ )?"`
	Qualify  *exprRule    `parser:"( 'QUALIFY' @@ )?"`
}

type joinRule struct {
	node
	Comma bool       `parser:"( @','"`
	Words []string   `parser:"| @'ASOF' @('INNER' | 'LEFT' | 'RIGHT' | 'FULL' | 'SEMI' | 'ANTI')? 'OUTER'? 'JOIN' | @('LEFT' | 'RIGHT' | 'FULL') 'OUTER'? 'JOIN' | @('INNER' | 'SEMI' | 'ANTI' | 'CROSS') 'JOIN' | 'JOIN' )"`
	Table tableRule  `parser:"@@"`
	On    *exprRule  `parser:"( 'ON' @@"`
	Using []nameRule `parser:"| 'USING' '(' @@ ( ',' @@ )* ')' )?"`
}

type sortRule struct {
	node
	Expr      exprRule `parser:"@@"`
	Direction string   `parser:"@('ASC' | 'DESC')?"`
	Nulls     string   `parser:"( 'NULLS' @('FIRST' | 'LAST') )?"`
}

type windowRule struct {
	Partition []exprRule `parser:"'OVER' '(' ( 'PARTITION' 'BY' @@ ( ',' @@ )* )?"`
	Order     []sortRule `parser:"( 'ORDER' 'BY' @@ ( ',' @@ )* )?"`
	Unit      string     `parser:"( @('ROWS' | 'RANGE')"`
	Start     *edgeRule  `parser:"  ( 'BETWEEN' @@"`
	End       *edgeRule  `parser:"    'AND' @@"`
	Only      *edgeRule  `parser:"  | @@ ) )? ')'"`
}

type edgeRule struct {
	Current bool         `parser:"  @'CURRENT' 'ROW'"`
	Offset  *operandRule `parser:"| ( 'UNBOUNDED' | @@ )"`
	Side    string       `parser:"  @('PRECEDING' | 'FOLLOWING')"`
}
