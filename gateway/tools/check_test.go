package tools

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"remit/gateway"
	"remit/gateway/input"
)

const draft7 = `"$schema":"http://json-schema.org/draft-07/schema#",`

func define(schema string) *Definition {
	return MustParse(`{"name":"t","inputSchema":{` + schema + `}}`)
}

func check(d *Definition, args string) error {
	parsed, err := input.ParseArgs([]byte(args))
	if err != nil {
		return err
	}
	return d.Check(gateway.Call{Args: parsed})
}

func TestKeyInAnotherCaseIsFoundWhereverItIsDeclared(t *testing.T) {
	t.Parallel()
	const force, defs = `{"properties":{"force":{}}}`, `,"$defs":{"f":{"properties":{"force":{}}}}`
	for schema, args := range map[string]string{
		`"properties":{"force":{}}`:                                                 `{"KEY":1}`,
		`"properties":{"a":{"$ref":"#/$defs/f"}}` + defs:                            `{"a":{"KEY":1}}`,
		`"properties":{"a":{"$ref":"#"},"force":{}}`:                                `{"a":{"a":{"a":{"a":{"a":{"a":{"KEY":1}}}}}}}`,
		`"properties":{"a":{"items":{"items":` + force + `}}}`:                      `{"a":[[{}],[{"KEY":1}]]}`,
		`"properties":{"a":{"prefixItems":[` + force + `]}}`:                        `{"a":[{"KEY":1}]}`,
		draft7 + `"properties":{"a":{"items":[` + force + `]}}`:                     `{"a":[{"KEY":1}]}`,
		`"additionalProperties":` + force:                                           `{"a":{"KEY":1}}`,
		`"patternProperties":{"^a":` + force + `}`:                                  `{"a":{"KEY":1}}`,
		`"dependentSchemas":{"a":` + force + `}`:                                    `{"a":1,"KEY":1}`,
		`"if":` + force + `,"then":{}`:                                              `{"KEY":1}`,
		`"allOf":[{"anyOf":[{"oneOf":[{"allOf":[{"$ref":"#/$defs/f"}]}]}]}]` + defs: `{"KEY":1}`,
	} {
		d := define(schema)
		if err := check(d, strings.Replace(args, "KEY", "force", 1)); err != nil {
			t.Errorf("%s: %v", schema, err)
		}
		if err := check(d, strings.Replace(args, "KEY", "Force", 1)); !strings.Contains(fmt.Sprint(err), `write "Force" as "force"`) {
			t.Errorf("%s: %v", schema, err)
		}
	}
}

func TestSchemaCannotLoadAFileOrURL(t *testing.T) {
	t.Parallel()
	web := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a URL was fetched") }))
	defer web.Close()
	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, location := range []string{web.URL, "file://" + file} {
		for _, keyword := range []string{"$ref", "$schema"} {
			if d := define(fmt.Sprintf("%q:%q", keyword, location)); d.Usable() == nil || check(d, `{}`) == nil {
				t.Errorf("%s %s is usable", keyword, location)
			}
		}
	}
}

func TestATextIsCheckedAsTheLibraryAloneWould(t *testing.T) {
	for _, draft := range []string{"", draft7, `"$schema":"http://json-schema.org/draft-04/schema#",`, `"$schema":"https://json-schema.org/draft/2019-09/schema",`} {
		for _, keywords := range []string{
			`"maxLength":2`, `"pattern":"^a"`, `"enum":["a","{}"]`, `"format":"date"`, `"not":{"pattern":"b"}`, `"unevaluatedProperties":false`,
			`"if":{"minLength":2},"then":{"pattern":"b"}`, `"$ref":"#/definitions/any","maxLength":1`, `"contentEncoding":"base64","contentMediaType":"application/json"`,
		} {
			schema := draft + `"type":"object","definitions":{"any":{}},"properties":{"v":{"type":"string",` + keywords + `}}`
			document, _ := jsonschema.UnmarshalJSON(strings.NewReader("{" + schema + "}"))
			library := jsonschema.NewCompiler()
			_ = library.AddResource("urn:test", document) // or compiling fails
			for _, value := range []string{`""`, `"a"`, `"ab"`, `"{}"`, `"2027-01-04"`, `1`, `{"k":1}`, `null`} {
				args, _ := jsonschema.UnmarshalJSON(strings.NewReader(`{"v":` + value + `}`))
				if got, want := check(define(schema), `{"v":`+value+`}`), library.MustCompile("urn:test").Validate(args); (got == nil) != (want == nil) {
					t.Errorf("%s on %s: got %v, want %v", schema, value, got, want)
				}
			}
		}
	}
}

func TestReferenceLoopIsAnError(t *testing.T) {
	t.Parallel()
	d := define(`"$ref":"#/$defs/a","$defs":{"a":{"allOf":[{"$ref":"#"}]}}`)
	if err := check(d, `{"a":1}`); !strings.Contains(fmt.Sprint(err), "cycle") || d.Paths() != nil || d.Arguments() != nil {
		t.Errorf("got %v, %q, %q", err, d.Paths(), d.Arguments())
	}
}

// Without the limit, none of these would end.
func TestCheckHasATimeLimit(t *testing.T) {
	t.Parallel()
	const slow, branch = `{"pattern":"^(?=a)(a+)+$"}`, `{"properties":{"a":{"$ref":"#"}}}`
	text, deep := `"`+strings.Repeat("a", 50)+`!"`, strings.Repeat(`{"a":`, 60)+"1"+strings.Repeat("}", 60)
	var checks sync.WaitGroup
	for schema, args := range map[string]string{
		`"properties":{"a":{"items":` + slow + `}}`:        `{"a":[` + strings.Repeat(text+",", 9999) + text + `]}`,
		`"properties":{"a":{"not":` + slow + `}}`:          `{"a":` + text + `}`,
		draft7 + `"allOf":[` + branch + `,` + branch + `]`: deep,
	} {
		checks.Go(func() {
			d := define(schema)
			if err := check(d, args); !errors.Is(err, errTooSlow) {
				t.Errorf("%s: %.200v", schema, err)
			}
			if err := check(d, `{}`); err != nil {
				t.Errorf("%s, afterwards: %v", schema, err)
			}
		})
	}
	checks.Wait()
}

func TestTimedSchemaServesCallsSideBySide(t *testing.T) {
	t.Parallel()
	d := define(`"properties":{"a":{"$ref":"#/$defs/a"}},"$defs":{"a":{"pattern":"^(?!-)"}}`)
	var checks sync.WaitGroup
	for range 8 {
		checks.Go(func() {
			if good, bad := check(d, `{"a":"x"}`), check(d, `{"a":"-x"}`); good != nil || bad == nil {
				t.Errorf("got %v and %v", good, bad)
			}
		})
	}
	checks.Wait()
}

func TestArgumentsAreNilOnlyIfLeftOpen(t *testing.T) {
	t.Parallel()
	for schema, want := range map[string]string{
		`"type":"object"`: `[]string(nil)`,
		`"properties":{},"additionalProperties":true`: `[]string(nil)`,
		`"properties":{}`: `[]string{}`,
		`"properties":{"b":{}},"oneOf":[{"properties":{"a":true}}]`: `[]string{"a", "b"}`,
	} {
		if got := fmt.Sprintf("%#v", define(schema).Arguments()); got != want {
			t.Errorf("%s declares %s, want %s", schema, got, want)
		}
	}
}
