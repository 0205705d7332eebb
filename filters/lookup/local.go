package lookup

// Local implements filters.Local.
func (f *filter) Local() bool { return f.table.Spec.File != "" }
