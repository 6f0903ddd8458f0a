package mirror

import (
	"context"
	"errors"
	"fmt"

	"remit/polarion"
)

// An addition is the options that Remit needs in one enumeration.
type addition struct {
	to     polarion.Enumeration
	noun   string
	wanted []polarion.Option
}

// options plans an addition. An enumeration is written whole, so one that
// cannot be read whole is left to a person.
func (v *survey) options(ctx context.Context, p polarion.Project, a addition) error {
	metadata, err := v.service.Metadata(ctx)
	if err != nil {
		return err
	}
	present, err := p.Enumeration(ctx, a.to)
	if err != nil && !errors.Is(err, polarion.ErrNotFound) {
		return err
	}
	lacking := polarion.Lacking(present, a.wanted, optionID)
	leave := func(why string) {
		v.byHand = append(v.byHand, fmt.Sprintf("Add to %s the %s %s. %s", p.ID, a.noun, join(lacking, optionInWords), why))
	}
	switch {
	case len(lacking) == 0:
	case len(present) == 0:
		leave("Polarion shows none there, so a list of the project's own could hide those that it inherits.")
	case a.to == polarion.LinkRoles && metadata.Release < polarion.Release2606 && !v.request.DropLinkRules:
		leave(fmt.Sprintf("Release %d does not show link rules over REST, so adding a role that way could erase them. "+
			"If %s has none to lose, run the setup with the option to drop link rules.", metadata.Release, p.ID))
	default:
		v.plan(fmt.Sprintf("%s: add the %s %s", p.ID, a.noun, join(lacking, optionID)), func(ctx context.Context) error {
			return p.AddOptions(ctx, a.to, lacking...)
		})
	}
	return nil
}

func optionID(o polarion.Option) string { return o.ID }

func optionInWords(o polarion.Option) string {
	if o.OppositeName == "" {
		return fmt.Sprintf("%s (%s)", o.ID, o.Name)
	}
	return fmt.Sprintf("%s (%s / %s)", o.ID, o.Name, o.OppositeName)
}
