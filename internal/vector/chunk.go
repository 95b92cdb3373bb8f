package vector

// Chunk is consecutive rows of a sorted stream, cut into groups numbered from 1. The rows of several inputs are
// interleaved, but each input has columns of its own. If group 1 has two rows of input 0 around one of input 1, and group 2
// has one of input 1, then Ends is [0 3 4], Inputs is [0 1 0 1] and Rows is [0 0 1 1].
type Chunk struct {
	Keys    []*Vector   // with a row for each group
	Columns [][]*Vector // by input
	Ends    []int32     // by group: the rows up to its end
	Inputs  []uint16    // by row: its input
	Rows    []int32     // by row: its place in that input's columns
	// Continues is set if group 1 began in the chunk before, and Open if the last may go on in the next.
	Continues, Open bool
}
