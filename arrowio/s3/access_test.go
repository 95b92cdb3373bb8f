package s3_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/casefile"
)

func TestARoleNeedNotListUploads(t *testing.T) {
	b := start(t, quirks{})
	b.deny(doing("ListUploads"))
	require.Empty(t, b.must(write("s3://b/t/", 1, "")+";"+write("s3://b/t/", 2, "")))
	b.sums("s3://b/t", 4)
	b.fails("SELECT 'a' AS k, 1 AS n INTO 's3://b/t/' WITH (partition_by = k)", "would vanish")
	require.Zero(t, b.pendingUploads())
}

func TestARoleNeedNotDelete(t *testing.T) {
	for _, format := range []string{", format = 'csv'", ", format = 'parquet'"} {
		b := start(t, quirks{})
		b.deny(doing("Delete", "Abort", "ListUploads"))
		for _, n := range []int{1, 10, 100} {
			require.Empty(t, b.must(write("s3://b/t/", n, format+", mode = 'append'")))
			require.Empty(t, b.must("FROM (SELECT 1 AS n) AS s GROUP BY n EMIT n FOR EACH s INTO 's3://b/x.csv' EMIT n AS m FOR EACH s INTO 's3://b/y.csv'"))
		}
		require.Empty(t, b.must("SELECT 'c' AS k, 1000 AS n INTO 's3://b/t/' WITH (mode = 'partitions')"))
		casefile.RequireHint(t, b.failure(write("s3://b/t/", 5, format+", mode = 'replace'")), "allow s3:DeleteObject, or write to a new folder")
		b.sums("s3://b/t", 1222)

		b.setFront(nil)
		b.must(write("s3://b/t/", 5, format+", mode = 'replace'"))
		b.sums("s3://b/t", 10)
		require.Len(t, b.names(), 5, "two files, two parts and a mark")
	}
}

func TestARoleNeedsOnlyItsPrefix(t *testing.T) {
	b := start(t, quirks{})
	b.put("b/other/x.csv", "n\n1\n")
	b.deny(b.outside("team/"))
	require.Empty(t, b.must(write("s3://b/team/t", 1, "")+";"+write("s3://b/team/t", 2, "")))
	require.Empty(t, b.must("FROM (SELECT 1 AS n) AS s GROUP BY n EMIT n FOR EACH s INTO 's3://b/team/x.csv' EMIT n AS m FOR EACH s INTO 's3://b/team/y.csv'"))
	for path, want := range map[string]int{"t": 4, "t/": 4, "t/k=a": 2, "t/*/*.csv": 4, "x*.csv": 1} {
		b.sums("s3://b/team/"+path, want)
	}
	b.fails(total("s3://b/team/none.csv"), "does not exist")
	b.fails(total("s3://b/other/x.csv"), "Forbidden")

	b.deny(b.outside("team/t/"))
	b.must(write("s3://b/team/t", 3, ""))
	b.sums("s3://b/team/t", 6)
}

func TestARoleWithOnePartitionSeesOneWriteOrFails(t *testing.T) {
	b := start(t, quirks{})
	b.must(write("s3://b/t/", 1, ""))
	b.deny(b.outside("t/k=a/"))
	b.sums("s3://b/t/k=a", 1)

	b.deny(func(r request) bool { return r.action == "Delete" && strings.Contains(r.key, "part-") })
	require.Contains(t, b.must(write("s3://b/t/", 10, "")), "not tidied up")
	b.sums("s3://b/t/k=a", 10)
	b.deny(b.outside("t/k=a/"))
	b.fails(total("s3://b/t/k=a"), "files of several writes")
	casefile.RequireHint(t, b.failure(total("s3://b/t/k=a")), "ask for permission to list that folder and to read its _pql.* files")
	b.deny(func(r request) bool { return r.action == "Get" && strings.Contains(r.key, "k=b/") })
	b.sums("s3://b/t/k=a", 10)
}

func TestBucketsAreInTwoRegions(t *testing.T) {
	for _, status := range []int{http.StatusMovedPermanently, http.StatusBadRequest} {
		b := start(t, quirks{})
		b.put("eu-west-1/x.csv", "n\n7\n")
		b.setFront(func(w http.ResponseWriter, r request) { // each bucket is named after its region
			if strings.Contains(r.Header.Get("Authorization"), "/"+r.bucket+"/s3/") {
				b.serve(w, r)
				return
			}
			if status == http.StatusMovedPermanently || r.key == "" && r.action == "Head" {
				w.Header().Set("X-Amz-Bucket-Region", r.bucket)
			}
			refuse(w, status, "PermanentRedirect")
		})
		b.must("SELECT * FROM 's3://eu-west-1/x.csv' INTO 's3://ap-south-1/t/'; SELECT * FROM 's3://ap-south-1/t/' INTO 's3://us-east-1/x.csv'")
		b.sums("s3://us-east-1/x.csv", 7)
	}
}

func isSigned(r request) bool { return r.Header.Get("Authorization") != "" }

func TestAPublicBucketIsRead(t *testing.T) {
	b := start(t, quirks{})
	b.put("public/t/x.csv", "n\n7\n")
	b.put("private/t/x.csv", "n\n1\n")
	b.deny(func(r request) bool { return isSigned(r) == (r.bucket == "public") }) // the role has only its own bucket
	b.must("SELECT * FROM 's3://public/t' INTO 's3://private/t/y.csv'")
	b.sums("s3://private/t", 8)

	b.set("AWS_ACCESS_KEY_ID", "")
	b.set("AWS_SECRET_ACCESS_KEY", "")
	b.sums("s3://public/t", 7)
	b.sums("s3://public/t/*.csv", 7)
	b.fails(total("s3://public/none.csv"), "does not exist")
	b.fails(total("s3://private/t"), "there are no AWS credentials")
	b.fails("SELECT 1 AS n INTO 's3://public/y.csv'", "there are no AWS credentials")

	casefile.RequireHint(t, b.failure(total("s3://private/t")), "set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	b.set("AWS_ACCESS_KEY_ID", "test-key")
	b.set("AWS_SECRET_ACCESS_KEY", "test-secret")
	b.sums("s3://private/t", 8)
}

func TestARequesterPaysOnlyByChoice(t *testing.T) {
	b := start(t, quirks{})
	b.put("b/x.csv", "n\n7\n")
	b.deny(func(r request) bool {
		return r.Header.Get("X-Amz-Request-Payer") != "requester" || !strings.Contains(r.Header.Get("Authorization"), "x-amz-request-payer")
	})
	casefile.RequireHint(t, b.failure(total("s3://b/x.csv")), "if this bucket charges whoever reads it, AWS_REQUEST_PAYER=requester agrees to pay")
	b.set("AWS_REQUEST_PAYER", "requester")
	require.Empty(t, b.must("SELECT * FROM 's3://b/x.csv' INTO 's3://b/t/'"))
	b.sums("s3://b/t", 7)
}

func TestR2TakesEqualParts(t *testing.T) {
	b := start(t, quirks{equalParts: true})
	text, rows := largeText()
	b.put("b/x.csv", text)
	b.must("SELECT * FROM 's3://b/x.csv' INTO 's3://b/y.csv'")
	written, _ := b.object("b/y.csv")
	require.Equal(t, tagOf([]byte(text)), written.tag)
	b.sums("s3://b/y.csv", rows)
}

func TestGCSIsReadAndWritten(t *testing.T) {
	b := start(t, quirks{})
	b.setFront(func(w http.ResponseWriter, r request) {
		switch header := r.Header.Get; {
		case strings.Contains(header("Authorization"), "accept-encoding"), header("X-Amz-Trailer") != "", !isSigned(r):
			refuse(w, http.StatusForbidden, "SignatureDoesNotMatch")
		case header("Accept-Encoding") != "identity":
			refuse(w, http.StatusBadRequest, "WouldBeCompressed")
		case r.action == "CopyPart", r.action == "Complete" && header("If-Match")+header("If-None-Match") != "":
			refuse(w, http.StatusBadRequest, "NotImplemented")
		case r.action == "Complete" && r.key == "locked.csv":
			refuse(w, http.StatusForbidden, "AccessDenied")
		default:
			b.serve(w, r)
		}
	})
	require.Empty(t, b.must(write("s3://b/t/", 1, "")+";"+write("s3://b/t/", 2, "")))
	b.sums("s3://b/t", 4)

	b.put("b/x.csv", "n\n7\n")
	const two = "FROM (SELECT 1 AS n) AS s GROUP BY n EMIT n FOR EACH s INTO 's3://b/x.csv' EMIT n AS m FOR EACH s INTO "
	b.fails(two+"'s3://b/locked.csv'", "AccessDenied")
	b.sums("s3://b/x.csv", 7)
	b.must(two + "'s3://b/y.csv'")
	b.sums("s3://b/x.csv", 1)
	require.Zero(t, b.pendingUploads())
}
