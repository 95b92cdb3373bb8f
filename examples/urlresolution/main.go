// Urlresolution gives each visit its canonical URL, as resolve.pql does.
package main

import (
	"context"
	"log"

	"github.com/pql/pql"
	"github.com/pql/pql/tuple"
)

type visit struct {
	URL       string `pql:"url"`
	Timestamp int64  `pql:"timestamp"`
	IP        string `pql:"ip"`
}

func resolve(g *tuple.Group, out *tuple.Writer) error {
	var canonical any // NULL until the mapping arrives
	for t := range g.All() {
		if t.From("urlMap") {
			canonical = t.Value("canonicalUrl")
		} else if err := out.Write(canonical, t.Long("timestamp"), t.String("ip")); err != nil {
			return err
		}
	}
	return nil
}

func main() {
	urlMap := pql.Read("url-map.tsv", pql.Fields("nonCanonicalUrl string, canonicalUrl string"), pql.NoHeader()).As("urlMap")
	visits := pql.Read("url-reg.tsv", pql.FieldsOf[visit](), pql.NoHeader()).As("urlRegister")
	resolved := pql.Join(urlMap.Alias("nonCanonicalUrl", "url"), visits).
		GroupBy("url").
		OrderBy(pql.SchemaOrder(), pql.Asc("urlRegister.timestamp")).
		Reduce(tuple.SchemaOf[visit](), resolve)
	if err := pql.Run(context.Background(), resolved); err != nil {
		log.Fatal(err)
	}
}
