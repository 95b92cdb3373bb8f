package tuple

import "github.com/pql/pql/internal/rowio"

// Writer takes the rows of a mapper or reducer. It copies what it is given.
//
// A failed write fails the query even if its error is ignored. A Writer is for the goroutine that it
// was handed to.
type Writer rowio.Writer

// Write adds a row with one value for each field, of any Go type that a struct's field may have, or nil. It must fit
// its field unchanged, but for digits below a microsecond and those that a float lacks.
func (w *Writer) Write(values ...any) error { return (*rowio.Writer)(w).Write(values...) }

// WriteRow adds the fields of a row that have the names of the writer's.
func (w *Writer) WriteRow(r Row) error { return (*rowio.Writer)(w).WriteRow(rowio.Row(r)) }

// WriteStruct adds a struct, or a pointer to one, that has all the writer's fields. See [SchemaOf].
func (w *Writer) WriteStruct(value any) error { return (*rowio.Writer)(w).WriteStruct(value) }

// To returns the writer of a named output. It fails as a getter does if there is none.
func (w *Writer) To(output string) *Writer { return (*Writer)((*rowio.Writer)(w).To(output)) }

// Count adds n to a named counter in the statement's report, where those of all threads and tasks are added up.
// More than 10,000 names fail the query.
func (w *Writer) Count(name string, n int64) { (*rowio.Writer)(w).Count(name, n) }
