package vector

import "github.com/pql/pql/internal/simd"

// Dictionary is the values that codes stand for. It is told from others by its address.
type Dictionary struct {
	// Entries is not to be changed while any vector has its codes.
	Entries Vector
	// present is how many entries come before the first NULL, if only NULLs follow it, and else -1.
	present int
	longest int // of the entries' strings
}

// NewDictionary returns a dictionary that shares the memory of its entries.
func NewDictionary(entries *Vector) *Dictionary {
	d := &Dictionary{Entries: *entries, present: entries.Len() - entries.NullCount()}
	for i := d.present; i < entries.Len(); i++ {
		if !entries.IsNull(i) {
			d.present = -1
			break
		}
	}
	for i := 0; entries.class == String && i < entries.Len(); i++ {
		d.longest = max(d.longest, len(entries.Strings[i]))
	}
	return d
}

// Len returns the number of entries.
func (d *Dictionary) Len() int { return d.Entries.Len() }

// Decode makes v a dictionary vector: it has the entries that the codes stand for, and the codes too.
// It keeps the slice, and is only to be read.
func (v *Vector) Decode(dictionary *Dictionary, codes []int32) {
	v.gather(&dictionary.Entries, codes)
	v.SetCodes(dictionary, codes)
	switch {
	case !dictionary.Entries.HasNulls():
	case dictionary.present < 0:
		v.gatherNulls(dictionary.Entries.valid, codes)
	default:
		v.valid = Resized(v.valid, (len(codes)+7)/8)
		simd.Below(v.valid, codes, uint32(dictionary.present))
		v.tidyBitmap()
	}
}

// SetCodes tells which entry of a dictionary each of v's values is. From then on v is only to be read.
func (v *Vector) SetCodes(dictionary *Dictionary, codes []int32) {
	v.dictionary, v.codes = dictionary, codes
}

// Codes returns those of the selected rows, or of all if selection is nil. The dictionary is nil if v has none, or a
// row is negative. It may fill and return scratch.
func (v *Vector) Codes(selection []int32, scratch *[]int32) (*Dictionary, []int32) {
	dictionary, codes := v.dictionary, v.codes
	if v.deferred != nil {
		if dictionary, codes = v.deferred.Codes(); dictionary != nil {
			selection = v.rowsAt(selection, scratch)
		}
	}
	if dictionary == nil || selection == nil {
		return dictionary, codes
	}
	selected := Resized(*scratch, len(selection)) // perhaps selection itself
	*scratch = selected
	for i := takeValid(selected, codes, selection); i < len(selection); i++ {
		if selection[i] < 0 {
			return nil, nil
		}
		selected[i] = codes[selection[i]]
	}
	return dictionary, selected
}

// Dictionary returns that of a dictionary vector, and else nil. If a deferred vector has one, [Vector.Select] cannot fail.
func (v *Vector) Dictionary() *Dictionary {
	if v.deferred == nil {
		return v.dictionary
	}
	if dictionary, _ := v.deferred.Codes(); dictionary != nil && !hasNegative(v.rows) {
		return dictionary
	}
	return nil
}

// IsShort reports whether no entry is so long that a batch of it could have too much text.
func (d *Dictionary) IsShort() bool { return d.longest <= 64 }
