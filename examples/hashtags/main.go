// Hashtags finds the two most used tags of each city and day in one pass, with rollup hooks.
package main

import (
	"cmp"
	"context"
	"log"
	"slices"

	"github.com/pql/pql"
	"github.com/pql/pql/tuple"
)

type tagCount struct {
	tag   string
	posts int
}

// topTags is given one group for each tag. The hooks tell it when a day or a city ends.
func topTags(n int) tuple.Reducer {
	var top []tagCount
	var cityPosts int
	return tuple.Reducer{
		Reduce: func(g *tuple.Group, _ *tuple.Writer) error {
			count := tagCount{tag: g.Key().String("tag")}
			for rows := range g.Slices() {
				count.posts += rows.Len()
			}
			cityPosts += count.posts
			top = append(top, count)
			slices.SortStableFunc(top, func(a, b tagCount) int { return cmp.Compare(b.posts, a.posts) })
			top = top[:min(n, len(top))]
			return nil
		},
		Close: func(keys tuple.Row, out *tuple.Writer) error {
			if len(keys.Schema()) == 1 {
				defer func() { cityPosts = 0 }()
				return out.Write(keys.String("city"), nil, nil, cityPosts)
			}
			for _, count := range top {
				if err := out.Write(keys.String("city"), keys.Time("day"), count.tag, count.posts); err != nil {
					return err
				}
			}
			top = nil
			return nil
		},
	}
}

func main() {
	job := pql.Join(pql.Read("posts.csv")).GroupBy("city", "day", "tag").
		ReduceWith(tuple.MustParseSchema("city string, day date, tag string, posts long"), topTags(2))
	if err := pql.Run(context.Background(), job); err != nil {
		log.Fatal(err)
	}
}
