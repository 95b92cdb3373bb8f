// Package pql joins, sorts and reduces files of any size, in fixed memory and with no cgo.
//
// Its core is the co-group: the rows of several inputs, each with its own schema, are merged into one
// sorted stream, cut into groups by a key, and handed to a reducer. No group is ever held in memory.
//
// [Open] an [Engine], and give [Engine.Run] a [Job]: a script from [Parse], or a query built in code.
//
//	Inputs   [Read], [ReadFS], [FromReader], [FromRecords], [FromSlice], [FromSeq]
//	Queries  [Join] for a co-group, [From] for a SELECT, [Table.Map] for a mapper
//	Results  Into for files, [To] for a writer, [Engine.Query] for Arrow records, [Structs] for structs
//
// Builder values never change: each method returns a new one, and a mistake is reported when the job
// runs. Rows, schemas and the contracts of mappers and reducers are in package tuple.
//
// With [Options.Spark], the same jobs run on a cluster. Package arrowio/s3 adds s3:// paths.
//
// The package also registers the database/sql driver "pql": see [Engine.Connector].
package pql
