package vector

// Spare is a vector that takes no memory until it is needed. It suits working memory of which there is some for each of
// thousands of columns or expressions, and that few of them use.
type Spare struct{ vector *Vector }

// Get returns the vector.
func (s *Spare) Get() *Vector {
	if s.vector == nil {
		s.vector = new(Vector)
	}
	return s.vector
}
