package policy

import (
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/input"
	"remit/gateway/strictjson"
)

// Value returns an input in OPA's form. It equals what [ParseInput] makes of
// the input's JSON, which is why a stored decision replays.
func Value(in *input.Input) ast.Value { return valueWith(selection{all: true}, in) }

func valueWith(arguments selection, in *input.Input) ast.Value {
	items, members := make([]item, 0, 24), inputMembers
	if in.Args != nil {
		items = append(items, ast.Item(argsKey, arguments.from(in.Args)))
	}
	if shared := in.Shared(); shared != nil {
		items, members = append(items, input.Form(shared, settingItems)...), unsharedMembers
	}
	return ast.NewObject(members.appendItems(items, reflect.ValueOf(in).Elem())...)
}

func settingItems(s *input.Setting) []item {
	return settingMembers.appendItems(nil, reflect.ValueOf(s).Elem())
}

// ParseInput reads a stored input.
func ParseInput(data []byte) (ast.Value, error) {
	document := map[string]any{}
	err := strictjson.Read(data, func(r *strictjson.Reader) error {
		return r.Members(func(key string) (err error) {
			if key == "args" && r.Kind() == '{' {
				document[key], err = r.Object() // counted as when the call came in
			} else {
				document[key], err = r.Value()
			}
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("reading a stored input: %w", err)
	}
	return ast.InterfaceToValue(document)
}

// A converter turns values of one Go type into terms. Working the converters
// out once keeps tags and type switches off the call path.
type converter func(reflect.Value) *ast.Term

var (
	argsKey         = ast.StringTerm("args")
	inputMembers    = membersOf(reflect.TypeFor[input.Input]()) // but for the arguments
	settingMembers  = membersOf(reflect.TypeFor[input.Setting]())
	unsharedMembers = slices.DeleteFunc(slices.Clone(inputMembers), func(m structMember) bool {
		return slices.ContainsFunc(settingMembers, func(shared structMember) bool { return shared.key.Equal(m.key) })
	})
)

func converterFor(t reflect.Type) converter {
	switch t.Kind() {
	case reflect.String:
		return func(v reflect.Value) *ast.Term { return ast.StringTerm(v.String()) }
	case reflect.Bool:
		return func(v reflect.Value) *ast.Term { return ast.InternedTerm(v.Bool()) }
	case reflect.Int, reflect.Int64:
		return func(v reflect.Value) *ast.Term { return ast.InternedTerm(v.Int()) }
	case reflect.Pointer:
		return pointerConverter(converterFor(t.Elem()))
	case reflect.Slice:
		return sliceConverter(converterFor(t.Elem()))
	case reflect.Struct:
		return structConverter(t)
	default:
		panic("policy: no converter for " + t.String())
	}
}

func pointerConverter(target converter) converter {
	return func(v reflect.Value) *ast.Term {
		if v.IsNil() {
			return ast.InternedNullTerm
		}
		return target(v.Elem())
	}
}

func sliceConverter(element converter) converter {
	return func(v reflect.Value) *ast.Term {
		if v.Len() == 0 {
			return ast.InternedEmptyArray
		}
		terms := make([]*ast.Term, v.Len())
		for i := range terms {
			terms[i] = element(v.Index(i))
		}
		return ast.ArrayTerm(terms...)
	}
}

func structConverter(t reflect.Type) converter {
	members := membersOf(t)
	convert := func(v reflect.Value) *ast.Term { return ast.ObjectTerm(members.appendItems(make([]item, 0, 8), v)...) }
	blank := sync.OnceValue(func() *ast.Term { return convert(reflect.Zero(t)) })
	return func(v reflect.Value) *ast.Term {
		if v.IsZero() {
			return blank()
		}
		return convert(v)
	}
}

type item = [2]*ast.Term

// structMembers converts the fields of one struct type.
type structMembers []structMember

type structMember struct {
	key      *ast.Term
	index    int
	optional bool
	convert  converter
}

func membersOf(t reflect.Type) (members structMembers) {
	for _, f := range input.Fields(t) {
		if f.Type != reflect.TypeFor[*input.Args]() {
			members = append(members, structMember{ast.StringTerm(f.Key), f.Index[0], f.Optional, converterFor(f.Type)})
		}
	}
	return members
}

func (members structMembers) appendItems(items []item, v reflect.Value) []item {
	for _, m := range members {
		if field := v.Field(m.index); !m.optional || !field.IsZero() {
			items = append(items, ast.Item(m.key, m.convert(field)))
		}
	}
	return items
}
