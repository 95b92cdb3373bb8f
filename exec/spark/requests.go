package spark

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json/v2"

	"github.com/pql/pql/internal/diag"
)

// request is a frame of JSON for driver.py, which answers with frames up to an end or a failure.
type request struct {
	// Do names a method of the driver.
	Do   string
	With any

	attached []byte // follows in a frame of its own
	progress func(done, tasks int)
	take     func(data []byte) error
}

// findDefaults returns the text of the spark-defaults.conf that spark-submit would have read.
func (a *application) findDefaults(ctx context.Context) (text string, err error) {
	err = a.call(ctx, request{Do: "locate", take: func(folder []byte) (err error) {
		text, err = readDefaults(string(folder))
		return err
	}})
	return text, err
}

func (a *application) Start(ctx context.Context, taskMemory int64, notice func(string)) (pageBytes int64, err error) {
	a.settings.noteDeployMode(notice)
	added, err := a.settings.roomForTasks(taskMemory, notice)
	if err != nil {
		return 0, err
	}
	with := struct {
		Settings map[string]string
		Binary   string
	}{added, a.path("pql-task")}
	return a.settings.pageBytes(), a.call(ctx, request{Do: "start", With: with})
}

func (a *application) Define(ctx context.Context, stage Stage, spec []byte) error {
	return a.call(ctx, request{Do: "define", With: stage, attached: spec})
}

func (a *application) Deal(ctx context.Context, deal Deal) error {
	return a.call(ctx, request{Do: "deal", With: deal})
}

func (a *application) Fetch(ctx context.Context, fetch Fetch, progress func(done, tasks int), take func(block []byte) error) error {
	return a.call(ctx, request{Do: "fetch", With: fetch, progress: progress, take: take})
}

func (a *application) Release(ctx context.Context) error { return a.call(ctx, request{Do: "release"}) }

// call reads all of the answer even if it fails, so that another request can follow.
func (a *application) call(ctx context.Context, r request) (failure error) {
	defer context.AfterFunc(ctx, func() { _ = a.link.Close() })()
	text, err := json.Marshal(r)
	if err != nil {
		return diag.Wrap(diag.ErrInternal, err, "cannot encode a request to Spark")
	}
	// If these fail, the reason is still to be read.
	if WriteFrame(a.link, 0, text) == nil && r.attached != nil {
		_ = WriteFrame(a.link, 0, r.attached)
	}
	for buffer := []byte(nil); ; {
		tag, data, err := ReadFrame(a.reader, buffer)
		buffer = data
		switch {
		case err != nil:
			return a.ended(ctx)
		case tag == tagEnd:
			return failure
		case tag == tagFailed:
			return cmp.Or(context.Cause(ctx), failureIn(string(data)))
		case tag == tagProgress:
			var p struct{ Done, Tasks int }
			if json.Unmarshal(data, &p) == nil {
				r.progress(p.Done, p.Tasks)
			}
		case tag == tagTooLarge:
			failure = TooLarge(binary.LittleEndian.Uint64(data))
		case failure == nil:
			failure = r.take(data)
		}
	}
}
