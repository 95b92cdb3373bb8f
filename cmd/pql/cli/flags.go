package cli

import (
	"cmp"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"

	"github.com/pql/pql"
	"github.com/pql/pql/cmd/pql/cli/internal/shell"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/mem"
)

type flags struct {
	Script      string           `arg:"" optional:"" predictor:"file" help:"A script to run, as with -f."`
	File        []string         `short:"f" placeholder:"SCRIPT" predictor:"file" sep:"none" help:"Run the script in a file."`
	Command     []string         `short:"c" placeholder:"STATEMENTS" sep:"none" help:"Run these statements. Several of -c and -f run in turn."`
	Param       []string         `short:"p" placeholder:"NAME=VALUE" sep:"none" help:"Give $$NAME a value. Repeatable."`
	Check       bool             `help:"Look for the script's mistakes, and run nothing."`
	Report      string           `placeholder:"FILE" predictor:"file" help:"Write what each statement read and wrote, as JSON, on failure too."`
	Format      string           `placeholder:"NAME" predictor:"format" help:"table, vertical, csv, tsv, jsonl, json, markdown or arrow. Default: table on a terminal, else csv."`
	Memory      string           `placeholder:"SIZE" help:"The memory budget, such as 256MiB. Default: half of the machine's."`
	Threads     *int             `placeholder:"N" help:"The most threads to use. Default: one for each core."`
	TempDir     string           `placeholder:"DIR" predictor:"folder" help:"Where rows spill to. Default: the system's temporary folder."`
	Spark       string           `placeholder:"MASTER" help:"Run queries on Spark, as with spark://host:7077. --memory is then for each task."`
	SparkConf   []string         `placeholder:"NAME=VALUE" sep:"none" help:"Give Spark a setting. Repeatable."`
	SparkSlice  string           `placeholder:"SIZE" help:"How much of the files one task reads. Default: 128MiB."`
	Completions string           `placeholder:"SHELL" predictor:"shell" help:"Print the completion script for bash, zsh or fish."`
	Version     kong.VersionFlag `help:"Show the version."`

	// given has the name of each flag, in order.
	given []string
}

const description = `Join, sort and reduce files of any size. With no script, pql starts a REPL.

Examples:

	pql resolve.pql -p out=resolved.tsv
	pql -c "FROM 'hits.csv' GROUP BY url ORDER BY time"
	pql -c "SELECT url, count(*) AS n FROM 'hits.csv' GROUP BY url" --format json
	pql < script.pql`

// completionScripts make a shell ask pql itself.
var completionScripts = map[string]string{
	"bash": "complete -o default -C pql pql",
	"zsh":  "autoload -U +X bashcompinit && bashcompinit\ncomplete -o default -C pql pql",
	"fish": "complete -c pql -f -a '(env COMP_LINE=(commandline -cp) pql)'",
}

// parseFlags returns nil after an error, or if nothing is left to do, as after --help.
func parseFlags(args []string) (*flags, error) {
	f := new(flags)
	answered := false
	parser := kong.Must(f, kong.Name("pql"), kong.Description(description), kong.Vars{"version": "pql " + versionText()},
		kong.WithHyphenPrefixedParameters(true), kong.Exit(func(int) { answered = true }))
	kongplete.Complete(parser, kongplete.WithPredictors(map[string]complete.Predictor{
		"file": complete.PredictFiles("*"), "folder": complete.PredictDirs("*"), "format": complete.PredictSet(shell.FormatNames...),
		"shell": complete.PredictSet(slices.Collect(maps.Keys(completionScripts))...),
	}))
	parsed, err := parser.Parse(args)
	if answered {
		return nil, nil
	}
	if err != nil {
		return nil, diag.New(diag.ErrQuery, "%v", err).WithHint("pql --help lists the flags")
	}
	if err := f.listGiven(parsed); err != nil {
		return nil, err
	}
	return f, nil
}

// listGiven lists the flags that were given, and refuses any that would have no effect.
func (f *flags) listGiven(parsed *kong.Context) error {
	scripts := 0
	for _, step := range parsed.Path {
		if step.Positional != nil { // it takes its turn among -f and -c
			f.File = slices.Insert(f.File, scripts, f.Script)
			f.given = append(f.given, "file")
		}
		if step.Flag == nil {
			continue
		}
		if step.Flag.Name == "file" {
			scripts++
		}
		if !step.Flag.IsCumulative() && slices.Contains(f.given, step.Flag.Name) {
			return diag.New(diag.ErrQuery, "--%s is given twice", step.Flag.Name)
		}
		f.given = append(f.given, step.Flag.Name)
	}
	switch {
	case f.Completions != "" && len(f.given) > 1:
		return diag.New(diag.ErrQuery, "--completions takes no other flag")
	case f.Spark != "" && f.Threads != nil:
		return diag.New(diag.ErrQuery, "--threads has no effect with --spark, whose tasks have one thread each").WithHint("leave it out; --spark-conf spark.cores.max=N limits the cores")
	}
	return nil
}

func (f *flags) printCompletions() error {
	script, ok := completionScripts[f.Completions]
	if !ok {
		return diag.New(diag.ErrQuery, "--completions takes bash, zsh or fish, not %s", diag.Quote(f.Completions))
	}
	_, err := fmt.Println(script)
	return diag.IO(err, "cannot write standard output")
}

func (f *flags) hasScript() bool { return f.Command != nil || f.File != nil }

// program parses all the scripts before any runs.
func (f *flags) program() (*shell.Program, error) {
	p := new(shell.Program)
	if !f.hasScript() {
		return p, p.Read(files.Standard)
	}
	commands := f.Command
	paths := f.File
	for _, flag := range f.given {
		var err error
		switch flag {
		case "command":
			err = p.Parse("-c", commands[0])
			commands = commands[1:]
		case "file":
			err = p.Read(paths[0])
			paths = paths[1:]
		}
		if err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (f *flags) readsStdin() bool {
	return !f.hasScript() || slices.Contains(f.File, files.Standard)
}

// override sets the options that the flags give.
func (f *flags) override(options *pql.Options) error {
	spark, err := f.spark()
	if err != nil {
		return err
	}
	options.Spark = cmp.Or(spark, options.Spark)
	options.TempDir = cmp.Or(f.TempDir, options.TempDir)
	if f.Threads != nil {
		options.Threads = cmp.Or(*f.Threads, -1) // which is refused, where 0 would mean the default
	}
	if f.Memory != "" {
		memory, err := mem.ParseSize(f.Memory)
		if err != nil {
			return err
		}
		options.Memory = cmp.Or(memory, options.Memory)
	}
	return nil
}

func (f *flags) params() (pql.Params, error) {
	params := pql.Params{}
	for _, param := range f.Param {
		name, value, ok := strings.Cut(param, "=")
		if !ok || name == "" || !utf8.ValidString(param) {
			return nil, diag.New(diag.ErrQuery, "-p takes name=value in UTF-8, not %s", diag.Quote(param))
		}
		name = strings.ToLower(strings.TrimPrefix(name, "$"))
		if old, given := params[name]; given && old != value {
			return nil, diag.New(diag.ErrQuery, "-p gives $%s two values", name)
		}
		params[name] = value
	}
	return params, nil
}

func (f *flags) spark() (_ *pql.Spark, err error) {
	if f.Spark == "" {
		if f.SparkConf != nil || f.SparkSlice != "" {
			err = diag.New(diag.ErrQuery, "--spark-conf and --spark-slice need --spark")
		}
		return nil, err
	}
	spark := &pql.Spark{Master: f.Spark, Settings: map[string]string{}}
	for _, setting := range f.SparkConf {
		name, value, ok := strings.Cut(setting, "=")
		if !ok || !strings.HasPrefix(name, "spark.") {
			return nil, diag.New(diag.ErrQuery, "--spark-conf takes name=value, as in spark.executor.cores=4")
		}
		if old, given := spark.Settings[name]; given && old != value {
			return nil, diag.New(diag.ErrQuery, "--spark-conf gives %s two values", name)
		}
		spark.Settings[name] = value
	}
	if f.SparkSlice != "" {
		spark.SliceBytes, err = mem.ParseSize(f.SparkSlice)
	}
	return spark, err
}

// version is set by the linker in a release.
var version string

func versionText() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "github.com/pql/pql" && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}
