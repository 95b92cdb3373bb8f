// Service answers HTTP requests with queries over a folder of Parquet files. All requests share one engine and its memory budget.
//
//	pql -c "FROM 'sales.csv' INTO 'sales/' WITH (format = 'parquet', partition_by = town)"
//	go run . -folder sales
//	curl 'localhost:8080/best?town=Oslo&since=2031-05-02&limit=2'
package main

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"flag"
	"log"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/pql/pql"
)

const bestSellers = `
	SELECT item, sum(cents) AS total_cents, list(DISTINCT shop ORDER BY shop) AS shops
	FROM $folder WHERE town = $town AND day >= $since
	GROUP BY item ORDER BY total_cents DESC, item LIMIT $limit`

type seller struct {
	Item       string   `json:"item"`
	TotalCents int64    `json:"total_cents"`
	Shops      []string `json:"shops"`
}

type service struct {
	engine  *pql.Engine
	query   *pql.Script
	folder  string
	timeout time.Duration
}

func newService(folder string, timeout time.Duration) (http.Handler, error) {
	engine, err := pql.Open(pql.Options{Memory: 256 << 20, OnReport: func(ctx context.Context, report pql.Report) {
		slog.InfoContext(ctx, "query", "report", report)
	}})
	if err != nil {
		return nil, err
	}
	query, err := pql.Parse("best", bestSellers)
	if err != nil {
		return nil, err
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /best", (&service{engine, query, folder, timeout}).best)
	return routes, nil
}

func (s *service) best(w http.ResponseWriter, r *http.Request) {
	since, err := time.Parse(time.DateOnly, cmp.Or(r.FormValue("since"), "1970-01-01"))
	if err != nil {
		http.Error(w, "since is a date, such as 2031-05-02", http.StatusBadRequest)
		return
	}
	limit, err := strconv.Atoi(cmp.Or(r.FormValue("limit"), "10"))
	if err != nil || limit < 1 || limit > 1000 {
		http.Error(w, "limit is a number from 1 to 1000", http.StatusBadRequest)
		return
	}

	// The query also stops if the caller hangs up.
	ctx, cancel := context.WithTimeout(r.Context(), s.timeout)
	defer cancel()
	// A parameter is a value and never script text, so the town needs no escaping.
	params := pql.Params{"folder": s.folder, "town": r.FormValue("town"), "since": since.Format(time.DateOnly), "limit": limit}
	sellers, err := pql.Collect[seller](ctx, s.engine, s.query, params)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		http.Error(w, "the query took too long", http.StatusGatewayTimeout)
	case err != nil: // the report has logged it, and it may name paths
		http.Error(w, "the query failed", http.StatusInternalServerError)
	default:
		w.Header().Set("Content-Type", "application/json")
		_ = json.MarshalWrite(w, sellers) // it fails only if the caller has gone
	}
}

func main() {
	folder := flag.String("folder", "sales", "the Parquet folder")
	port := flag.Int("port", 8080, "the port on loopback")
	timeout := flag.Duration("timeout", 2*time.Second, "the deadline of each query")
	flag.Parse()
	handler, err := newService(*folder, *timeout)
	if err != nil {
		log.Fatal(err)
	}
	server := &http.Server{Addr: "127.0.0.1:" + strconv.Itoa(*port), Handler: handler, ReadHeaderTimeout: 5 * time.Second}
	log.Fatal(server.ListenAndServe())
}
