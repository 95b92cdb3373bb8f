package xlsx

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/flate"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/mem"
)

// A large workbook may unpack to mostRatio times its size. The cells of a real sheet differ, if only in their names.
const largeWorkbook, mostRatio = 64 * mem.MiB, 200

// archive is the zip file that holds the parts of a workbook.
type archive struct {
	*files.Input
	parts map[string]*zip.File // by name in lower case
	// limit is the size of the largest part that is not streamed.
	limit int64
}

// relation is a link from one part to another.
type relation struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

func (a *archive) fault(format string, args ...any) *diag.Error {
	return diag.Data(diag.Place{File: a.Name}, format, args...)
}

// damage describes a failure to read a part.
func (a *archive) damage(part string, err error) error {
	if errors.Is(err, errTooLarge) {
		return diag.New(diag.ErrBudget, "%s: its part %s has a row or a text that is too large for the memory budget", a.Name, part).WithHint("raise the memory budget")
	}
	return diag.Wrap(diag.ErrData, err, "%s is damaged, in its part %s", a.Name, part)
}

func (a *archive) list() error {
	const compoundFile = "\xd0\xcf\x11\xe0"
	head := make([]byte, min(a.Size, int64(len(compoundFile))))
	if err := a.ReadAt(head, 0); err != nil {
		return err
	}
	if string(head) == compoundFile {
		return a.fault("this is an old Excel workbook (.xls) or one with a password, which PQL does not read").WithHint("save it as .xlsx with no password")
	}
	listing, err := zip.NewReader(a.Exact(), a.Size)
	_, failedToRead := errors.AsType[*diag.Error](err)
	switch {
	case failedToRead:
		return err
	case listing != nil:
	case bytes.HasPrefix(head, []byte("PK")):
		return a.fault("the workbook is cut short or damaged").WithHint("whatever wrote or copied it may have failed")
	case strings.HasPrefix(filepath.Base(a.Name), "~$"):
		return a.fault("this is the lock file of a workbook that is open in Excel").WithHint("close the workbook, or leave the file out")
	default:
		return a.fault("this is not an .xlsx workbook").WithHint("if it is of another format, name that, as in WITH (format = 'csv')")
	}
	listing.RegisterDecompressor(zip.Deflate, flate.NewReader)
	a.parts = map[string]*zip.File{}
	var unpacked float64 // which no claimed sizes overflow
	for _, part := range listing.File {
		a.parts[partKey(part.Name)] = part
		unpacked += float64(part.UncompressedSize64)
	}
	if unpacked > float64(max(largeWorkbook, mostRatio*a.Size)) {
		return a.fault("it unpacks to over %d times its size, as a zip bomb does", mostRatio).WithHint("if it is a real workbook, save it as CSV")
	}
	return nil
}

func partKey(name string) string {
	return strings.ToLower(path.Join("/", strings.ReplaceAll(name, `\`, "/")))
}

// open returns a part's bytes. They need no closing, and end in an error if they differ from their stated size or checksum.
func (a *archive) open(name string) (io.Reader, error) {
	part := a.parts[partKey(name)]
	if part == nil {
		return nil, a.fault("it is damaged: its part %s is missing", name)
	}
	content, err := part.Open()
	return content, a.damage(name, err)
}

// decode reads a small part into a struct.
func (a *archive) decode(name string, into any) error {
	content, err := a.open(name)
	if err != nil {
		return err
	}
	if a.parts[partKey(name)].UncompressedSize64 > uint64(a.limit) {
		return diag.New(diag.ErrBudget, "%s: its part %s has over %s", a.Name, name, mem.FormatSize(a.limit)).WithHint("raise the memory budget")
	}
	if err = xml.NewDecoder(content).Decode(into); err == nil {
		_, err = io.Copy(io.Discard, content) // the checksum comes last
	}
	return a.damage(name, err)
}

// relations returns those of a part, each with the last word of its type and the full name of its target.
func (a *archive) relations(part string) ([]relation, error) {
	var list struct {
		Relations []relation `xml:"Relationship"`
	}
	folder, name := path.Split(part)
	err := a.decode(folder+"_rels/"+name+".rels", &list)
	for i, r := range list.Relations {
		list.Relations[i].Type = path.Base(r.Type)
		if !strings.HasPrefix(r.Target, "/") {
			list.Relations[i].Target = path.Join(folder, r.Target)
		}
	}
	return list.Relations, err
}
