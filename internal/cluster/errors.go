package cluster

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const maxReasonBytes = 600

// StatusError is a cluster's refusal of a whole request.
type StatusError struct {
	Address string
	Status  int
	Reason  string
}

func newStatusError(address string, status int, reply []byte) *StatusError {
	return &StatusError{Address: address, Status: status, Reason: Reason(gjson.GetBytes(reply, "error"))}
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("the cluster at %s answered %d %s", e.Address, e.Status, http.StatusText(e.Status))
	if e.Reason != "" {
		text += ": " + e.Reason
	}
	switch e.Status {
	case http.StatusUnauthorized:
		text += "; check username and password, or api_key"
	case http.StatusForbidden:
		text += "; check the user's privileges"
	}
	return text
}

// HasStatus reports whether err is a *StatusError with one of the statuses.
func HasStatus(err error, statuses ...int) bool {
	refusal, ok := errors.AsType[*StatusError](err)
	return ok && slices.Contains(statuses, refusal.Status)
}

// Reason puts a reply's error object and its causes on one line.
func Reason(failure gjson.Result) string {
	if failure.Type == gjson.String {
		return clip(failure.Str)
	}
	if shard := failure.Get("failed_shards.0.reason"); shard.Exists() {
		failure = shard
	}
	var causes []string
	for ; failure.IsObject(); failure = failure.Get("caused_by") {
		causes = append(causes, failure.Get("type").Str+": "+clip(failure.Get("reason").Str))
	}
	return strings.Join(causes, "; ")
}

func clip(text string) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), maxReasonBytes)], ""))
}
