package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"remit/cmd/remit/internal/demo"
	"remit/gateway/ops"
	"remit/gateway/roster"
)

// modelFlags choose the demo's model. None takes the key itself, which other users could read among a process's arguments.
type modelFlags struct {
	model, url, keyFile, keyVariable, prices, budget string
}

func (m *modelFlags) add(f *pflag.FlagSet) {
	f.StringVar(&m.model, "model", "", "from now on use this real model, as `FORMAT:NAME`, or else scripted")
	f.StringVar(&m.url, "model-url", "", "the provider's base `URL` (default: the maker's own)")
	f.StringVar(&m.keyFile, "model-key-file", "", "the `file` with the provider's key, or - for standard input")
	f.StringVar(&m.keyVariable, "model-key-env", "", "the `name` of the environment variable with the provider's key")
	f.StringVar(&m.prices, "model-prices", "", "the model's dollars per million tokens, as `INPUT,OUTPUT`")
	f.StringVar(&m.budget, "budget-usd", "", "the `dollars` that each sample agent may spend in all")
}

var modelFormats = []string{roster.FormatAnthropic, roster.FormatOpenAIChat, roster.FormatOpenAIResponses, roster.FormatGoogle}

// chosen returns nil if the agents are to keep the models that they have.
func (m *modelFlags) chosen(in invocation) (_ *demo.Model, err error) {
	switch *m {
	case modelFlags{}:
		return nil, nil //nolint:nilnil // no choice is no fault
	case modelFlags{model: "scripted"}:
		return new(demo.Model), nil
	}
	model := &demo.Model{URL: m.url}
	if model.Format, model.Name, _ = strings.Cut(m.model, ":"); model.Format == "openai" {
		model.Format = roster.FormatOpenAIResponses
	}
	if !slices.Contains(modelFormats, model.Format) || model.Name == "" {
		return nil, fmt.Errorf("name a real model with --model FORMAT:NAME, where FORMAT is one of %s", join(modelFormats))
	}
	prices := commas(m.prices)
	if len(prices) != 2 || m.budget == "" {
		return nil, errors.New("a real model costs money: give its dollars per million tokens as --model-prices INPUT,OUTPUT, and what each agent may spend, such as --budget-usd 2")
	}
	var faults [4]error
	model.Prices.Input, faults[0] = roster.ParseUSD(prices[0])
	model.Prices.Output, faults[1] = roster.ParseUSD(prices[1])
	model.Budget, faults[2] = roster.ParseUSD(m.budget)
	model.Key, faults[3] = m.key(in)
	if err = cmp.Or(faults[:]...); err == nil && min(model.Prices.Input, model.Prices.Output, model.Budget) == 0 {
		err = errors.New("the prices and the budget must be above 0, or the budget would limit nothing")
	}
	return model, err
}

// key repeats neither flag's value, which by a slip may be the key.
func (m *modelFlags) key(in invocation) (key string, err error) {
	switch {
	case (m.keyFile == "") == (m.keyVariable == ""):
		return "", errors.New("say where the provider's key is, with either --model-key-file FILE or --model-key-env NAME")
	case m.keyFile == "":
		key = os.Getenv(m.keyVariable)
	default:
		if key, err = in.readText(m.keyFile, ops.MaxSecret); err != nil {
			return "", errors.New("the file that --model-key-file names cannot be read, or is too large for a key")
		}
	}
	if key = strings.TrimSpace(key); key == "" {
		err = errors.New("the file or variable that is named for the provider's key holds nothing")
	}
	return key, err
}
