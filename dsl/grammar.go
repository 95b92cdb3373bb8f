package dsl

import "github.com/alecthomas/participle/v2/lexer"

// The grammar, as participle reads it. The parser never backtracks: once an alternative has taken a
// token it must succeed, so alternatives that start alike look ahead with (?= …). That keeps parsing
// linear and puts each error at the token that is wrong.

// node is part of every rule. participle fills it with the rule's tokens.
type node struct{ Tokens []lexer.Token }

type nameRule struct {
	node
	Text string `parser:"@(Word | Soft | Quoted)"`
}

// labelRule is a name in a place where no keyword could stand.
type labelRule struct {
	node
	Text string `parser:"@(Word | Soft | Quoted | Reserved)"`
}

type bareNameRule struct {
	node
	Text string `parser:"(?! 'FETCH' ('FIRST' | 'NEXT') | ('PIVOT' | 'UNPIVOT') ('(' | 'INCLUDE' | 'EXCLUDE') | 'SPLIT' 'WHEN' | 'STATE' '(' (Word | Soft | Quoted) Word) @(Word | Quoted)"`
}

type statementRule struct {
	Source   *sourceRule  `parser:"  'SOURCE' @@"`
	Create   *createRule  `parser:"| 'CREATE' @@"`
	Drop     *dropRule    `parser:"| 'DROP' @@"`
	Set      *optionRule  `parser:"| 'SET' @@"`
	Assert   *assertRule  `parser:"| 'ASSERT' @@"`
	Default  *defaultRule `parser:"| 'DEFAULT' @@"`
	Table    *tableRule   `parser:"| 'DESCRIBE' ( (?! OpenQuery | ('VALUES' | 'PIVOT' | 'UNPIVOT' | 'SUMMARIZE') (?! EOF)) @@"`
	Describe *queryRule   `parser:"             | @@ )"`
	Explain  *explainRule `parser:"| @@"`
	Query    *queryRule   `parser:"| @@"`
}

type assertRule struct {
	Claim   claimRule `parser:"@@"`
	Message *exprRule `parser:"( 'AS' @@ )?"`
}

type claimRule struct {
	node
	Empty     *queryRule `parser:"  (?= 'EMPTY' '(') 'EMPTY' '(' @@ ')'"`
	Condition *exprRule  `parser:"| @@"`
}

type defaultRule struct {
	node
	Name  string   `parser:"@(Param | Word) '='"`
	Value exprRule `parser:"@@"`
}

type explainRule struct {
	Words []string  `parser:"'EXPLAIN' @'ANALYZE'? ( (?= '(' ('ANALYZE' | 'FORMAT')) '(' ( @'ANALYZE' | 'FORMAT' @('JSON' | 'TEXT') | ',' )+ ')' )?"`
	Query queryRule `parser:"@@"`
}

type createRule struct {
	node
	Replace     bool        `parser:"( @'OR' 'REPLACE' )? ( 'TEMP' | 'TEMPORARY' )?"`
	Table       bool        `parser:"( 'VIEW' | @'TABLE' )"`
	IfNotExists bool        `parser:"( (?= 'IF' 'NOT') @'IF' 'NOT' 'EXISTS' )?"`
	Name        nameRule    `parser:"@@"`
	Columns     []labelRule `parser:"( '(' @@ ( ',' @@ )* ')' )?"`
	Query       queryRule   `parser:"'AS' @@"`
}

type dropRule struct {
	IfExists bool     `parser:"( 'VIEW' | 'TABLE' | 'SOURCE' ) ( (?= 'IF' 'EXISTS') @'IF' 'EXISTS' )?"`
	Name     nameRule `parser:"@@"`
}

type sourceRule struct {
	node
	Name    nameRule       `parser:"@@"`
	Query   *queryRule     `parser:"( 'AS' @@"`
	Fields  fieldsRule     `parser:"| ( '(' @@ ')' )?"`
	Paths   []locationRule `parser:"  'FROM' @@ ( ',' @@ )*"`
	Options []optionRule   `parser:"  ( 'WITH' '(' @@ ( ',' @@ )* ')' )? )"`
}

type fieldsRule struct {
	Items []fieldOrStarRule `parser:"@@ ( ',' @@ )*"`
}

type fieldOrStarRule struct {
	Field *fieldRule `parser:"'*' | @@"`
}

type textRule struct {
	node
	Text string `parser:"@(String | Param)"`
}

type optionRule struct {
	node
	Name      labelRule         `parser:"@@ '='"`
	Continued *continuedRule    `parser:"( @@"`
	Values    []optionValueRule `parser:"| '(' @@ ( ',' @@ )* ')' | @@ )"`
}

type optionValueRule struct {
	Computed *computedRule `parser:"  @@"`
	Plain    *valueRule    `parser:"| @@"`
}

type valueRule struct {
	node
	Text string `parser:"@(String | Param | Number | Word | Soft | Quoted | 'TRUE' | 'FALSE' | 'NULL' | '-' Number)"`
}

type filesRule struct {
	node
	Path    locationRule `parser:"@@"`
	Options []optionRule `parser:"( 'WITH' '(' @@ ( ',' @@ )* ')' )?"`
}

type tableRule struct {
	node
	Query    *queryRule         `parser:"( ( (?= 'LATERAL' (OpenQuery | Word '(')) 'LATERAL' )? ( OpenQuery @@ ')'"`
	Computed *computedFilesRule `parser:"| @@"`
	Joined   *joinedRule        `parser:"| '(' @@ ')'"`
	Function *primaryRule       `parser:"| (?= Word '(') @@"`
	Source   *nameRule          `parser:"| @@"`
	Files    *filesRule         `parser:"| @@ ) )"`
	Alias    aliasRule          `parser:"@@?"`
	Reshapes []reshapeRule      `parser:"( (?= 'PIVOT' | 'UNPIVOT') @@ )*"`
}

type aliasRule struct {
	As      *nameRule     `parser:"( 'AS' @@"`
	Bare    *bareNameRule `parser:"| @@ )"`
	Columns []labelRule   `parser:"( '(' @@ ( ',' @@ )* ')' )?"`
}

type queryRule struct {
	CoGroup   *coGroupRule   `parser:"  (?= 'FROM') @@"`
	Summarize *summarizeRule `parser:"| (?= 'SUMMARIZE') @@"`
	Select    *selectRule    `parser:"| @@"`
}

type summarizeRule struct {
	node
	CoGroup *coGroupRule `parser:"'SUMMARIZE' ( (?= 'FROM') @@"`
	Select  *selectRule  `parser:"| (?= 'SELECT' | 'WITH' | 'VALUES' '(') @@"`
	Table   *tableRule   `parser:"| @@"`
	Target  *filesRule   `parser:"  ( 'INTO' @@ )? )"`
}

type coGroupRule struct {
	node
	Inputs  []inputRule  `parser:"'FROM' @@ ( 'JOIN' @@ )*"`
	Grouped bool         `parser:"( @'GROUP' 'BY'"`
	Keys    []nameRule   `parser:"  ( '(' ')' | @@ ( ',' @@ )* ) )?"`
	Order   []itemRule   `parser:"( 'ORDER' 'BY' @@ ( ',' @@ )* )?"`
	Split   *exprRule    `parser:"( 'SPLIT' 'WHEN' @@ )?"`
	State   []fieldRule  `parser:"( 'STATE' '(' @@ ( ',' @@ )* ')'"`
	Updates []updateRule `parser:"  @@ @@* )?"`
	Emits   []emitRule   `parser:"( @@ @@*"`
	Reducer *nameRule    `parser:"| 'REDUCE' 'USING' @@"`
	Reduced endRule      `parser:"  @@?"`
	End     endRule      `parser:"| @@ )?"`
}

type endRule struct {
	Limit  *exprRule  `parser:"( 'LIMIT' @@"`
	Target *filesRule `parser:"  ( 'INTO' @@ )? | 'INTO' @@ )"`
}

type updateRule struct {
	Assignments []assignmentRule `parser:"'SET' @@ ( ',' @@ )*"`
	Input       nameRule         `parser:"'FOR' 'EACH' @@"`
	When        *exprRule        `parser:"( 'WHEN' @@ )?"`
}

type assignmentRule struct {
	Name  labelRule `parser:"@@ '='"`
	Value exprRule  `parser:"@@"`
}

type inputRule struct {
	Table   tableRule       `parser:"@@"`
	Aliases []namedExprRule `parser:"( 'ALIAS' '(' @@ ( ',' @@ )* ')' )?"`
	Where   *exprRule       `parser:"( 'WHERE' @@ )?"`
}

type namedExprRule struct {
	Expr exprRule  `parser:"@@"`
	As   labelRule `parser:"'AS' @@"`
}

type itemRule struct {
	node
	First     nameRule   `parser:"@@"`
	Second    *labelRule `parser:"( '.' @@ )?"`
	Direction string     `parser:"@('ASC' | 'DESC')?"`
	Nulls     string     `parser:"( 'NULLS' @('FIRST' | 'LAST') )?"`
}

type emitRule struct {
	node
	Columns []columnRule `parser:"'EMIT' @@ ( ',' (?! ',') @@? )* 'FOR' 'EACH'"`
	Input   *nameRule    `parser:"( @@"`
	Rollup  bool         `parser:"| 'GROUP' ( @'('"`
	Keys    []nameRule   `parser:"            ( @@ ( ',' @@ )* )? ')' )? )"`
	Having  *exprRule    `parser:"( 'HAVING' @@ )?"`
	End     endRule      `parser:"@@?"`
}

type columnRule struct {
	Star    *starRule       `parser:"  @@"`
	Exclude []labelRule     `parser:"    ( 'EXCLUDE' ( '(' @@ ( ',' @@ )* ')' | @@ ) )?"`
	Replace []namedExprRule `parser:"    ( 'REPLACE' ( '(' @@ ( ',' @@ )* ')' | @@ ) )?"`
	Expr    *exprRule       `parser:"| @@"`
	As      *labelRule      `parser:"    ( 'AS' ( @@"`
	AsText  *textRule       `parser:"           | (?= String) @@ )"`
	Bare    *bareNameRule   `parser:"    | @@ )?"`
}

type starRule struct {
	node
	Input *nameRule `parser:"'*' | (?= (Word | Soft | Quoted) '.' '*') @@ '.' '*'"`
}

type tailRule struct {
	node
	Is         bool         `parser:"  @'IS'"`
	IsNot      bool         `parser:"    @'NOT'?"`
	IsValue    string       `parser:"    ( @('NULL' | 'TRUE' | 'FALSE')"`
	From       *operandRule `parser:"    | 'DISTINCT' 'FROM' @@ )"`
	Symbol     string       `parser:"| ( (?= '>' '>') @('>' '>') | (?= 'AT' 'TIME' 'ZONE') @'AT' 'TIME' 'ZONE' | @('+' | '-' | '*' | '/' | '//' | '%' | '||' | '&' | '|' | '<<' | '->' | '->>' | '=' | '==' | '<>' | '!=' | '<' | '<=' | '>' | '>=' | 'AND' | 'OR') | (?= 'ESCAPE' (String | Param)) @'ESCAPE' )"`
	Quantifier string       `parser:"    ( (?= ('ANY' | 'SOME' | 'ALL') OpenQuery) @Word"`
	Query      *queryRule   `parser:"      '(' @@ ')'"`
	Right      *operandRule `parser:"    | @@ )"`
	Test       *testRule    `parser:"| @@"`
	Negated    *testRule    `parser:"| 'NOT' @@"`
}

type testRule struct {
	Word    string             `parser:"  @('LIKE' | 'ILIKE' | 'BETWEEN')"`
	Right   *operandRule       `parser:"    @@"`
	Query   *queryRule         `parser:"| (?= 'IN' '(') 'IN' ( OpenQuery @@"`
	Choices listRule[exprRule] `parser:"                     | '(' @@? ) ')'"`
}

type compoundRule struct {
	Prefixes  []string      `parser:"( @('-' | '+' | 'NOT') @('-' | '+' | 'NOT')*"`
	Primary   primaryRule   `parser:"  @@ | @@ )"`
	Postfixes []postfixRule `parser:"@@*"`
}

type postfixRule struct {
	node
	Cast   *typeRule  `parser:"  '::' @@"`
	Member *labelRule `parser:"| '.' @@"`
	From   *exprRule  `parser:"| '[' @@?"`
	Colon  bool       `parser:"  ( @':'"`
	To     *exprRule  `parser:"    @@? )? ']'"`
}

type bracesRule struct {
	IsMap   bool        `parser:"( (?= 'MAP' '{') @'MAP' )? '{'"`
	Entries []entryRule `parser:"( @@ ( ',' @@ )* )? '}'"`
}

type entryRule struct {
	Key   exprRule `parser:"@@ ':'"`
	Value exprRule `parser:"@@"`
}

type primaryRule struct {
	node
	Literal  string             `parser:"  @(Number | String | Param | 'NULL' | 'TRUE' | 'FALSE')"`
	Query    *queryRule         `parser:"| OpenQuery @@ ')'"`
	Nested   []exprRule         `parser:"| '(' @@ ( ',' @@ )* ')'"`
	IsList   bool               `parser:"| ( (?= 'ARRAY' '[') 'ARRAY' )? @'['"`
	Elements listRule[exprRule] `parser:"  @@? ']'"`
	Braces   *bracesRule        `parser:"| @@"`
	Exists   *queryRule         `parser:"| (?= 'EXISTS' '(') 'EXISTS' '(' @@ ')'"`
	Case     *caseRule          `parser:"| 'CASE' @@"`
	Interval *intervalRule      `parser:"| (?= 'INTERVAL' (Number | String | Param | '(' | '-' Number Word)) 'INTERVAL' @@"`
	Cast     *castRule          `parser:"| (?= ('CAST' | 'TRY_CAST') '(') @@"`
	Typed    *typedRule         `parser:"| (?= Word String) @@"`
	Name     *nameRule          `parser:"| @@"`
	Call     *callRule          `parser:"  ( @@"`
	Members  []labelRule        `parser:"  | ( '.' @@ )+ )?"`
}

type caseRule struct {
	Subject *exprRule `parser:"@@?"`
	Arms    []armRule `parser:"@@ @@*"`
	Else    *exprRule `parser:"( 'ELSE' @@ )? 'END'"`
}

type armRule struct {
	When exprRule `parser:"'WHEN' @@"`
	Then exprRule `parser:"'THEN' @@"`
}

type intervalRule struct {
	Count *exprRule  `parser:"( '(' @@ ')'"`
	Value *valueRule `parser:"| @@ )"`
	Unit  string     `parser:"@('YEAR' | 'YEARS' | 'QUARTER' | 'QUARTERS' | 'MONTH' | 'MONTHS' | 'WEEK' | 'WEEKS' | 'DAY' | 'DAYS' | 'HOUR' | 'HOURS' | 'MINUTE' | 'MINUTES' | 'SECOND' | 'SECONDS' | 'MILLISECOND' | 'MILLISECONDS' | 'MICROSECOND' | 'MICROSECONDS')?"`
}

type castRule struct {
	Word string   `parser:"@Word '('"`
	Expr exprRule `parser:"@@ 'AS'"`
	Type typeRule `parser:"@@ ')'"`
}

type typedRule struct {
	Type typeRule `parser:"@@"`
	Text textRule `parser:"@@"`
}

type callRule struct {
	Distinct    bool           `parser:"'(' ( @'DISTINCT' | (?= 'ALL' (?! ',' | '.' | ')')) 'ALL' )?"`
	Side        string         `parser:"( (?= ('BOTH' | 'LEADING' | 'TRAILING') (String | Param | Word | Quoted | 'FROM')) @Word )?"`
	Star        *starRule      `parser:"( @@"`
	Args        []argumentRule `parser:"| @@ ( ',' @@ )* )?"`
	From        *exprRule      `parser:"( 'FROM' @@ )?"`
	For         *exprRule      `parser:"( (?! 'FOR' 'EACH') 'FOR' @@ )?"`
	In          *exprRule      `parser:"( 'IN' @@ )?"`
	Order       []sortRule     `parser:"( 'ORDER' 'BY' @@ ( ',' @@ )* )?"`
	IgnoreNulls bool           `parser:"( ( @'IGNORE' | 'RESPECT' ) 'NULLS' )? ')' ( (?= ('IGNORE' | 'RESPECT') 'NULLS') ( @'IGNORE' | 'RESPECT' ) 'NULLS' )?"`
	Filter      *exprRule      `parser:"( 'FILTER' '(' 'WHERE'? @@ ')' )?"`
	Over        *windowRule    `parser:"( 'OVER' @@ )?"`
}
