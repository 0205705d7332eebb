package credentials

import (
	"strings"
	"testing"
)

func TestNames(t *testing.T) {
	for name := range strings.FieldsSeq("token TOKEN access_token accesstoken key api-key apiKey AWSAccessKeyId auth X-Amz-Signature user[email] md5 token2 member") {
		if !(Names{"Member"}).Has(name) {
			t.Errorf("%s is not seen as a credential", name)
		}
	}
	for name := range strings.FieldsSeq("keyword monkey author context utm_source design passage session_id x") {
		if (Names{}).Has(name) {
			t.Errorf("%s is seen as a credential", name)
		}
	}
}

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		"https://a.example/p?x=1&token=s3=cret&y=2":     "https://a.example/p?x=1&token=REDACTED&y=2",
		"https://jo:s3cret@a.example/@jo":               "https://REDACTED@a.example/@jo",
		"https://a.example/@jo?q=key":                   "https://a.example/@jo?q=key",
		"/cb#access_token=s3cret":                       "/cb#access_token=REDACTED",
		"/p?a=1;%74oken=s3cret":                         "/p?a=1;%74oken=REDACTED",
		"/p?next=%2Ff%3Fkey%3Ds3cret&to=%2Fg%3Fa%3D1":   "/p?next=REDACTED&to=%2Fg%3Fa%3D1",
		"/p?next=%252Ff%253Fkey%253Ds3cret":             "/p?next=REDACTED",
		`"GET /a?auth=s3cret HTTP/1.1" "/?pw=s3cret" 1`: `"GET /a?auth=REDACTED HTTP/1.1" "/?pw=REDACTED" 1`,
		"/p?token=": "/p?token=",
	} {
		if got := (Names{}).Redact(text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func FuzzRedact(f *testing.F) {
	f.Add("https://jo:pw@a.example/?next=%2F%3Fkey%3D1")
	f.Fuzz(func(t *testing.T, text string) {
		if got := (Names{}).Redact(text + " /?token=s3cret"); !strings.HasSuffix(got, "token=REDACTED") {
			t.Errorf("got %q", got)
		}
	})
}
