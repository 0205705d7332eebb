package plugin

import (
	"regexp"
	"sync"
)

var parameterValue = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([?&][^\s"=&?]*=)[^\s"&]+`) })

// Redact hides the values of query parameters in a raw line that is about to be
// shown: nothing has parsed it, so any of them may be a credential.
func Redact(line string) string { return parameterValue().ReplaceAllString(line, "${1}…") }
