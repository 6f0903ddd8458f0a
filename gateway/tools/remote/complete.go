package remote

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/yosida95/uritemplate/v3"

	"remit/gateway"
	"remit/gateway/input"
	"remit/gateway/tools"
	"remit/gateway/upstream"
)

const maxValues = 100 // in a completion, as MCP has it

// Complete implements [gateway.Library].
func (t *Toolbox) Complete(ctx context.Context, caller gateway.Caller, c gateway.Completion) (_ gateway.Verdict, err error) {
	complete := use{box: t, caller: caller, kind: input.KindPrompt, content: input.Content{Operation: input.UseComplete, Name: c.Ref.Name}}
	if c.Ref.Type == gateway.RefResource {
		complete.kind, complete.content.Template = input.KindResource, c.Ref.URI
		if complete.content.Name, err = input.ExampleURI(c.Ref.URI, argumentsOf(c)); err != nil {
			return gateway.Verdict{}, err
		} else if len(complete.content.Name) > input.MaxContentName {
			return gateway.Verdict{}, fmt.Errorf("with those arguments the URI is over the limit of %d bytes", input.MaxContentName)
		}
	}
	if complete.args, err = input.ArgsOf(gateway.Completion{Argument: c.Argument, Context: c.Context}); err != nil {
		return gateway.Verdict{}, err
	}
	complete.run = func(ctx context.Context, u *use, l *link) (gateway.Result, error) {
		if u.kind == input.KindPrompt {
			c.Ref.Name = u.content.Name
		} else if why, err := u.misfit(ctx, l, c); err != nil {
			return gateway.Result{}, err
		} else if why != "" {
			answer, err := json.Marshal(jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: why}, json.OmitZeroStructFields(true))
			return gateway.Result{Error: answer, Note: "not sent: " + why}, err
		}
		return send(ctx, l, upstream.Call{Agent: caller.Agent, Method: u.kind.Method(input.UseComplete)}, c, func(result []byte) ([]byte, string, error) {
			return u.siftValues(ctx, c, result)
		})
	}
	return complete.ask(ctx)
}

// argumentsOf returns the values that a completion gives, with an empty one for the argument that it is about.
func argumentsOf(c gateway.Completion) map[string]string {
	given := map[string]string{}
	maps.Copy(given, c.Context.Arguments)
	given[c.Argument.Name] = ""
	return given
}

// misfit says why the URI that was judged may not be the one that a server would complete, or returns "".
// Some go by the arguments alone, so a template that an agent makes up says nothing of where they look.
func (u *use) misfit(ctx context.Context, l *link, c gateway.Completion) (string, error) {
	variables := uritemplate.MustNew(c.Ref.URI).Varnames() // it has been filled in before
	for _, name := range sortedKeys(argumentsOf(c)) {
		if !slices.Contains(variables, name) {
			return fmt.Sprintf("the template has no variable %.64q", name), nil
		}
	}
	listed, err := l.List(ctx, u.caller.Agent, gateway.Templates.Method, gateway.Templates.Key)
	for _, raw := range listed {
		var entry struct {
			Template string `json:"uriTemplate"`
		}
		if json.Unmarshal(raw, &entry) == nil && entry.Template == c.Ref.URI {
			return "", nil
		}
	}
	return "the server does not list that template", err
}

// siftValues leaves out the suggestions with which a read would be refused: they are the names of what is not granted.
func (u *use) siftValues(ctx context.Context, c gateway.Completion, result []byte) (_ []byte, note string, _ error) {
	var answer struct {
		Completion struct {
			Values  []string `json:"values"`
			HasMore bool     `json:"hasMore,omitzero"`
		} `json:"completion"`
	}
	if err := json.Unmarshal(result, &answer, relayed); err != nil {
		return nil, "", fmt.Errorf("the server's result cannot be checked: %w", err)
	}
	given, suggested := argumentsOf(c), answer.Completion.Values
	answer.Completion.Values = slices.DeleteFunc(suggested[:min(len(suggested), maxValues)], func(value string) bool {
		if given[c.Argument.Name] = value; u.kind == input.KindPrompt {
			args, err := input.ArgsOf(given)
			return err != nil || !u.couldRead(ctx, u.content.Name, "", args)
		}
		uri, err := input.ExampleURI(c.Ref.URI, given)
		return err != nil || !u.couldRead(ctx, uri, "", nil)
	})
	hidden := len(suggested) - len(answer.Completion.Values)
	if hidden == 0 {
		return result, "", nil
	}
	completion, _ := json.Marshal(answer.Completion) // without its total, which counts the hidden ones
	result, err := tools.SetMember(result, "completion", completion)
	return result, fmt.Sprintf("left out %d of %d values", hidden, len(suggested)), err
}
