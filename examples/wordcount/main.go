// Wordcount counts the words of each topic. The small ones go to a named output, small-words.tsv.
package main

import (
	"context"
	"log"
	"strings"

	"github.com/pql/pql"
	"github.com/pql/pql/tuple"
)

func splitWords(note tuple.Row, out *tuple.Writer) error {
	for word := range strings.FieldsSeq(note.String("text")) {
		if err := out.Write(note.Value("topic"), word); err != nil {
			return err
		}
	}
	return nil
}

func count(g *tuple.Group, out *tuple.Writer) error {
	n := 0
	for range g.All() {
		n++
	}
	topic, word := g.Key().String("topic"), g.Key().String("word")
	if word == "and" || word == "at" {
		return out.To("small").Write(word, n)
	}
	return out.Write(topic, word, n)
}

func main() {
	words := pql.Read("notes.csv").Map(tuple.MustParseSchema("topic string, word string"), splitWords)
	small := pql.Named("small", tuple.MustParseSchema("word string, n long")).Into("small-words.tsv", pql.NoHeader())
	job := pql.Join(words).GroupBy("topic", "word").Reduce(tuple.MustParseSchema("topic string, word string, n long"), count, small)
	if err := pql.Run(context.Background(), job); err != nil {
		log.Fatal(err)
	}
}
