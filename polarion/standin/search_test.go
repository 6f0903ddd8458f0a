package standin_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/polarion/standin"
)

func TestSearchFields(t *testing.T) {
	b := seeded(t, standin.Options{Now: func() time.Time { return time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC) }})
	b.do("PATCH $W/PU-3", edit("PU-3", "'dueDate':'2026-05-01','priority':'90'", toAll("assignee", ref("users", "ann"))), 204)
	b.do("POST $W/PU-2/linkedworkitems", many(link("verifies", "PU/PU-1")), 201)
	for query, want := range map[string]string{
		"type:task title:bolus":                    "PU-1 PU-3",
		"'stop the pump' OR PU-2":                  "PU-1 PU-2",
		"id:(PU-2 PU-3 XX-1)":                      "PU-2 PU-3",
		"id:(PU-3 pu-2 PU-3 7)":                    "PU-2 PU-3",
		"id:(PU-2 OR NOT PU-3) OR id:PU-1":         "PU-1 PU-2",
		"id:PU-1 OR alarm":                         "PU-1 PU-3",
		"NOT id:PU-1":                              "PU-2 PU-3 PU-4",
		"NOT type:(task heading)":                  "PU-1 PU-2",
		"linkedWorkItems:PU-1":                     "PU-2",
		"assignee.id:ann AND author.id:bot":        "PU-3",
		"requirementKind.KEY:safety":               "PU-1",
		"HAS_VALUE:requirementKind":                "PU-1",
		"document.id:'Système A/仕様/1'":             "PU-4",
		"module:'Système A/仕様/1'":                  "",
		"project.id:XX":                            "",
		"dueDate:[20260101 TO *]":                  "PU-3",
		"created:[20260304 TO 20260304] AND limit": "PU-1 PU-2",
		"&sort=-priority,title":                    "PU-3 PU-1 PU-2 PU-4",
	} {
		b.ids("$W?fields[workitems]=id&query="+query, want)
	}
	b.do("GET $W?query=*limit", "", 400, "wildcard")
	b.ids("/all/workitems?fields[workitems]=id&query=type:task", "PU-3")
	b.do("root GET /all/workitems?query=type:task", "", 200, "XX-1")
}

func TestOnlyALongListHasATotal(t *testing.T) {
	b := seeded(t, standin.Options{})
	b.get("$W", "!totalCount", "!next")
	b.get("$W?page[size]=3", "'totalCount':4", "'next'", "!PU-4")
	b.get("$W?page[size]=3&page[number]=2", "PU-4", "!'next'")
	b.get("$W?page[number]=9223372036854775807", "'data':[]")
}

// BenchmarkLargeProject fills and reads 10,000 items and a document of 2,000.
func BenchmarkLargeProject(tb *testing.B) {
	thousand := many(slices.Repeat([]string{item("'type':'task','title':'One of many'")}, 1000)...)
	ids := make([]string, 2000)
	for i := range ids {
		ids[i] = fmt.Sprintf("'PU/PU-%d'", i+5)
	}
	for tb.Loop() {
		b := seeded(tb, standin.Options{})
		for range 10 {
			b.do("POST $W", thousand, 201)
		}
		b.do("POST $W/actions/moveToDocument", "{'targetDocument':'$D','workItemGroups':[{'workItemIds':["+strings.Join(ids, ",")+"]}]}", 204)
		for page := 1; page <= 100; page++ {
			b.get(fmt.Sprintf("$W?query=many&sort=-updated&fields[workitems]=@basic&page[number]=%d", page), "'totalCount':10000")
		}
		for page := 1; page <= 20; page++ {
			b.get(fmt.Sprintf("$D/parts?include=workItem&fields[workitems]=title&page[number]=%d", page), "One of many")
		}
	}
}
