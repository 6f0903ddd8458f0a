package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"remit/gateway/policy"
)

func TestASitesSettingsAreReadAsPeopleSaveThemOrFailWithTheLine(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"\ufeff---\r\nhold_hours: 8\r\n---\r\n":               "map[hold_hours:8]",
		"# ours\r\nHold_Hours: 8":                             "site/data.yaml:2: Hold_Hours is not a setting; did you mean hold_hours?",
		"projects:\n  PU:\n    hold_hours: '8'":               "site/data.yaml:3: projects.PU.hold_hours is of type string",
		"\nprojects: [PU]":                                    "site/data.yaml:2: projects must map",
		"projects:\n  PU: 8":                                  "site/data.yaml:2: projects.PU must be a map",
		"projects: {PU: {hold_hours: 1}}\nprojects: {HR: {}}": "site/data.yaml:2: projects is on line 1 already",
		"freezes:\n  - from: a\n    from: b":                  "site/data.yaml:3: from is on line 2 already",
		"hold_hours: 8\n---\nprojects: {PU: {hold_hours: 1}}": "site/data.yaml:2: a second YAML document",
	} {
		b, err := policy.Load(policy.Files{
			"main.rego": []byte("package remit\ndecision := 1"), "stock/data.yaml": []byte("hold_hours: 72"), "site/data.yaml": []byte(text),
		})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(b.Source.Data["site"])
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
