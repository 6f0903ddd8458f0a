package admin

import (
	"errors"
	"slices"

	"remit/gateway/console/frame"
	"remit/gateway/roster"
)

var providers = noun[roster.Provider]{kind{"/admin/models", "Models", "provider"}, func(p *roster.Provider) *string { return &p.ID }, providerForm}

// A model's name may have slashes and dots, so it travels in the query.
var modelRoutes = slices.Concat(providers.routes(), providers.editing(providers.Path+"/{id}/model", modelForm), []frame.Route{
	frame.Page(providers.Path, "models", watchRoster),
	frame.Page(providers.Path+"/{id}", "provider", showProvider),
	frame.Action(providers.Path+"/{id}/model/remove", removeModel),
})

func providerForm(_ *desk, p *roster.Provider) []group {
	return []group{{Title: "Provider", Hint: "A maker's API, or your company's own gateway to one.", Fields: []field{
		choice("format", "Format", &p.Format, option{Label: "Choose one"},
			option{Value: roster.FormatAnthropic, Label: "Anthropic Messages"}, option{Value: roster.FormatOpenAIChat, Label: "OpenAI Chat Completions"},
			option{Value: roster.FormatOpenAIResponses, Label: "OpenAI Responses"}, option{Value: roster.FormatGoogle, Label: "Google Gemini"}).required(),
		text("url", "Address", &p.URL).literal().blank("The maker's own"),
		secretName("secret", &p.Secret),
		text("ca", "Certificates to trust", &p.CA).as(areaControl).literal().hint("In PEM, beside those of the system."),
	}}}
}

func modelForm(d *desk, p *roster.Provider) []group {
	name := d.v.URL.Query().Get("name")
	m, exists := p.Models[name]
	at, title := "models."+name+".", "Model "+name
	var input, output, longInput, longOutput *roster.USD // nil while they are blank
	var named []field
	if exists {
		input, output = new(m.Input), new(m.Output)
	} else {
		name, at, title = "", "", "New model"
		named = []field{parsed("models", "Name", "", &name, func(typed string) (string, error) {
			if _, taken := p.Models[typed]; taken {
				return "", errors.New("the provider has this model already")
			}
			return typed, nil
		}).required().literal().hint("As the provider's API knows it.")}
	}
	above := orZero(m.Long).Above
	if m.Long != nil {
		longInput, longOutput = new(m.Long.Input), new(m.Long.Output)
	}
	keep := func() {
		m.Input, m.Output, m.Long = orZero(input), orZero(output), nil
		if above != 0 || longInput != nil || longOutput != nil {
			m.Long = &roster.Tier{Above: above, Input: orZero(longInput), Output: orZero(longOutput)}
		}
		if p.Models == nil {
			p.Models = map[string]roster.Model{}
		}
		p.Models[name] = m
	}
	tier := []field{
		number(at+"long_context.above", "Above this many input tokens", &above),
		price(at+"long_context.input_usd", "Input", &longInput),
		price(at+"long_context.output_usd", "Output", &longOutput),
	}
	// Half a tier would make long calls free.
	if slices.ContainsFunc(tier, func(f field) bool { return f.tidy(d.v.PostForm.Get(f.Name)) != "" }) {
		tier = []field{tier[0].required(), tier[1].required(), tier[2].required()}
	}
	kept := func(fields ...field) []field {
		for i, f := range fields {
			fields[i] = f.then(keep)
		}
		return fields
	}
	return []group{
		{Title: title, Hint: "Prices are in US dollars for a million tokens. Budgets are spent at these prices.", Fields: append(named, kept(
			price(at+"input_usd", "Input", &input).required(),
			price(at+"output_usd", "Output", &output).required(),
			number(at+"context", "Context window in tokens", &m.Context),
			number(at+"max_output", "Most output in tokens", &m.MaxOutput),
		)...)},
		{Title: "Cached input", Hint: "A blank is taken as the most that the makers charge.", Rare: true, Fields: kept(
			price(at+"cache_read_usd", "Read", &m.CacheRead),
			price(at+"cache_write_usd", "Written", &m.CacheWrite),
			price(at+"cache_write_1h_usd", "Written for an hour", &m.CacheWriteHour),
		)},
		{Title: "Long context", Hint: "The prices of a whole call whose input is above a size.", Rare: true, Fields: kept(tier...)},
	}
}

type modelRemoval struct {
	seen
	Name string
}

func removeModel(v *frame.Visit, f modelRemoval) (frame.Done, error) {
	err := providers.edit(v, f.seen, func(p *roster.Provider) error { delete(p.Models, f.Name); return nil })
	if fault, ok := errors.AsType[roster.FieldError](err); ok && fault.Field == "model" {
		err = frame.Invalid("", "it cannot be removed while it is the model of %s", fault.Entry)
	}
	return frame.Done{Notice: "The model is removed."}, err
}

// exactly writes a price in dollars and cents, and with more decimals if it has them.
func exactly(amount roster.USD) string {
	if amount%(roster.Dollar/100) != 0 {
		return "$" + amount.String()
	}
	return frame.USD(amount)
}

// Modelled returns the agents that have a model.
func (d *desk) Modelled(provider, model string) []string {
	return d.agentsWith(func(a roster.Agent) bool { return a.Model == provider+":"+model })
}

type providerPage struct {
	*entry[roster.Provider]
	Credential *credential
}

func showProvider(v *frame.Visit) (p providerPage, err error) {
	if p.entry, err = providers.open(v); err == nil {
		p.Credential, err = p.credential(p.Entry.Secret)
	}
	return p, err
}

// A priceList is one provider's models.
type priceList struct {
	*desk
	Provider roster.Provider
}

// Prices returns a provider's models for the table of them.
func (d *desk) Prices(p roster.Provider) priceList { return priceList{d, p} }
