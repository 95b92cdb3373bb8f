package dsl_test

import (
	"fmt"

	"github.com/pql/pql/dsl"
)

func ExampleParse() {
	statements, err := dsl.Parse("report.pql", "SELECT price * count FROM sales")
	if err != nil {
		panic(err)
	}
	block := statements[0].(*dsl.Run).Query.(*dsl.Select).Terms[0].Block
	product := block.Columns[0].Expr
	fmt.Println(product.Text, len(product.Args), block.From[0].Table.Source.Span)
	// Output: * 2 report.pql:1:27
}
