package session

import (
	"context"
	"maps"
	"strconv"
	"strings"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/exec"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/zone"
	"github.com/pql/pql/planner"
)

// Session keeps sources and settings from one job to the next. It is for one goroutine at a time.
type Session struct {
	engine  *Engine
	scope   planner.Scope
	threads int
	tempDir string
	zone    *zone.Zone
	sources []statementRef             // that declared the sources; kept only for Spark
	created map[string]*exec.KeptTable // by CREATE TABLE, under their names in lower case
	// defaults are the values that DEFAULT has given to parameters. The map is replaced, never changed.
	defaults map[string]constant
	// tempQuota counts the temporary files of runs in a sandbox, since a table outlives its run.
	tempQuota *files.Quota
	dry       *dryRun // nil unless statements are only checked
}

// NewSession returns a session with no sources. One that creates tables is to be closed.
func (e *Engine) NewSession() *Session {
	return &Session{
		engine: e, scope: e.scope, threads: e.config.Threads, tempDir: e.config.TempDir, zone: e.zone,
		created: map[string]*exec.KeptTable{}, tempQuota: new(files.Quota),
	}
}

// Sources returns the names of the session's sources, oldest first.
func (s *Session) Sources() (names []string) {
	for _, source := range s.scope.Sources() {
		names = append(names, source.Name.Text)
	}
	return names
}

// Fork returns a session with the same names and settings. Only one of the two is to be closed.
func (s *Session) Fork() *Session {
	forked := *s
	forked.created = maps.Clone(s.created)
	return &forked
}

// Adopt gives s the names and settings of a fork. A job that is running in s keeps its parameters.
func (s *Session) Adopt(fork *Session) {
	own := s.scope
	*s = *fork.Fork()
	s.scope.Params = own.Params
	s.scope.MarkedDefaults = own.MarkedDefaults
}

// SettingNames are those that SET takes.
var SettingNames = []string{"memory", "threads", "temp_dir", "timezone"}

func (c *Call) set(ctx context.Context, setting *dsl.Set) error {
	value, err := c.constants(ctx).Text(setting.Values[0])
	if err != nil {
		return err
	}
	if len(setting.Values) > 1 {
		return diag.New(diag.ErrQuery, "SET takes one value, not a list")
	}
	switch name := strings.ToLower(setting.Name.Text); name {
	case "memory":
		limit, err := mem.ParseSize(value)
		if err != nil {
			return err
		}
		if c.dry != nil {
			return new(mem.Budget).SetLimit(limit)
		}
		return c.engine.budget.SetLimit(limit)
	case "threads":
		threads, _ := strconv.Atoi(value) // what is no number is out of range
		if err := checkThreads(threads); err != nil {
			return err
		}
		c.threads = threads
	case "temp_dir":
		folder := c.scope.ExpandHome(value)
		if err := checkTempDir(c.engine.config.FS, folder); err != nil {
			return err
		}
		c.tempDir = folder
	case "timezone":
		z, err := zone.Load(value)
		if err != nil {
			return err
		}
		c.zone = z
	default:
		return diag.Query(setting.Name.Span, "there is no setting %s", setting.Name.Text).Suggest(name, SettingNames)
	}
	return nil
}
