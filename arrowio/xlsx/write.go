package xlsx

import (
	"archive/zip"
	"bufio"
	"context"
	"io"
	"strings"
	"time"

	"github.com/klauspost/compress/flate"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

const longestSheetName = 31

func writer(r *option.Reader) format.Creator {
	name := r.String("sheet", "Sheet1")
	header := r.Bool("header", true)
	if name == "" || utf16Length(name) > longestSheetName || strings.ContainsAny(name, `:\/?*[]`) || strings.Trim(name, "'") != name ||
		strings.ContainsFunc(name, func(r rune) bool { return r < ' ' }) {
		r.Fail("sheet", `a sheet's name has 1 to %d characters, none of : \ / ? * [ ], and no ' at either end`, longestSheetName)
	}
	return func(ctx context.Context, env *format.Env, out *files.Output, fields types.Schema) (format.Target, error) {
		w := &sheetWriter{file: out.Name, name: name, hasHeader: header, fields: fields.Distinct(), out: bufio.NewWriterSize(out.Writer(ctx), env.MorselBytes)}
		copyOf := func(batch *vector.Batch) (*vector.Batch, error) {
			copied := new(vector.Batch)
			copied.Copy(batch)
			return copied, nil
		}
		return records.NewTarget(env, copyOf, w.write, w.finish), nil
	}
}

// sheetWriter writes a workbook of one sheet. Each cell states its row, so batches come to it in order.
type sheetWriter struct {
	file, name string
	hasHeader  bool
	fields     types.Schema
	out        *bufio.Writer

	archive *zip.Writer
	sheet   io.Writer
	rows    rowEncoder
	text    []byte
}

func (w *sheetWriter) failed(err error) error { return diag.IO(err, "cannot write %s", w.file) }

// start waits for the first row or the end, so that a query which fails early leaves a pipe untouched.
func (w *sheetWriter) start() error {
	if w.archive != nil {
		return nil
	}
	w.archive = zip.NewWriter(w.out)
	w.archive.RegisterCompressor(zip.Deflate, func(out io.Writer) (io.WriteCloser, error) { return flate.NewWriter(out, 3) })
	for _, p := range parts(w.name, w.fields) {
		var err error
		// A fixed time makes the same rows the same file.
		header := &zip.FileHeader{Name: p.name, Method: zip.Deflate, Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)}
		if w.sheet, err = w.archive.CreateHeader(header); err == nil {
			_, err = io.WriteString(w.sheet, p.text)
		}
		if err != nil {
			return w.failed(err)
		}
	}
	w.rows = newRowEncoder(w.fields)
	if !w.hasHeader {
		return nil
	}
	names := new(vector.Batch)
	for _, field := range w.fields {
		names.Columns = append(names.Columns, vector.Of(field.Name))
	}
	return w.writeRow(names, 0, true)
}

func (w *sheetWriter) write(_ context.Context, batch *vector.Batch) error {
	err := w.start()
	for row := 0; row < batch.Len && err == nil; row++ {
		err = w.writeRow(batch, row, false)
	}
	return err
}

func (w *sheetWriter) writeRow(batch *vector.Batch, row int, isHeader bool) (err error) {
	const flushBytes = 64 << 10
	if w.rows.number == sheetRows {
		return diag.Data(diag.Place{File: w.file}, "the result has more than the %s that a sheet holds, with any header", diag.Count(sheetRows, "row")).
			WithHint("write CSV or Parquet, or a folder of workbooks with partition_by")
	}
	if w.text, err = w.rows.appendRow(w.text, batch, row, isHeader); err != nil {
		return diag.Data(diag.Place{File: w.file, Row: int64(w.rows.number)}, "%v", err).WithHint("write CSV or Parquet, or cut it short with substr()")
	}
	if len(w.text) >= flushBytes {
		_, err = w.sheet.Write(w.text)
		w.text = w.text[:0]
	}
	return w.failed(err)
}

func (w *sheetWriter) finish() error {
	if err := w.start(); err != nil {
		return err
	}
	if _, err := w.sheet.Write(append(w.text, sheetEnd...)); err != nil {
		return w.failed(err)
	}
	if err := w.archive.Close(); err != nil {
		return w.failed(err)
	}
	return w.failed(w.out.Flush())
}
