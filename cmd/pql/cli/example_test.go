package cli_test

import (
	"fmt"
	"os"
	"strings"

	"github.com/pql/pql"
	"github.com/pql/pql/cmd/pql/cli"
	"github.com/pql/pql/tuple"
)

// A program's main function would be os.Exit(cli.Main(options)).
func ExampleMain() {
	defer func(args []string) { os.Args = args }(os.Args)
	os.Args = []string{"mypql", "--format", "csv", "-p", "town=oslo", "-c", "SELECT shout($town) AS loud"}

	shout := tuple.Func1(func(text string) (string, error) { return strings.ToUpper(text) + "!", nil })
	status := cli.Main(pql.Options{Functions: map[string]tuple.Function{"shout": shout}})
	fmt.Println("status", status)
	// Output:
	// loud
	// OSLO!
	// status 0
}
