package tuple_test

import (
	"fmt"

	"github.com/pql/pql/tuple"
)

func ExampleSchemaOf() {
	type Sale struct {
		Shop string      `pql:"shop"`
		Paid tuple.Exact `pql:"paid decimal(9, 2) NOT NULL"`
		Tags []string
	}
	fmt.Println(tuple.SchemaOf[Sale]())
	// Output: shop string, paid decimal(9, 2) NOT NULL, Tags list<string>
}

func ExampleParseSchema() {
	schema, err := tuple.ParseSchema("url text, scores double[]")
	if err != nil {
		panic(err)
	}
	element, _ := schema[schema.Index("scores")].Type.Element()
	fmt.Println(schema.Names(), element)
	// Output: [url scores] double
}
