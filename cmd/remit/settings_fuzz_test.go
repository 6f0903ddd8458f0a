package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"
)

func FuzzNoSettingOfAFileIsLostOrMadeUp(f *testing.F) {
	f.Add("Log_Level: &a debug\r\nproxy: [*a, 'b c']\r\n")
	f.Add("proxy: a\n---\nlog-level: 1e3\n")
	f.Fuzz(func(t *testing.T, text string) {
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		got := map[string]*[]string{"log-level": flags.StringArray("log-level", nil, ""), "proxy": flags.StringArray("proxy", nil, "may be repeated")}
		var file map[string]yaml.Node
		if setFromFile(flags, text) != nil || yaml.Unmarshal([]byte(text), &file) != nil {
			return
		}
		for key, value := range file {
			name, want := strings.ToLower(strings.ReplaceAll(key, "_", "-")), []string{""}
			if value.Decode(&want[0]) != nil && value.Decode(&want) != nil {
				return
			}
			if got[name] == nil || !slices.Equal(*got[name], want) {
				t.Fatalf("%q sets %s to %v, not to %q", text, key, got[name], want)
			}
			delete(got, name)
		}
		for name, values := range got {
			if len(*values) > 0 {
				t.Fatalf("%q sets %s to %q", text, name, *values)
			}
		}
	})
}
