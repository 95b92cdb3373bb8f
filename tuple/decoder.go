package tuple

import (
	"reflect"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/vector"
)

// Decoder is for the engine. It returns the function that stores one value of a field, as [As] would, through a pointer of the given type.
func Decoder(field Field, pointer reflect.Type) func(dest any, v *vector.Vector, row int) error {
	decode := mappingOf(pointer.Elem()).decoder(source{name: "result." + field.Name, Type: field.Type})
	return func(dest any, v *vector.Vector, row int) (err error) {
		defer diag.Recover(diag.ErrUser, &err)
		to := reflect.ValueOf(dest)
		if reflect.TypeOf(dest) != pointer || to.IsNil() {
			return misuse("the destination must be a %s that is not nil", pointer)
		}
		to.Elem().SetZero()
		return decode(cells{to.UnsafePointer(), pointer.Elem().Size(), 1}, v, row)
	}
}
