package event

import "iter"

// Members yields what Scan read, for a caller that wants only some of it as fields. A key that cannot be a name is the zero Name.
func (d *Decoder) Members() iter.Seq2[Name, Value] {
	return func(yield func(Name, Value) bool) {
		for i := range d.members {
			if !yield(d.members[i].name, d.members[i].value) {
				return
			}
		}
	}
}
