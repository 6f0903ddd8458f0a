package roster_test

import (
	"bytes"
	"errors"
	"math"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"remit/gateway/roster"
)

func FuzzATeamFileIsExportedAsItWasRead(f *testing.F) {
	f.Add([]byte(`providers: [{id: m, format: anthropic, url: "https://m.example", models: {s: {input_usd: 0.25, output_usd: 4}}}]
people: [&lead {id: lead, roles: [Admin], projects: [PU]}]
skills:
  - id: writing
    instructions: |
      One.
        Two: "three"
connections:
  - {id: t, url: "https://t.example", scope: ["{owner}/{repo}"], tools: {get: read, push: {policy: approve, branch: [branch], always: false}}}
agents: [{id: a, model: "m:s", connections: [t]}]
engagements: [{agent: a, project: PU, supervisor: lead, budget_usd: 50, websites: [Example.com], connections: {t: {scope: [acme/app]}}}]
`))
	f.Add([]byte("\ufeff{\r\n\t\"people\": [{\"id\": \"a\", \"email\": \"a\\/b@example.com\"}]}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		export := func(data []byte) ([]byte, error) {
			file, err := roster.Parse("team.yaml", data)
			if _, explained := errors.AsType[roster.Problems](err); explained {
				return nil, err
			} else if err != nil {
				t.Fatalf("an error that is no problem of the file: %v", err)
			}
			return file.Team.YAML()
		}
		once, err := export(data)
		if err != nil {
			return
		}
		if twice, err := export(once); err != nil || !bytes.Equal(once, twice) {
			t.Fatalf("%s\nbecame\n%s\n%v", once, twice, err)
		}
	})
}

func FuzzAnAmountIsNeverRounded(f *testing.F) {
	for _, text := range []string{"50", "+.25", "1.5E-5", "9223372036854.775807", "-0", "1,5"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		amount, err := roster.ParseUSD(text)
		if err != nil {
			return
		}
		again, _ := roster.ParseUSD(amount.String())
		if want, err := strconv.ParseFloat(text, 64); err != nil || again != amount || math.Abs(float64(amount)/1e6-want) > want*1e-12 {
			t.Fatalf("%q is read as %v, and then as %v (%v)", text, amount, again, err)
		}
	})
}

func FuzzATemplateIsItsParts(f *testing.F) {
	wellFormed := regexp.MustCompile(`^[^{}]*(\{[^{} ]+\}[^{}]*)+$`)
	for _, text := range []string{"{owner}/{repo}", "a{b.c}d", "{a", "{}{a}", "}{"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		err := roster.Template(text).Check()
		if (err == nil) != wellFormed.MatchString(text) {
			t.Fatalf("%q: %v", text, err)
		}
		var parts []string
		for literal, argument := range roster.Template(text).Parts() {
			if parts = append(parts, literal); argument != "" {
				parts = append(parts, "{", string(argument), "}")
			}
		}
		if joined := strings.Join(parts, ""); err == nil && joined != text {
			t.Fatalf("the parts of %q come to %q", text, joined)
		}
	})
}

func FuzzAHostHasOneSpelling(f *testing.F) {
	for _, host := range []string{"Docs.Example.com.", "bücher。test", "xn--bcher-kva.test", "::ffff:203.0.113.7", "0x7f.1", "a\x00.test", "\xfd"} {
		f.Add(host)
	}
	f.Fuzz(func(t *testing.T, host string) {
		normal, err := roster.NormalHost(host)
		if err != nil {
			return
		}
		if _, notAddress := netip.ParseAddr(normal); notAddress != nil && strings.Trim(normal, "abcdefghijklmnopqrstuvwxyz0123456789_-.") != "" {
			t.Fatalf("%q is read as %q", host, normal)
		}
		if again, err := roster.NormalHost(normal); again != normal {
			t.Fatalf("%q is read as %q, and that as %q (%v)", host, normal, again, err)
		}
	})
}
