package dsl

type selectRule struct {
	Recursive *labelRule  `parser:"( 'WITH' ( (?= 'RECURSIVE' (Word | Soft | Quoted)) @@ )?"`
	With      []withRule  `parser:"  @@ ( ',' @@ )*"`
	First     termRule    `parser:"  @@ | @@ )"`
	Rest      []setOpRule `parser:"@@*"`
	Order     []sortRule  `parser:"( 'ORDER' 'BY' @@ ( ',' @@ )* )?"`
	Limits    []limitRule `parser:"@@*"`
	Target    *filesRule  `parser:"( 'INTO' @@ )?"`
}

type limitRule struct {
	node
	Limit  *exprRule    `parser:"  'LIMIT' @@"`
	Offset *exprRule    `parser:"| 'OFFSET' @@ ( 'ROW' | 'ROWS' )?"`
	Fetch  bool         `parser:"| @'FETCH' ( 'FIRST' | 'NEXT' )"`
	Count  *operandRule `parser:"  ( 'ROW' | 'ROWS' | @@ ( 'ROW' | 'ROWS' ) ) 'ONLY'"`
}

type withRule struct {
	node
	Name    nameRule    `parser:"@@"`
	Columns []labelRule `parser:"( '(' @@ ( ',' @@ )* ')' )?"`
	Query   queryRule   `parser:"'AS' ( 'NOT'? 'MATERIALIZED' )? '(' @@ ')'"`
}

type setOpRule struct {
	Operation string   `parser:"@('UNION' | 'EXCEPT' | 'INTERSECT')"`
	All       bool     `parser:"( @'ALL' | 'DISTINCT' )?"`
	ByName    bool     `parser:"( @'BY' 'NAME' )?"`
	Term      termRule `parser:"@@"`
}

type termRule struct {
	node
	Block   *blockRule        `parser:"  @@"`
	Query   *queryRule        `parser:"| '(' @@ ')'"`
	CoGroup *coGroupRule      `parser:"| (?= 'FROM') @@"`
	Values  listRule[rowRule] `parser:"| (?= 'VALUES' '(') 'VALUES' @@"`
	Pivot   *pivotRule        `parser:"| (?= 'PIVOT' (Word | Quoted | String | Param | '(')) 'PIVOT' @@"`
	Unpivot *unpivotRule      `parser:"| (?= 'UNPIVOT' (Word | Quoted | String | Param | '(')) 'UNPIVOT' @@"`
}

type rowRule struct {
	node
	Values []exprRule `parser:"'(' @@ ( ',' @@ )* ')'"`
}

type blockRule struct {
	node
	Distinct   bool              `parser:"'SELECT' ( @'DISTINCT'"`
	DistinctOn []exprRule        `parser:"  ( 'ON' '(' @@ ( ',' @@ )* ')' )? | (?= 'ALL' (?! ',' | '.' | 'FROM' | 'AS')) 'ALL' )?"`
	Columns    []columnRule      `parser:"@@ ( ',' (?! ',') @@? )*"`
	From       *joinedRule       `parser:"( 'FROM' @@ )?"`
	Where      *exprRule         `parser:"( 'WHERE' @@ )?"`
	GroupBy    []groupRule       `parser:"( 'GROUP' 'BY' @@ ( ',' (?! ',') ( (?! 'LIMIT' Number) @@ )? )* )?"`
	Having     *exprRule         `parser:"( 'HAVING' @@ )?"`
	Windows    []namedWindowRule `parser:"( 'WINDOW' @@ ( ',' @@ )* )?"`
	Qualify    *exprRule         `parser:"( 'QUALIFY' @@ )?"`
}

type groupRule struct {
	node
	Word  string      `parser:"  (?= ('ROLLUP' | 'CUBE') '(') @Word"`
	Keys  []exprRule  `parser:"    '(' @@ ( ',' @@ )* ')'"`
	Sets  []groupRule `parser:"| (?= 'GROUPING' 'SETS') 'GROUPING' 'SETS' '(' @@ ( ',' @@ )* ')'"`
	Empty bool        `parser:"| (?= '(' ')') @'(' ')'"`
	Key   *exprRule   `parser:"| @@"`
}

type joinedRule struct {
	First tableRule  `parser:"@@"`
	Joins []joinRule `parser:"@@*"`
}

type joinRule struct {
	node
	Comma bool       `parser:"( @','"`
	Words []string   `parser:"| @('ASOF' | 'NATURAL') @('INNER' | 'LEFT' | 'RIGHT' | 'FULL' | 'SEMI' | 'ANTI')? 'OUTER'? 'JOIN' | @('LEFT' | 'RIGHT' | 'FULL') 'OUTER'? 'JOIN' | @('INNER' | 'SEMI' | 'ANTI' | 'CROSS') 'JOIN' | 'JOIN' )"`
	Table tableRule  `parser:"@@"`
	On    *exprRule  `parser:"( 'ON' @@"`
	Using []nameRule `parser:"| 'USING' '(' @@ ( ',' @@ )* ')' )?"`
}

type pivotRule struct {
	Table   tableRule    `parser:"@@"`
	On      []exprRule   `parser:"'ON' @@ ( ',' @@ )*"`
	Using   []columnRule `parser:"( 'USING' @@ ( ',' @@ )* )?"`
	GroupBy []exprRule   `parser:"( 'GROUP' 'BY' @@ ( ',' @@ )* )?"`
}

type unpivotRule struct {
	Table tableRule    `parser:"@@"`
	On    []columnRule `parser:"'ON' ( (?= 'COLUMNS' '(') 'COLUMNS' '(' @@ ')' | @@ ( ',' @@ )* )"`
	Name  *labelRule   `parser:"( (?= 'INTO' 'NAME') 'INTO' 'NAME' @@"`
	Value *labelRule   `parser:"  'VALUE' @@ )?"`
}

// reshapeRule is PIVOT or UNPIVOT as the standard spells them, after a table.
type reshapeRule struct {
	node
	Using     []columnRule  `parser:"(   (?= 'PIVOT' '(') 'PIVOT' '(' @@ ( ',' @@ )*"`
	For       []pivotOnRule `parser:"      'FOR' @@ @@*"`
	GroupBy   []exprRule    `parser:"      ( 'GROUP' 'BY' @@ ( ',' @@ )* )? ')'"`
	WithNulls bool          `parser:"| (?= 'UNPIVOT' ('(' | 'INCLUDE' | 'EXCLUDE')) 'UNPIVOT' ( ( @'INCLUDE' | 'EXCLUDE' ) 'NULLS' )?"`
	Value     *labelRule    `parser:"      '(' @@"`
	Columns   *pivotOnRule  `parser:"      'FOR' @@ ')' )"`
	Alias     aliasRule     `parser:"@@?"`
}

type pivotOnRule struct {
	Name   nameRule     `parser:"@@"`
	Values []columnRule `parser:"'IN' '(' @@ ( ',' @@ )* ')'"`
}

type sortRule struct {
	node
	Expr      exprRule `parser:"@@"`
	Direction string   `parser:"@('ASC' | 'DESC')?"`
	Nulls     string   `parser:"( 'NULLS' @('FIRST' | 'LAST') )?"`
}

type namedWindowRule struct {
	Name   nameRule   `parser:"@@ 'AS'"`
	Window windowRule `parser:"@@"`
}

type windowRule struct {
	node
	Named     *nameRule  `parser:"  @@"`
	Base      *nameRule  `parser:"| '(' ( (?! 'PARTITION' | 'ROWS' | 'RANGE' | 'GROUPS') @@ )?"`
	Partition []exprRule `parser:"  ( 'PARTITION' 'BY' @@ ( ',' @@ )* )?"`
	Order     []sortRule `parser:"  ( 'ORDER' 'BY' @@ ( ',' @@ )* )?"`
	Unit      string     `parser:"  ( @('ROWS' | 'RANGE' | 'GROUPS')"`
	Start     *edgeRule  `parser:"    ( 'BETWEEN' @@"`
	End       *edgeRule  `parser:"      'AND' @@"`
	Only      *edgeRule  `parser:"    | @@ )"`
	Exclude   string     `parser:"    ( 'EXCLUDE' ( @'CURRENT' 'ROW' | @'GROUP' | @'TIES' | 'NO' 'OTHERS' ) )? )? ')'"`
}

type edgeRule struct {
	Current bool         `parser:"  @'CURRENT' 'ROW'"`
	Offset  *operandRule `parser:"| ( 'UNBOUNDED' | @@ )"`
	Side    string       `parser:"  @('PRECEDING' | 'FOLLOWING')"`
}
