// Package s3 adds s3://bucket/key paths to a file system. It uses the AWS SDK, and so its settings:
// credentials, region, endpoint and retries come from the environment and the shared AWS files.
//
//	engine, err := pql.Open(pql.Options{FS: s3.Over(files.Local{})})
package s3

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/pql/pql/arrowio/internal/remote"
	"github.com/pql/pql/internal/files"
)

const scheme = "s3://"

// system is S3 for the names that have its scheme, and another system for the rest.
type system struct {
	files.FolderSystem
	ctx     context.Context
	connect func() (*store, error)
}

// Over returns base with s3:// paths added. Nothing is loaded or asked of AWS until one is used.
func Over(base files.FolderSystem) files.FolderSystem {
	return system{base, remote.WithCache(context.Background()), sync.OnceValues(connect)}
}

// WithContext returns the system for one statement.
func (s system) WithContext(ctx context.Context) files.System {
	s.ctx = remote.WithCache(ctx)
	s.FolderSystem = files.FoldersWithContext(s.ctx, s.FolderSystem)
	return s
}

// Canonical is that of the other system, or for an object, its name.
func (s system) Canonical(name string) string {
	if strings.HasPrefix(name, scheme) {
		return name
	}
	return files.Canonical(s.FolderSystem, name)
}

// object is the place of an object or a folder.
type object struct {
	bucket *bucket
	key    string
}

// locate returns the place of a name, and whether that is on S3.
func (s system) locate(name string) (o object, onS3 bool, err error) {
	rest, onS3 := strings.CutPrefix(name, scheme)
	if !onS3 {
		return o, false, nil
	}
	bucket, key, _ := strings.Cut(rest, "/")
	if bucket == "" || strings.ContainsAny(bucket, "*?[@:") {
		return o, true, errors.New("a path on S3 is s3://bucket/key, with no pattern in its bucket")
	}
	store, err := s.connect()
	if err != nil {
		return o, true, err
	}
	return object{store.bucket(bucket), key}, true, nil
}

func (o object) isFolderName() bool { return o.key == "" || strings.HasSuffix(o.key, "/") }

// prefix returns what the keys in the folder start with.
func (o object) prefix() string { return strings.TrimPrefix(strings.TrimSuffix(o.key, "/")+"/", "/") }

// uncancellable returns a context for the calls that publish or clean up, which a cancelled statement must still finish.
func uncancellable(ctx context.Context) context.Context { return context.WithoutCancel(ctx) }
