package policy

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/bundle"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"

	"remit/gateway/input"
	"remit/policies"
)

// Entrypoint is the rule that every bundle defines.
var Entrypoint = ast.MustParseRef("data.remit.decision")

const verdictVar = ast.Var("verdict")

// Modules are Rego files that have been parsed, by path.
type Modules = map[string]*ast.Module

// Source is a bundle that has been parsed but not compiled. Its tests are no
// part of it, so they cannot change a verdict.
type Source struct {
	Rules Modules
	Data  map[string]any
}

// Stock returns the bundle that is built in.
var Stock = sync.OnceValues(func() (*Bundle, error) {
	files, err := ReadFS(policies.Stock)
	if err != nil {
		return nil, err
	}
	return Load(files)
})

// Load parses, checks and compiles a bundle. Errors name the file and line.
func Load(files Files) (*Bundle, error) {
	source, tests, err := Parse(files)
	if err == nil {
		err = checkSiteFiles(source.Rules, tests)
	}
	if err != nil {
		return nil, err
	}
	b, err := source.Compile()
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkSiteUse(b.compiler), checkSiteData(source.Data, files)); err != nil {
		return nil, err
	}
	b.Revision, b.Files = files.Digest(), files
	return b, nil
}

// Parse reads the modules and data of a bundle.
func Parse(files Files) (s *Source, tests Modules, _ error) {
	read, err := bundle.NewCustomReader(files.Loader()).
		WithSkipBundleVerification(true). // whoever fetched the files has done that
		WithCapabilities(Capabilities()).
		WithProcessAnnotations(true).
		Read()
	if err != nil {
		return nil, nil, err
	}
	s, tests = &Source{Rules: Modules{}, Data: read.Data}, Modules{}
	for _, m := range read.Modules {
		if strings.HasSuffix(m.Path, "_test.rego") || strings.HasSuffix(m.Parsed.Package.Path.String(), "_test") {
			tests[path.Clean(m.Path)] = m.Parsed
		} else {
			s.Rules[path.Clean(m.Path)] = m.Parsed
		}
	}
	return s, tests, nil
}

// Tests parses the bundle's Rego tests anew. Kept, they would be a third of what
// a gateway's collector has to trace.
func (b *Bundle) Tests() (Modules, error) {
	files := maps.Clone(b.Files)
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return b.Source.Rules[name] != nil })
	_, tests, err := Parse(files)
	return tests, err
}

// Compile compiles the rules strictly, against the input's schema. The result
// has no revision and no files.
func (s *Source) Compile() (*Bundle, error) {
	ctx := context.Background()
	b := &Bundle{Source: s, timeout: DefaultTimeout}
	err := b.open(ctx)
	if err != nil {
		return nil, err
	}
	b.compiler = NewCompiler().WithSchemas(schemas()).WithPathConflictsCheck(storage.NonEmpty(ctx, b.data, b.read))
	if b.compiler.Compile(s.Rules); b.compiler.Failed() {
		return nil, b.compiler.Errors
	}
	if len(b.compiler.GetRulesExact(Entrypoint)) == 0 {
		return nil, fmt.Errorf("the bundle does not define %v; a bundle is complete in itself, stock rules included", Entrypoint)
	}
	read := readsOf(b.compiler.Modules)
	b.LooksBack, b.arguments = read.past(), read.arguments()
	sharpenIndexes(b.compiler, s.Data)
	b.queries = b.compiler.QueryCompiler()
	b.query, err = b.queries.Compile(ast.NewBody(ast.Equality.Expr(ast.NewTerm(Entrypoint), ast.NewTerm(verdictVar))))
	return b, err
}

// open puts the source's data in a store of the bundle's own.
func (b *Bundle) open(ctx context.Context) (err error) {
	b.data = inmem.NewFromObjectWithOpts(b.Source.Data, inmem.OptReturnASTValuesOnRead(true))
	b.read, err = b.data.NewTransaction(ctx)
	return err
}

// NewCompiler returns a strict compiler that knows only the allowed builtins.
func NewCompiler() *ast.Compiler {
	return ast.NewCompiler().WithCapabilities(Capabilities()).WithStrict(true)
}

var schemas = sync.OnceValue(func() *ast.SchemaSet {
	var schema any // OPA takes a schema as plain JSON values
	data, err := json.Marshal(input.JSONSchema())
	if err == nil {
		err = json.Unmarshal(data, &schema)
	}
	if err != nil {
		panic(fmt.Sprintf("policy: the input's schema: %v", err))
	}
	set := ast.NewSchemaSet()
	set.Put(ast.SchemaRootRef, schema)
	return set
})
