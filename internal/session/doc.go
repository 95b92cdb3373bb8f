// Package session runs statements: it joins the planner, exec and arrowio. Package pql is its public face.
//
// Four things nest, from the longest-lived to the shortest:
//
//	Engine   the memory budget and the file system, which all sessions share
//	Session  the sources, created tables and settings that one job leaves for the next
//	Call     one run of a job, with its parameters, its sandbox and the place for its results
//	attempt  one try at one statement. It opens files for the planner, runs the plan and commits the targets
//
// A statement has more than one attempt if a type that was inferred from the start of a file turns out wrong: see restart.go.
package session
