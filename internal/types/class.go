package types

// Class is the way a type's values are stored.
type Class uint8

// The classes. Every type maps to one, so that a kernel is written at most four times.
const (
	ClassInt Class = iota
	ClassFloat
	ClassWide
	ClassString
)

// Bytes returns the size of a value, without a string's text.
func (c Class) Bytes() int {
	return [...]int{ClassInt: 8, ClassFloat: 8, ClassWide: 16, ClassString: 16}[c]
}
