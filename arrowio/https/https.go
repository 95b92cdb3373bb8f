// Package https lets a file system read https:// paths. Whoever gives a path can then make the program
// send a request to any host that it can reach, so a program has to opt in.
//
//	engine, err := pql.Open(pql.Options{FS: https.Over(files.Local{})})
package https

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"sync"

	"github.com/pql/pql/arrowio/internal/remote"
	"github.com/pql/pql/internal/files"
)

// system is the web for the names that are its addresses, and another system for the rest.
type system struct {
	files.FolderSystem
	ctx    context.Context
	client *http.Client
	seen   *sync.Map // a statement's files.Info by address, or nil outside of one
}

// Over returns base with https:// paths added. It trusts the system's certificates, and heeds HTTPS_PROXY.
func Over(base files.FolderSystem) files.FolderSystem { return OverTransport(base, newTransport()) }

// OverTransport is [Over] with a transport that makes every request, redirected ones too. It can
// add credentials, or refuse hosts.
func OverTransport(base files.FolderSystem, transport http.RoundTripper) files.FolderSystem {
	return system{FolderSystem: base, ctx: context.Background(), client: &http.Client{Transport: transport, CheckRedirect: checkRedirect}}
}

// WithContext returns the system for one statement.
func (s system) WithContext(ctx context.Context) files.System {
	s.ctx = remote.WithCache(ctx)
	s.seen = new(sync.Map)
	s.FolderSystem = files.FoldersWithContext(s.ctx, s.FolderSystem)
	return s
}

// Canonical is that of the other system, or for an address, itself.
func (s system) Canonical(name string) string {
	if files.IsWeb(name) {
		return name
	}
	return files.Canonical(s.FolderSystem, name)
}

// Stat describes a file as the statement first saw it.
func (s system) Stat(name string) (fs.FileInfo, error) {
	if !files.IsWeb(name) {
		return s.FolderSystem.Stat(name)
	}
	return s.describe(name)
}

func (s system) describe(address string) (files.Info, error) {
	if s.seen == nil {
		return s.probe(address)
	}
	seen, ok := s.seen.Load(address)
	if !ok {
		info, err := s.probe(address)
		if err != nil {
			return info, err
		}
		seen, _ = s.seen.LoadOrStore(address, info)
	}
	return seen.(files.Info), nil
}

// Open opens a file for reading. If it is replaced meanwhile, reads fail.
func (s system) Open(name string) (fs.File, error) {
	if !files.IsWeb(name) {
		return s.FolderSystem.Open(name)
	}
	info, err := s.describe(name)
	switch {
	case err != nil:
		return nil, err
	case info.Stream:
		return s.openStream(info)
	}
	return s.openRanged(info), nil
}

var errReadOnly = errors.New("a web address names one file, which can only be read")

// ReadDir lists a folder of the other system.
func (s system) ReadDir(name string) ([]fs.DirEntry, error) {
	if files.IsWeb(name) {
		return nil, errReadOnly
	}
	return s.FolderSystem.ReadDir(name)
}

// Draft starts a file of the other system.
func (s system) Draft(name string) (files.Draft, error) {
	if files.IsWeb(name) {
		return nil, errReadOnly
	}
	return s.FolderSystem.Draft(name)
}
