package cluster

import (
	"context"
	_ "embed" // for the template
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"
)

// FormatVersion is the version of the template and of the documents' layout.
const FormatVersion = 1

// The fields that the template gives a meaning.
const (
	TimeField = "@timestamp"
	// ParentField holds the id of the record from which a filter made the event.
	ParentField = "_parent_id"
	// TextObject holds, as text, the values that did not fit their field's type.
	TextObject = "_text"
	// OriginalObject keeps such values as they came, and those that were too long. It is not indexed.
	OriginalObject = "_original"
	// ExactSuffix names a number's twin, which holds every value as written: a double rounds large integers.
	ExactSuffix = ".keyword"
)

// IntegerFields are mapped as integers, so the cluster would silently cut a fraction off them.
var IntegerFields = []string{"response", "bytes", "range_start"}

// ErrNewerFormat marks a template or an index that this release must not use.
var ErrNewerFormat = errors.New("a newer release of Earshot made it; upgrade this one")

var (
	//go:embed template.json
	indexTemplate []byte
	// The nginx preset's fields are declared, with the types that they would get anyway:
	// each field that an index has to learn holds up indexing for an update of the cluster's state.
	//go:embed requests.json
	requestFields []byte
)

const requests = "requests"

// DeclaredFields lists the fields that a dataset's indices may map although no event has had them.
func DeclaredFields(dataset string) (fields []string) {
	if strings.HasPrefix(dataset+"-", requests+"-") {
		for _, key := range gjson.GetBytes(requestFields, "@keys").Array() {
			fields = append(fields, key.Str)
		}
	}
	return fields
}

func withRequestFields(template []byte) json.RawMessage {
	properties := gjson.GetBytes(template, "mappings.properties")
	joined := gjson.Get("["+properties.Raw+","+string(requestFields)+"]", "@join").Raw
	return slices.Concat(template[:properties.Index], []byte(joined), template[properties.Index+len(properties.Raw):])
}

// TextKey is a field's key in TextObject. It has no dots, so that `a` and `a.b` can both be there.
func TextKey(field string) string {
	if strings.TrimSpace(field) == "" {
		return "(blank)"
	}
	return strings.ReplaceAll(field, ".", "/")
}

// FieldOfTextKey is the inverse of TextKey.
func FieldOfTextKey(key string) string { return strings.ReplaceAll(key, "/", ".") }

// Template says which indices get Earshot's settings and mappings.
type Template struct {
	Name     string          `json:"-"`
	Patterns []string        `json:"index_patterns"`
	Priority int             `json:"priority"`
	Version  int             `json:"version"`
	Index    json.RawMessage `json:"template"`
}

// Template returns the template for indices whose names match a pattern.
func (n Names) Template(pattern string) Template {
	// A cluster refuses templates that overlap at one priority, so the longer pattern wins.
	t := Template{Name: n.Prefix, Patterns: []string{n.Prefix + "-*"}, Priority: 200 + len(n.Prefix), Version: FormatVersion, Index: indexTemplate}
	if pattern == n.Pattern(requests) {
		t.Name, t.Patterns, t.Priority, t.Index = n.Prefix+"-"+requests, []string{pattern}, t.Priority+len(requests), withRequestFields(indexTemplate)
	} else if !strings.HasPrefix(pattern, n.Prefix+"-") {
		// Other programs may write to such names too: stay below Elasticsearch's own templates, which have 100.
		t.Name, t.Patterns, t.Priority = n.Prefix+"-for-"+strings.ReplaceAll(pattern, "*", "_"), []string{pattern}, min(len(pattern), 99)
	}
	return t
}

// HasTemplate reports whether the cluster has the template at this version.
func (c *Client) HasTemplate(ctx context.Context, t Template) (bool, error) {
	reply, err := Call[struct {
		Found []struct {
			Template Template `json:"index_template"`
		} `json:"index_templates"`
	}](ctx, c, esapi.IndicesGetIndexTemplateRequest{Name: t.Name})
	switch {
	case HasStatus(err, http.StatusNotFound) || err == nil && len(reply.Found) == 0:
		return false, nil
	case err != nil:
		return false, err
	case reply.Found[0].Template.Version > t.Version:
		return false, fmt.Errorf("the index template %s at %s has version %d: %w", t.Name, c, reply.Found[0].Template.Version, ErrNewerFormat)
	default:
		return reply.Found[0].Template.Version == t.Version, nil
	}
}

// Install puts the template, unless it is there: a user's changes to it last as long as its version.
func (c *Client) Install(ctx context.Context, t Template) error {
	installed, err := c.HasTemplate(ctx, t)
	if err == nil && !installed {
		_, err = Call[struct{}](ctx, c, esapi.IndicesPutIndexTemplateRequest{Name: t.Name, Body: Body(t)})
	}
	if HasStatus(err, http.StatusForbidden) {
		return fmt.Errorf("%w, which must let it manage index templates unless install_template is false", err)
	}
	return err
}

// Mappings are an index's format and fields, as the cluster gives and takes them.
type Mappings struct {
	Mappings struct {
		Meta struct {
			Format int `json:"earshot_format"`
		} `json:"_meta"`
		Properties map[string]json.RawMessage `json:"properties"`
	} `json:"mappings"`
}

// CheckFormat refuses indices that a newer release laid out. A user who may not see mappings is not held up.
func (c *Client) CheckFormat(ctx context.Context, indices []string) error {
	reply, err := Call[map[string]Mappings](ctx, c, esapi.IndicesGetMappingRequest{Index: indices, FilterPath: []string{"*.mappings._meta"}})
	for index, found := range reply {
		if format := found.Mappings.Meta.Format; format > FormatVersion {
			return fmt.Errorf("the index %s at %s has format %d: %w", index, c, format, ErrNewerFormat)
		}
	}
	if HasStatus(err, http.StatusForbidden) {
		return nil
	}
	return err
}
