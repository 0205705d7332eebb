package query

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"earshot/internal/config"
)

// Dataset describes what a backend holds under one name.
type Dataset struct {
	Name string
	// Fields has every field that any event has had. A cluster cannot tell a List or a Time from Text.
	Fields map[string]Type
	// First and Last are the earliest and the latest @timestamp.
	First, Last time.Time
}

// Has reports whether any event has had the field.
func (d Dataset) Has(field string) bool {
	_, ok := d.Fields[field]
	return ok
}

// FieldNames lists the fields, sorted.
func (d Dataset) FieldNames() []string { return slices.Sorted(maps.Keys(d.Fields)) }

// MissingDatasetError says that a backend holds no events of a dataset.
type MissingDatasetError struct {
	Dataset string
	// Where names the store or the cluster.
	Where string
	Known []string
}

// NewMissingDatasetError takes the names of the backend's datasets, of which the missing one may be an emptied one.
func NewMissingDatasetError(backend Backend, dataset string, known []string) *MissingDatasetError {
	known = slices.DeleteFunc(known, func(name string) bool { return name == dataset })
	return &MissingDatasetError{Dataset: dataset, Where: backend.String(), Known: known}
}

func (e *MissingDatasetError) Error() string {
	if len(e.Known) == 0 {
		return fmt.Sprintf("%s holds no events yet; add some with `earshot import`", e.Where)
	}
	return fmt.Sprintf("%s has no dataset %q; it has %s", e.Where, e.Dataset, strings.Join(e.Known, ", "))
}

// MissingFieldError says that no event of a dataset has had a field which a query needs.
type MissingFieldError struct {
	Dataset, Field string
	Known          []string
}

func (e *MissingFieldError) Error() string {
	return fmt.Sprintf("dataset %s: %v", e.Dataset, config.Unknown("field", e.Field, e.Known))
}
