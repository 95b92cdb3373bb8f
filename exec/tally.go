package exec

import (
	"sync"

	"github.com/pql/pql/exec/internal/usercode"
	"github.com/pql/pql/internal/table"
)

// Tally is what a query has done, or one task of it.
type Tally struct {
	// Rows has the count of each scan, in an order that is the same in every process.
	Rows          []int64
	Counters      map[string]int64
	Spilled, Peak int64
}

// counting is the operators that count for a [Tally].
type counting struct {
	scans  []*scan
	jobsMu sync.Mutex
	jobs   []*usercode.Job
}

func (c *counting) addScan(s *scan) *scan {
	c.scans = append(c.scans, s)
	return s
}

func (c *counting) addJob(job *usercode.Job) {
	c.jobsMu.Lock()
	defer c.jobsMu.Unlock()
	c.jobs = append(c.jobs, job)
}

// Tally returns the sum of what the query has done here and in some tasks. It may not be running.
func (q *Query) Tally(tasks ...Tally) Tally {
	status := q.Status()
	sum := Tally{Counters: map[string]int64{}, Spilled: status.Spilled, Peak: status.Peak}
	for _, s := range q.counting.scans {
		sum.Rows = append(sum.Rows, s.rows.Load())
	}
	for _, job := range q.counting.jobs {
		job.AddCounters(sum.Counters)
	}
	for _, task := range tasks {
		sum.Spilled += task.Spilled
		sum.Peak = max(sum.Peak, task.Peak)
		for name, n := range task.Counters {
			sum.Counters[name] += n
		}
		for i, rows := range task.Rows {
			if q.counting.scans[i].divided {
				sum.Rows[i] += rows
			} else { // each task reads all of a build side
				sum.Rows[i] = max(sum.Rows[i], rows)
			}
		}
	}
	return sum
}

// RowsOf returns the rows of the longest scan of a table.
func (q *Query) RowsOf(t table.Table, tally Tally) (rows int64) {
	for i, s := range q.counting.scans {
		if s.plan.Table == t {
			rows = max(rows, tally.Rows[i])
		}
	}
	return rows
}
