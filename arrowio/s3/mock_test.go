package s3_test

import (
	"bytes"
	"crypto/md5"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// mock is a store that follows the documents of S3. Its objects are known by "bucket/key".
type mock struct {
	mu      sync.Mutex
	objects map[string]stored
	uploads map[string]*pending
	started int
	// front, if it is not nil, takes each request first, and may pass it on to serve.
	front func(w http.ResponseWriter, r request)
	quirks
}

// quirks are where stores differ.
type quirks struct {
	equalParts       bool // R2
	emptyPages       bool // every page with keys comes after one without
	plainKeys        bool // encoding-type is ignored
	ignoresCondition bool
}

type stored struct {
	data     []byte
	tag      string
	stamp    string
	modified time.Time
}

type pending struct {
	name, stamp string
	parts       map[int][]byte
}

// request has the name that a policy gives its action, or for the steps of an upload, that of its operation.
type request struct {
	*http.Request
	action, bucket, key string
	query               url.Values
}

func (r request) name() string { return r.bucket + "/" + r.key }

func parse(raw *http.Request) request {
	r := request{Request: raw, query: raw.URL.Query()}
	r.bucket, r.key, _ = strings.Cut(raw.URL.Path[1:], "/")
	actions := map[string]string{"HEAD": "Head", "GET": "Get", "DELETE": "Delete"}
	switch {
	case r.query.Has("uploads"):
		actions = map[string]string{"GET": "ListUploads", "POST": "Create"}
	case r.query.Has("uploadId") && r.Header.Get("X-Amz-Copy-Source") != "":
		actions = map[string]string{"PUT": "CopyPart"}
	case r.query.Has("uploadId"):
		actions = map[string]string{"PUT": "Part", "POST": "Complete", "DELETE": "Abort"}
	case r.query.Has("list-type"):
		actions = map[string]string{"GET": "List"}
	}
	r.action = actions[r.Method]
	return r
}

func (m *mock) ServeHTTP(w http.ResponseWriter, raw *http.Request) {
	m.mu.Lock()
	front := m.front
	m.mu.Unlock()
	if front == nil {
		front = m.serve
	}
	front(w, parse(raw))
}

func (m *mock) setFront(front func(http.ResponseWriter, request)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.front = front
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	reply(w, "<Error><Code>%s</Code><Message>refused by the mock</Message></Error>", code)
}

func reply(w io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }

// inXML leaves control characters as numeric references, as S3 does, though XML 1.0 has none such.
func inXML(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", "\x01", "&#x1;").Replace(text)
}

func tagOf(data []byte) string { return fmt.Sprintf(`"%x"`, md5.Sum(data)) }

func (m *mock) put(name, text string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.objects[name] = stored{data: []byte(text), tag: tagOf([]byte(text)), modified: time.Now()}
}

func (m *mock) names() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Sorted(maps.Keys(m.objects))
}

func (m *mock) object(name string) (stored, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	object, ok := m.objects[name]
	return object, ok
}

func (m *mock) pendingUploads() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.uploads)
}

func (m *mock) serve(w http.ResponseWriter, r request) {
	if r.action == "Head" || r.action == "Get" {
		m.read(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	m.mu.Lock()
	defer m.mu.Unlock()
	id := r.query.Get("uploadId")
	switch upload := m.uploads[id]; {
	case err != nil:
		refuse(w, http.StatusBadRequest, "IncompleteBody")
	case r.action == "List":
		m.list(w, r)
	case r.action == "ListUploads":
		m.listUploads(w, r)
	case r.action == "Delete":
		delete(m.objects, r.name())
		w.WriteHeader(http.StatusNoContent)
	case r.action == "Create":
		m.started++
		m.uploads[strconv.Itoa(m.started)] = &pending{r.name(), r.Header.Get("X-Amz-Meta-Pql-Upload"), map[int][]byte{}}
		reply(w, "<InitiateMultipartUploadResult><UploadId>%d</UploadId></InitiateMultipartUploadResult>", m.started)
	case upload == nil:
		refuse(w, http.StatusNotFound, "NoSuchUpload")
	case r.action == "Abort":
		delete(m.uploads, id)
		w.WriteHeader(http.StatusNoContent)
	case r.action == "Complete":
		m.complete(w, r, upload, body)
	default:
		m.addPart(w, r, upload, body)
	}
}

func (m *mock) read(w http.ResponseWriter, r request) {
	object, ok := m.object(r.name())
	if !ok {
		refuse(w, http.StatusNotFound, "NoSuchKey")
		return
	}
	if len(object.data) == 0 && r.Header.Get("Range") != "" {
		refuse(w, http.StatusRequestedRangeNotSatisfiable, "InvalidRange")
		return
	}
	w.Header().Set("ETag", object.tag)
	w.Header().Set("X-Amz-Meta-Pql-Upload", object.stamp)
	http.ServeContent(w, r.Request, "", object.modified, bytes.NewReader(object.data))
}

func (m *mock) addPart(w http.ResponseWriter, r request, upload *pending, body []byte) {
	number, _ := strconv.Atoi(r.query.Get("partNumber"))
	if r.action == "CopyPart" {
		source, _ := url.PathUnescape(r.Header.Get("X-Amz-Copy-Source"))
		body = m.objects[source].data
		reply(w, "<CopyPartResult><ETag>%s</ETag></CopyPartResult>", tagOf(body))
	}
	upload.parts[number] = body
	w.Header().Set("ETag", tagOf(body))
}

func (m *mock) complete(w http.ResponseWriter, r request, upload *pending, body []byte) {
	var asked struct{ Part []struct{ PartNumber int } }
	if xml.Unmarshal(body, &asked) != nil {
		refuse(w, http.StatusBadRequest, "MalformedXML")
		return
	}
	old, exists := m.objects[upload.name]
	if wanted := r.Header.Get("If-Match"); !m.ignoresCondition && (wanted != "" && wanted != old.tag || r.Header.Get("If-None-Match") == "*" && exists) {
		refuse(w, http.StatusPreconditionFailed, "PreconditionFailed")
		return
	}
	var data []byte
	for i, each := range asked.Part {
		part, isLast := upload.parts[each.PartNumber], i == len(asked.Part)-1
		if first := len(upload.parts[1]); !isLast && len(part) < 5<<20 || m.equalParts && (len(part) > first || !isLast && len(part) != first) {
			refuse(w, http.StatusBadRequest, "InvalidPart")
			return
		}
		data = append(data, part...)
	}
	m.objects[upload.name] = stored{data, tagOf(data), upload.stamp, time.Now()}
	delete(m.uploads, r.query.Get("uploadId"))
	reply(w, "<CompleteMultipartUploadResult><ETag>%s</ETag></CompleteMultipartUploadResult>", tagOf(data))
}

func (m *mock) listUploads(w http.ResponseWriter, r request) {
	reply(w, "<ListMultipartUploadsResult>")
	for id, upload := range m.uploads {
		if key, ok := strings.CutPrefix(upload.name, r.bucket+"/"); ok && strings.HasPrefix(key, r.query.Get("prefix")) {
			reply(w, "<Upload><Key>%s</Key><UploadId>%s</UploadId></Upload>", inXML(key), id)
		}
	}
	reply(w, "</ListMultipartUploadsResult>")
}

// children returns the keys and common prefixes that a listing has after a given one.
func (m *mock) children(r request, after string) (keys []string) {
	prefix := r.query.Get("prefix")
	for name := range m.objects {
		rest, ok := strings.CutPrefix(name, r.bucket+"/"+prefix)
		if r.query.Has("delimiter") {
			rest = strings.SplitAfter(rest, "/")[0]
		}
		if ok && prefix+rest > after {
			keys = append(keys, prefix+rest)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// list has small pages, so that most listings take several. A token is a letter and the last key so far.
func (m *mock) list(w http.ResponseWriter, r request) {
	token, _ := url.QueryUnescape(r.query.Get("continuation-token"))
	after := token[min(1, len(token)):]
	keys := m.children(r, after)
	most := 5
	next := "k"
	if asked, err := strconv.Atoi(r.query.Get("max-keys")); err == nil {
		most = min(most, asked)
	}
	if m.emptyPages && !strings.HasPrefix(token, "e") {
		most, next = 0, "e"
	}
	spell := inXML
	reply(w, "<ListBucketResult>")
	if r.query.Get("encoding-type") == "url" && !m.plainKeys {
		spell = url.QueryEscape
		reply(w, "<EncodingType>url</EncodingType>")
	}
	for _, key := range keys[:min(most, len(keys))] {
		after = key
		if strings.HasSuffix(key, "/") && key != r.query.Get("prefix") {
			reply(w, "<CommonPrefixes><Prefix>%s</Prefix></CommonPrefixes>", spell(key))
			continue
		}
		object := m.objects[r.bucket+"/"+key]
		reply(w, "<Contents><Key>%s</Key><Size>%d</Size><ETag>%s</ETag><LastModified>%s</LastModified></Contents>",
			spell(key), len(object.data), object.tag, object.modified.UTC().Format(time.RFC3339))
	}
	reply(w, "<IsTruncated>%t</IsTruncated><NextContinuationToken>%s</NextContinuationToken></ListBucketResult>", len(keys) > most, url.QueryEscape(next+after))
}
