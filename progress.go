package pql

import (
	"time"
)

// Progress is how far a statement has come.
type Progress struct {
	// Phase is "inferring types", "reading" or "sorting", which includes reducing and writing.
	// On Spark it names a stage, and rows and spills are not counted.
	Phase string
	// Done is the share of the phase that is done, from 0 to 1, or -1 if that is unknown.
	Done    float64
	Rows    int64 // read so far
	Spilled int64 // bytes
	Elapsed time.Duration
	// Finished is set in the last report, which follows any others however the statement ends.
	Finished bool
}

// reportProgress starts the reports, and returns the function that ends them.
func (a *attempt) reportProgress() (stop func()) {
	report := a.engine.options.Progress
	if report == nil || a.task != nil {
		return func() {}
	}
	start := time.Now()
	ticker := time.NewTicker(100 * time.Millisecond)
	stopped := make(chan struct{})
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer ticker.Stop()
		for reported := false; ; reported = true {
			select {
			case <-ticker.C:
				report(a.progress(start, false))
			case <-stopped:
				if reported {
					report(a.progress(start, true))
				}
				return
			}
		}
	}()
	return func() {
		close(stopped)
		<-done
	}
}

func (a *attempt) progress(start time.Time, finished bool) Progress {
	p := Progress{Phase: "inferring types", Done: -1, Elapsed: time.Since(start), Finished: finished}
	if phase := a.phase.Load(); phase != nil {
		p.Phase, p.Done = phase.Phase, phase.Done
		return p
	}
	query := a.query.Load()
	if query == nil {
		return p
	}
	status := query.Status()
	done, total := a.bytesRead()-a.readBefore, a.inputBytes.Load()
	p.Phase, p.Rows, p.Spilled = "reading", status.Rows, status.Spilled
	if status.ToSort > 0 {
		p.Phase = "sorting"
		done = status.Sorted
		total = status.ToSort
	}
	if total > 0 {
		p.Done = min(1, float64(done)/float64(total))
	}
	return p
}

// bytesRead returns those from regular files. No table is opened once the query runs.
func (a *attempt) bytesRead() (total int64) {
	for _, opened := range a.opened {
		fromFiles, _ := opened.BytesRead()
		total += fromFiles
	}
	return total
}
