package group_test

import (
	"testing"

	_ "earshot/filters/fail"
	"earshot/filters/filtertest"
	_ "earshot/filters/group"
	_ "earshot/filters/json"
)

func TestGroup(t *testing.T) {
	filtertest.Expect(t, []filtertest.Case{
		{
			Filters: "- group:\n    if: 'message startsWith \"{\"'\n    filters: [json, {fail: {if: 'a == nil', tag: _noa}}]",
			Line:    `{"a":1}`,
			Want:    `{"a":1}`,
		},
		{
			Filters: "- group:\n    if: 'message startsWith \"{\"'\n    filters: [json, {fail: {if: 'a == nil', tag: _noa}}]",
			Line:    `{}`,
			Want:    `{"message":"{}","tags":["_noa"]}`,
		},
		{
			Filters: "- group:\n    if: 'message startsWith \"{\"'\n    filters: [json, {fail: {if: 'a == nil', tag: _noa}}]",
			Line:    `{`,
			Want:    `{"message":"{","tags":["_jsonparsefailure"]}`,
		},
		{
			Filters: "- group:\n    if: 'message startsWith \"{\"'\n    filters: [json, {fail: {if: 'a == nil', tag: _noa}}]",
			Line:    `text`,
			Want:    `{"message":"text"}`,
		},
	})
}

func TestBadOptions(t *testing.T) {
	filtertest.Refuses(t, map[string]string{
		"- group:\n    filters:\n      - json: {feild: a}": `test.yaml:3:`,
	})
}
