package addresses

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func fromFile(t *testing.T, content string) (*List, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "office list.txt"), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Parse([]string{"office list.txt"}, dir)
}

func TestContains(t *testing.T) {
	list, err := Parse([]string{"10.1.2.3/8, 10.2.0.0/16", "192.0.2.7", "2001:DB8::/32", "::ffff:198.51.100.0/120", "203.0.113.5 - 203.0.113.9", "unix:"}, "")
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{
		"10.0.0.0": true, "10.255.255.255": true, "11.0.0.0": false, "9.255.255.255": false,
		"192.0.2.7": true, "::ffff:192.0.2.7": true, "192.0.2.7:8080": true, "192.0.2.70": false,
		"[2001:db8::1]:443": true, "2001:db9::": false, "198.51.100.200": true, "unix:": true, "": false,
		"203.0.113.4": false, "203.0.113.5": true, "203.0.113.8": true, "203.0.113.9": true, "203.0.113.10": false,
	} {
		if got := list.ContainsText(text); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := "192.0.2.7\n198.51.100.0/24\n2001:db8::/32\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, content := range map[string]string{
		"clean":       clean,
		"Windows":     "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n\r\n"),
		"old Mac":     strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16":      utf16,
		"one line":    "192.0.2.7, 198.51.100.0/24;2001:db8::/32",
		"comments":    "# 10.0.0.1\n192.0.2.7 # studio\n\t198.51.100.0/24 - office\n2001:db8::/32 // v6",
		"spreadsheet": "Our addresses;;\n;;\nName;Address;Added\nStudio;\"192.0.2.7\";05.10.2026 10:00:00\nOffice;198.51.100.0/24;\nVPN;2001:db8::/32;",
		"nginx":       "deny 192.0.2.7;\ndeny 198.51.100.0/24;\ndeny 2001:db8::/32;",
	} {
		list, err := fromFile(t, content)
		if got := fmt.Sprint(list.Prefixes()); err != nil || got != "[192.0.2.7/32 198.51.100.0/24 2001:db8::/32]" {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		"192.0.2.256\n192.0.2.1":      `list.txt:1: expected an address`,
		"192.0.2.1\n10.0.0.0/33":      `list.txt:2:`,
		"192.0.2.1\noffice.example":   `found "office.example"`,
		"10.0.*\n192.0.2.1":           `found "10.0.*"`,
		"10.0.0.0 /8":                 `found "/8"`,
		"192.0.2.9-192.0.2.1":         `list.txt:1:`,
		"192.0.2.1, 192.000.002.002":  `found "192.000.002.002"`,
		"this file holds no address.": `list.txt:1:`,
	} {
		if _, err := fromFile(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
	if _, err := Parse([]string{"10.0.0.300"}, t.TempDir()); err == nil || !strings.Contains(err.Error(), "no file") {
		t.Errorf("got %v", err)
	}
}
