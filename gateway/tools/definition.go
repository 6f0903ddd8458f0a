// Package tools holds what all tools have in common: a definition that is
// listed for agents, and that their arguments are checked against.
package tools

import (
	"errors"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway"
	"remit/gateway/mcpwire"
)

// Definition is an MCP tool definition. What it does not need to understand it
// keeps byte for byte.
type Definition struct {
	JSON        jsontext.Value
	InputSchema jsontext.Value

	params []mcpwire.Param
	schema func() (*validator, error)     // compiled at the first call
	listed func() (jsontext.Value, error) // InputSchema with the reason argument
}

// Parse reads a tool's definition.
func Parse(definition []byte) (*Definition, error) {
	var members struct {
		InputSchema jsontext.Value `json:"inputSchema"`
	}
	if err := json.Unmarshal(definition, &members); err != nil {
		return nil, fmt.Errorf("its definition cannot be read: %w", err)
	}
	if members.InputSchema.Kind() != '{' {
		return nil, errors.New("its definition has no inputSchema object")
	}
	d := &Definition{JSON: definition, InputSchema: members.InputSchema}
	d.schema = sync.OnceValues(func() (*validator, error) { return compile(d.InputSchema) })
	d.listed = sync.OnceValues(func() (jsontext.Value, error) { return withReason(d.InputSchema) })
	var err error
	d.params, err = mcpwire.Params(d.InputSchema)
	return d, err
}

// MustParse is Parse for a built-in tool.
func MustParse(definition string) *Definition {
	compact := jsontext.Value(definition)
	if err := compact.Compact(); err != nil {
		panic(err)
	}
	d, err := Parse(compact)
	if err != nil {
		panic(err)
	}
	return d
}

// Usable reports why arguments could not be checked against the definition, if so.
func (d *Definition) Usable() error {
	_, err := d.schema()
	if err == nil {
		_, err = d.listed()
	}
	return err
}

// Listed returns the definition as an agent gets it: under that name, and with
// the reason argument.
func (d *Definition) Listed(name string) ([]byte, error) {
	schema, err := d.listed()
	if err != nil {
		return nil, err
	}
	quoted, err := jsontext.AppendQuote(nil, name)
	if err != nil {
		return nil, err
	}
	listed, err := SetMember(d.JSON, "name", quoted)
	if err != nil {
		return nil, err
	}
	return SetMember(listed, "inputSchema", schema)
}

const reasonSchema = `{"type":"string","description":"Why you are making this call, in a sentence for your supervisor. The tool does not see it."}`

func withReason(schema jsontext.Value) (jsontext.Value, error) {
	var members struct {
		Properties jsontext.Value `json:"properties"`
	}
	if err := json.Unmarshal(schema, &members); err != nil {
		return nil, err
	}
	if members.Properties.Kind() != '{' {
		members.Properties = jsontext.Value("{}")
	}
	properties, err := SetMember(members.Properties, gateway.ReasonArgument, []byte(reasonSchema))
	if err != nil {
		return nil, err
	}
	return SetMember(schema, "properties", properties)
}
