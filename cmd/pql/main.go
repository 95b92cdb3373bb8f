// Command pql runs PQL scripts.
package main

import (
	"os"

	"github.com/pql/pql"
	"github.com/pql/pql/cmd/pql/cli"
)

func main() { os.Exit(cli.Main(pql.Options{})) }
