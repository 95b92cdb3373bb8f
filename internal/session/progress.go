package session

import (
	"time"
)

// Progress is pql.Progress, which describes the fields.
type Progress struct {
	Phase         string
	Done          float64
	Rows, Spilled int64
	Elapsed       time.Duration
	Finished      bool
}

// reportProgress starts the reports, and returns the function that ends them.
func (a *attempt) reportProgress() (stop func()) {
	report := a.engine.config.Progress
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
		p.Phase = phase.Phase
		p.Done = phase.Done
		return p
	}
	query := a.query.Load()
	if query == nil {
		return p
	}
	status := query.Status()
	done := a.bytesRead() - a.readBefore
	total := a.inputBytes.Load()
	p.Phase = "reading"
	p.Rows = status.Rows
	p.Spilled = status.Spilled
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
